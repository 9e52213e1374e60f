//! What a person who watches a run at a broker is told.

use serde::Deserialize;

use super::broker::Order;
use super::trader::Trader;
use crate::market::{Money, Quantity, Timestamp};
use crate::report::{civil, gain, table};
use crate::session::{Fill, Note, PlanFacts};
use crate::wording::Audience;

/// The records of a Bus that a person wants to hear of.
#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Record {
    Session { date: String },
    Fill(Fill),
    Trade { plan: String, pnl: Money },
    Receipt(Note),
    Action { symbol: String },
    Answer { document: Option<String>, flatten: bool },
    Settle { equity: Equity },
}

#[derive(Deserialize)]
struct Equity {
    open: Money,
    close: Money,
}

pub fn record_text(line: &[u8]) -> Option<String> {
    Some(match serde_json::from_slice(line).ok()? {
        Record::Session { date } => format!("the session of {date} opens"),
        Record::Fill(Fill { plan, side, qty, symbol, price, reason, .. }) => {
            format!("filled: {} {qty} {symbol} @ {} ({plan}, {})", side.name(), price.padded(), reason.name())
        }
        Record::Trade { plan, pnl } => format!("{plan} is flat: {}", gain(pnl)),
        Record::Receipt(Note::NoCosts | Note::WakeDropped { .. }) => return None,
        Record::Receipt(note) => Audience::Person.note(&note),
        Record::Action { symbol } => format!("{symbol} has a split or a dividend, and its levels move with it"),
        Record::Answer { document: Some(_), .. } => "the agent has written a new document".into(),
        Record::Answer { flatten, .. } => flatten.then(|| "the agent closes every position".into())?,
        Record::Settle { equity } => format!("the session closes: {}", gain(equity.close - equity.open)),
    })
}

pub fn order_text(order: &Order) -> String {
    let side = |qty: Quantity| if qty > Quantity::ZERO { "buy" } else { "sell" };
    let legs =
        Vec::from_iter(order.legs.iter().map(|leg| format!("{} {} {}", side(leg.qty), leg.qty.abs(), leg.symbol)));
    let terms = match (order.limit, order.stop) {
        (Some(limit), Some(stop)) => format!("at {}, or stop {}", limit.padded(), stop.padded()),
        (Some(limit), None) => format!("at {}", limit.padded()),
        (None, Some(stop)) => format!("stop {}", stop.padded()),
        (None, None) => if order.on_close { "at the close" } else { "at the market" }.into(),
    };
    format!("{} {terms}", legs.join(", "))
}

impl Trader<'_> {
    /// The positions, the orders at the broker, the feed and the last wake.
    pub(super) fn status(&mut self) -> String {
        let zone = self.run.instance.calendar().zone();
        let time = |time: Timestamp| format!("{} {zone}", civil(time, &zone));
        if let Some(now) = self.run.instance.session().and_then(|core| core.situation(core.now())) {
            let position = |plan: &PlanFacts| {
                let held = plan.position.as_ref()?;
                let legs =
                    Vec::from_iter(held.legs.iter().map(|(symbol, qty)| format!("{qty} {}", now.market.name(*symbol))));
                let stop = held.stop.map_or("no stop".into(), |stop| format!("stop {}", stop.padded()));
                Some(format!(
                    "{} from {}, {}, {stop} ({})",
                    legs.join(", "),
                    held.basis.padded(),
                    gain(held.pnl),
                    plan.name
                ))
            };
            self.positions = now.plans.iter().filter_map(position).collect();
        }
        let orders = Vec::from_iter(
            self.run
                .book
                .lock()
                .open_tickets()
                .map(|it| format!("{} ({})", order_text(&it.sent.order), it.sent.order.id)),
        );
        let last_price = Some(self.run.last_price).filter(|last| *last > Timestamp::EARLIEST);
        let feed = last_price.map_or("no price yet".into(), |last| format!("last price at {}", time(last)));
        let market = match self.run.open_hours() {
            Some(hours) if self.now >= hours.open => format!("open until {}", time(hours.close)),
            hours => format!("closed until {}", time(hours.unwrap_or_else(|| self.next_hours()).open)),
        };
        let wake = self.thinker.as_ref().map(|thinker| match &self.last_wake {
            Some((at, names)) => {
                format!("{names} at {}{}", time(*at), if thinker.is_thinking() { "; thinking" } else { "" })
            }
            None => "none yet".into(),
        });
        let parts = [
            ("Market", vec![market]),
            ("Feed", vec![feed]),
            ("Broker", Vec::from_iter(self.trouble.clone())),
            ("Entries", Vec::from_iter(self.run.pause.iter().map(|cause| format!("held back while {cause}")))),
            ("Last wake", Vec::from_iter(wake)),
            ("Positions", or_none(self.positions.clone())),
            ("Orders", or_none(orders)),
        ];
        let rows = parts.into_iter().flat_map(|(name, lines)| {
            (0..).zip(lines).map(move |(place, line)| vec![if place == 0 { name } else { "" }.to_owned(), line])
        });
        table("ll", &Vec::from_iter(rows))
    }
}

fn or_none(lines: Vec<String>) -> Vec<String> {
    if lines.is_empty() { vec!["none".into()] } else { lines }
}
