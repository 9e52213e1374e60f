//! Sends, cancels and looks up orders. The run knows them by its own ids, and Alpaca by others.

use indexmap::IndexMap;

use super::Alpaca;
use super::account::positions;
use super::hosts::Host;
use super::rest::{Failed, escaped, found};
use super::terms::{self, Report, least_received};
use crate::live::broker::{Fault, Order, OrderState, Status};
use crate::market::{Quantity, Symbol};

/// How many replacements of one order are followed.
const MOST_REPLACEMENTS: usize = 20;

/// What this process has learnt of the run's orders. A restart learns it again by looking them up.
#[derive(Default)]
pub struct Orders {
    by_id: IndexMap<String, Known>,
    /// The run's id for each of Alpaca's.
    owners: IndexMap<String, String>,
}

#[derive(Default)]
struct Known {
    /// Alpaca's id for what was last seen open of it. Cancelling half of a pair cancels the other.
    open: Option<String>,
    /// Whether it is a pair or has been replaced, so that no one message of the stream tells its state.
    is_composite: bool,
    /// For a purchase of coins, the position before it, and what it brought in the end.
    held_before: Quantity,
    received: Option<Quantity>,
}

impl Alpaca {
    pub(super) fn send(&mut self, order: &Order) -> Result<OrderState, Fault> {
        let ([leg], id) = (&order.legs[..], &order.id) else { return Err(no_options()) };
        let asset = self.assets.get(&leg.symbol).ok_or_else(no_options)?;
        let body = terms::request(order, asset).map_err(Fault::Refused)?;
        if asset.is_coin() && leg.qty > Quantity::ZERO && !self.orders.by_id.contains_key(id) {
            let held_before = self.held(&leg.symbol)?;
            self.orders.by_id.insert(id.clone(), Known { held_before, ..Known::default() });
        }
        match self.rest.post("/v2/orders", &body) {
            Ok(report) => self.whole_state(id, report).map_err(unsure),
            // That is also the answer to an id that it has already.
            Err(failed @ Failed { status: Some(422), .. }) => match self.look_up(id).map_err(unsure)? {
                Some(state) => Ok(state),
                None if failed.text.contains("client_order_id") => Err(unsure(failed)),
                None => Err(failed.into()),
            },
            Err(failed) => Err(failed.into()),
        }
    }

    pub(super) fn withdraw(&mut self, id: &str) -> Result<(), Fault> {
        let open = |alpaca: &Self| alpaca.orders.by_id.get(id).and_then(|known| known.open.clone());
        if open(self).is_none() {
            self.look_up(id)?;
        }
        let theirs = open(self).ok_or_else(|| Fault::Refused(format!("Alpaca has no open order {id}")))?;
        Ok(self.rest.delete(&format!("/v2/orders/{}", escaped(&theirs)))?)
    }

    pub(super) fn look_up(&mut self, id: &str) -> Result<Option<OrderState>, Failed> {
        let report = found(self.rest.get(Host::Trading, "/v2/orders:by_client_order_id", &[("client_order_id", id)]))?;
        report.map(|report| self.whole_state(id, report)).transpose()
    }

    /// What the stream's reports say of the run's orders. Whatever cannot be told now is left to the run's polls.
    pub(super) fn states_of(&mut self, reports: Vec<Report>) -> Vec<OrderState> {
        let (mut states, mut looked_up) = (Vec::new(), Vec::new());
        for report in reports.into_iter().filter(|it| it.qty() > Quantity::ZERO || it.status() != Status::Open) {
            let Some(id) = self.orders.owners.get(&report.id).cloned() else { continue };
            if !self.orders.by_id[&id].is_composite {
                states.extend(self.state_of(&id, &[report]).ok());
            } else if !looked_up.contains(&id) {
                states.extend(self.look_up(&id).ok().flatten());
                looked_up.push(id);
            }
        }
        states
    }

    /// Asks for all that the report of an order leaves out.
    fn whole_state(&mut self, id: &str, mut report: Report) -> Result<OrderState, Failed> {
        let is_composite = report.is_of_pair() || report.replaced_by.is_some();
        if report.is_of_pair() && report.legs.as_ref().is_none_or(Vec::is_empty) {
            report = self.nested(&report.id)?;
        }
        let stop = report.legs.take().into_iter().flatten().next();
        if report.is_of_pair() && stop.is_none() {
            return Err(self.rest.unanswered(&format!("Alpaca's report of {id} lacks its stop")));
        }
        let members =
            [report].into_iter().chain(stop).map(|member| self.latest(member)).collect::<Result<Vec<_>, _>>()?;
        self.orders.owners.extend(members.iter().map(|member| (member.id.clone(), id.to_owned())));
        let known = self.orders.by_id.entry(id.into()).or_default();
        known.is_composite = is_composite;
        known.open = members.iter().find(|member| member.status() == Status::Open).map(|member| member.id.clone());
        self.state_of(id, &members)
    }

    fn nested(&mut self, theirs: &str) -> Result<Report, Failed> {
        self.rest.get(Host::Trading, &format!("/v2/orders/{}", escaped(theirs)), &[("nested", "true")])
    }

    /// Alpaca may replace a standing order for a corporate action, and it then goes on under another id.
    fn latest(&mut self, mut report: Report) -> Result<Report, Failed> {
        for _ in 0..MOST_REPLACEMENTS {
            let Some(successor) = report.replaced_by.take() else { break };
            let mut next = self.nested(&successor)?;
            if next.qty() < report.qty() {
                (next.filled_qty, next.filled_avg_price) = (report.filled_qty, report.filled_avg_price);
            }
            report = next;
        }
        Ok(report)
    }

    fn state_of(&mut self, id: &str, members: &[Report]) -> Result<OrderState, Failed> {
        if !members.iter().all(Report::is_whole) {
            return Err(self.rest.unanswered(&format!("Alpaca's report of {id} lacks the size or price of its fill")));
        }
        let received = self.received(id, &members[0])?;
        Ok(terms::state(id, members, received))
    }

    /// No report gives the fee on coins, whose rate varies. It shows in the position, unless that has moved otherwise too.
    fn received(&mut self, id: &str, report: &Report) -> Result<Option<Quantity>, Failed> {
        let has_bought =
            report.is_coin() && report.buys() && report.qty() > Quantity::ZERO && report.status() != Status::Open;
        let symbol = report.symbol.as_ref().filter(|_| has_bought).and_then(|name| self.names.ours(name)).cloned();
        let Some(symbol) = symbol else { return Ok(None) };
        if self.orders.by_id[id].received.is_none() {
            let growth = self.held(&symbol)? - self.orders.by_id[id].held_before;
            let is_plausible = (least_received(report.qty())..=report.qty()).contains(&growth);
            let guess = || terms::state(id, std::slice::from_ref(report), None).filled.qty;
            self.orders.by_id[id].received = Some(if is_plausible { growth } else { guess() });
        }
        Ok(self.orders.by_id[id].received)
    }

    fn held(&mut self, symbol: &Symbol) -> Result<Quantity, Failed> {
        let all = positions(&mut self.rest, &self.names)?;
        Ok(all.into_iter().filter(|held| held.symbol == *symbol).map(|held| held.qty).sum())
    }
}

fn no_options() -> Fault {
    Fault::Refused("only the shares and coins that the run began with are traded at Alpaca, and no options".into())
}

/// Once an order may be there, no failure says that it is not.
fn unsure(failed: Failed) -> Fault {
    match failed.into() {
        Fault::Refused(why) => Fault::Unsure(why),
        fault => fault,
    }
}
