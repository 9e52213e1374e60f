//! Cash and positions are the sum of the fills, splits and dividends, to the last digit,
//! and equity is those at the tape's marks.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::{Run, Verdict, agree, ensure};
use crate::simulation::amount::{self, Amount};
use crate::simulation::booking::Fill;
use crate::simulation::calendar::read_time;
use crate::simulation::generate::{Action, Contract};
use crate::simulation::ledger::{list, text};
use crate::simulation::orders::{action_of, legs_of};

/// Quantities by plan and symbol.
type Held = BTreeMap<(String, String), Amount>;

#[derive(Default)]
struct Books {
    cash: Amount,
    realized: Amount,
    held: Held,
    /// What each plan has taken in since it was last flat.
    takings: BTreeMap<String, Amount>,
    /// The dividends that each plan is owed, and the one that an assignment would now forgo on a share.
    unpaid: BTreeMap<String, Amount>,
    dividend: Amount,
    unsplit: Vec<Split>,
}

/// What a split must make of one position.
struct Split {
    plan: String,
    before: Vec<(String, Amount)>,
    after: Vec<(String, Amount)>,
    cash: Amount,
}

pub fn check(run: &Run) -> Verdict {
    let mut books = Books { cash: run.scenario.settings.cash, ..Books::default() };
    for (session, bus) in run.buses.iter().enumerate() {
        let taken = run.records(session, "action").map(|record| (text(&record["symbol"]), action_of(record)));
        let due = &run.scenario.tape.days[session].actions;
        ensure!(taken.eq(due.iter().copied()), "d{session} takes other actions than {due:?}");
        books.dividend = 0;
        for record in bus {
            match text(&record["type"]) {
                "fill" => books.fill(run, session, record)?,
                "action" => books.action(run, session, record),
                "split" => books.split(record)?,
                "dividend" => *books.unpaid.entry(text(&record["plan"]).into()).or_default() -= books.pay(record),
                "financing" => books.cash += amount::read(&record["cash"]),
                "trade" => books.round_trip(run, record)?,
                "settle" => books.settle(run, session, record)?,
                "carry" => books.carry(run, session, record)?,
                _ => {}
            }
        }
        let (blotter, mut fills) =
            (&run.outcome.result["sessions"][session], Vec::from_iter(run.records(session, "fill").cloned()));
        fills.iter_mut().for_each(|fill| drop(fill.as_object_mut().unwrap().remove("type")));
        ensure!(list(&blotter["fills"]) == fills, "d{session}'s result has other fills than its Bus");
        ensure!(
            quantities(&blotter["positions"]) == books.held,
            "d{session}'s result has other positions than its fills"
        );
    }
    Ok(())
}

impl Books {
    fn action(&mut self, run: &Run, session: usize, record: &Value) {
        let (market, symbol, action) = (&run.market, text(&record["symbol"]), action_of(record));
        if let Action::Dividend(cash) = action {
            for ((plan, _), qty) in self.held.iter().filter(|((_, held), _)| held == symbol) {
                *self.unpaid.entry(plan.clone()).or_default() += amount::times(cash, *qty);
            }
            self.dividend += if symbol == Contract::UNDERLIER { cash } else { 0 };
            return;
        }
        let close = market.mark(session - 1, symbol, market.sessions[session - 1].hours.close).unwrap();
        for (plan, legs) in
            run.carried(session - 1).into_iter().filter(|(_, legs)| market.underlier(legs[0].0) == symbol)
        {
            let mut split = Split { plan: plan.to_owned(), before: Vec::new(), after: Vec::new(), cash: 0 };
            for (old, qty, _) in legs {
                let Some((new, grown)) = market.leg_after(action, old, qty) else { continue };
                split.before.push((old.to_owned(), qty));
                split.after.extend(Some((new, grown - grown % amount::ONE)).filter(|(_, whole)| *whole != 0));
                split.cash += amount::times(action.price(close), grown % amount::ONE);
            }
            self.unsplit.extend(Some(split).filter(|split| !split.before.is_empty()));
        }
    }

    fn split(&mut self, record: &Value) -> Verdict {
        let (plan, legs, cash) = (text(&record["plan"]), legs_of(record), self.pay(record));
        let found =
            self.unsplit.iter().position(|split| (&*split.plan, &split.after, split.cash) == (plan, &legs, cash));
        let split =
            self.unsplit.remove(found.ok_or_else(|| format!("{record} is not what its plan's position becomes"))?);
        split.before.iter().for_each(|(symbol, qty)| _ = add(&mut self.held, plan, symbol, -qty));
        split.after.iter().for_each(|(symbol, qty)| _ = add(&mut self.held, plan, symbol, *qty));
        Ok(())
    }

    /// Books the cash that a record gives to its plan.
    fn pay(&mut self, record: &Value) -> Amount {
        let cash = amount::read(&record["cash"]);
        self.cash += cash;
        *self.takings.entry(text(&record["plan"]).to_owned()).or_default() += cash;
        cash
    }

    fn fill(&mut self, run: &Run, session: usize, record: &Value) -> Verdict {
        let (settings, plan) = (&run.scenario.settings, text(&record["plan"]));
        let Fill { symbol, qty, price, fee } = Fill::read(record);
        let (cost, is_option) = (run.market.worth(&symbol, qty, price), run.market.contract(&symbol).is_some());
        let each = if is_option { settings.fee_per_contract } else { settings.fee_per_share };
        let due = amount::times(each, qty.abs()) + amount::basis_points(cost, settings.fee_bps);
        let is_free = matches!(text(&record["reason"]), "expiry" | "assigned" | "split" | "delisted");
        agree(format_args!("the fee of {record}"), &record["fee"], if is_free { 0 } else { due })?;
        let is_at_the_open = read_time(&record["time"]) == run.market.sessions[session].hours.open;
        if record["reason"] == "assigned" && is_at_the_open && !is_option {
            *self.unpaid.entry(plan.to_owned()).or_default() += amount::times(self.dividend, qty);
        }
        let lot = if run.scenario.tape.is_crypto() { 10 } else { amount::ONE };
        ensure!(qty != 0 && qty % lot == 0, "{record} is not of whole lots");

        self.cash -= cost + fee;
        *self.takings.entry(plan.to_owned()).or_default() -= cost + fee;
        let held = add(&mut self.held, plan, &symbol, qty);
        // A retired plan can hold the other side from its namesake.
        let may_grow = is_option || matches!(text(&record["reason"]), "entry" | "reload" | "assigned");
        ensure!(
            may_grow || held * qty <= 0 || run.scenario.author.is_some(),
            "{record} closes more than the plan holds"
        );
        Ok(())
    }

    fn round_trip(&mut self, run: &Run, record: &Value) -> Verdict {
        let plan = text(&record["plan"]);
        if self.held.keys().any(|(owner, _)| owner == plan) {
            // A plan that a revision retired can share its name with a new one. Their sum is checked once both are flat.
            ensure!(run.scenario.author.is_some(), "{record} comes while the plan still holds something");
            let pnl = amount::read(&record["pnl"]);
            *self.takings.entry(plan.to_owned()).or_default() -= pnl;
            self.realized += pnl;
            return Ok(());
        }
        let pnl = self.takings.remove(plan).unwrap_or_default();
        self.realized += pnl;
        agree(format_args!("the P&L of {record}"), &record["pnl"], pnl)
    }

    fn settle(&self, run: &Run, session: usize, record: &Value) -> Verdict {
        let (market, hours) = (&run.market, run.market.sessions[session].hours);
        let (positions, changed) = (&run.outcome.result["sessions"][session]["positions"], changed_plans(run, session));
        let is_changed = |position: &&Value| changed.contains(text(&position["plan"]));
        ensure!(
            list(positions).iter().filter(is_changed).eq(list(&record["positions"])),
            "d{session} settles other positions than those of {changed:?} in {positions}"
        );
        ensure!(self.unsplit.is_empty(), "d{session} does not split {}'s position", self.unsplit[0].plan);
        ensure!(self.unpaid.values().all(|cash| *cash == 0), "d{session}'s dividends are out by {:?}", self.unpaid);
        let is_held = |plan: &String| self.held.keys().any(|(owner, _)| owner == plan);
        ensure!(self.takings.keys().all(is_held), "a round trip of d{session} has no `trade` record");
        let mut equity = self.cash;
        for position in list(positions) {
            let symbol = text(&position["symbol"]);
            let has_expired = market.contract(symbol).is_some_and(|contract| contract.expiry <= hours.date);
            ensure!(!has_expired, "d{session} carries {symbol}, which has expired");
            // The design names no mark for what has only ever been quoted on one side.
            if let Some(mark) = market.mark(session, symbol, hours.close) {
                agree(format_args!("d{session}'s mark of {symbol}"), &position["mark"], mark)?;
            }
            equity += market.worth(symbol, amount::read(&position["qty"]), amount::read(&position["mark"]));
        }
        agree(format_args!("d{session}'s closing equity"), &record["equity"]["close"], equity)
    }

    fn carry(&self, run: &Run, session: usize, record: &Value) -> Verdict {
        let (changed, mut carried) = (changed_plans(run, session), self.held.clone());
        let left_out = run.records(session, "fill").find(|fill| !changed.contains(text(&fill["plan"])));
        ensure!(left_out.is_none(), "d{session}'s carry leaves out the plan of {}", left_out.unwrap());
        carried.retain(|(plan, _), _| !changed.contains(plan.as_str()));
        for plan in list(&record["plans"]).iter().filter(|plan| !plan["position"].is_null()) {
            for leg in list(&plan["position"]["legs"]) {
                add(&mut carried, text(&plan["plan"]), text(&leg[0]), amount::read(&leg[1]));
            }
        }
        ensure!(carried == self.held, "d{session} carries {carried:?}, and its fills come to {:?}", self.held);
        agree(format_args!("d{session}'s cash"), &record["cash"], self.cash)?;
        agree(format_args!("d{session}'s realised P&L"), &record["realized"], self.realized)
    }
}

/// The plans of which a Bus's last records tell. Any other holds what it held before.
fn changed_plans<'a>(run: &'a Run, session: usize) -> BTreeSet<&'a str> {
    list(&run.buses[session].last().unwrap()["plans"]).iter().map(|plan| text(&plan["plan"])).collect()
}

/// Gives the new quantity.
fn add(held: &mut Held, plan: &str, symbol: &str, qty: Amount) -> Amount {
    let key = (plan.to_owned(), symbol.to_owned());
    let sum = held.remove(&key).unwrap_or_default() + qty;
    held.extend((sum != 0).then_some((key, sum)));
    sum
}

fn quantities(positions: &Value) -> Held {
    let mut held = Held::new();
    for position in list(positions) {
        add(&mut held, text(&position["plan"]), text(&position["symbol"]), amount::read(&position["qty"]));
    }
    held
}
