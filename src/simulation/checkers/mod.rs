//! The rules that every run keeps. A checker reads the scenario and the engine's JSON, and none of its code.

mod books;
mod budget;
mod causality;
mod financing;
mod naked;
mod pnl;
mod prices;
mod replay;
mod settlements;
mod sizes;
mod stops;
mod windows;

use serde_json::Value;

use super::amount::{self, Amount};
use super::calendar::{self, Time};
use super::engine::Outcome;
use super::generate::Scenario;
use super::ledger::{Ledger, Trip, list, text};
use super::market::{Market, Offer, Purpose};
use super::orders;
use super::resume;

/// The first thing that is wrong.
pub type Verdict = Result<(), String>;
type Checker = fn(&Run) -> Verdict;
/// A symbol, its quantity and its cost.
type CarriedLeg<'a> = (&'a str, Amount, Amount);

const ALL: [(&str, Checker); 15] = [
    ("orders", |run| run.orders.clone()),
    ("books", books::check),
    ("pnl", pnl::check),
    ("financing", financing::check),
    ("naked", naked::check),
    ("sizes", sizes::check),
    ("settlements", settlements::check),
    ("budget", budget::check),
    ("windows", windows::check),
    ("causality", causality::check),
    ("prices", prices::check),
    ("stops", stops::check),
    ("replay", replay::check_carries),
    ("shortcuts", replay::check_shortcuts),
    ("resume", resume::check),
];

/// These read their limits from the first document, which an author replaces.
const NEED_ONE_DOCUMENT: [&str; 6] = ["settlements", "budget", "windows", "causality", "prices", "stops"];

pub fn suited_to(scenario: &Scenario) -> impl Iterator<Item = (&'static str, Checker)> {
    ALL.into_iter().filter(|(name, _)| scenario.author.is_none() || !NEED_ONE_DOCUMENT.contains(name))
}

macro_rules! ensure {
    ($holds:expr, $($fault:tt)+) => {
        let holds: bool = $holds;
        if !holds {
            return Err(format!($($fault)+));
        }
    };
}
pub(super) use ensure;

/// Holds an amount in the engine's JSON to the last digit.
fn agree(what: impl std::fmt::Display, reported: &Value, due: Amount) -> Verdict {
    ensure!(amount::read(reported) == due, "{what} is {reported}, and should be {}", amount::write(due));
    Ok(())
}

pub struct Run<'a> {
    pub scenario: &'a Scenario<'a>,
    pub outcome: &'a Outcome,
    pub market: Market<'a>,
    pub buses: Vec<Vec<Value>>,
    /// Whether each record fits the life of its order.
    orders: Verdict,
    /// Empty for a run with an author, whose plans can share a name.
    pub ledger: Ledger,
    /// When windows flatten, in order.
    flattenings: Vec<Time>,
}

impl<'a> Run<'a> {
    pub fn new(scenario: &'a Scenario, outcome: &'a Outcome) -> Self {
        let records = |bus: &String| bus.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        let is_held = |session: usize, symbol: &str| {
            list(&outcome.result["sessions"][session]["positions"]).iter().any(|held| held["symbol"] == symbol)
        };
        let (buses, market): (Vec<_>, _) =
            (outcome.buses.iter().map(records).collect(), Market::new(scenario, &is_held));
        assert_eq!(buses.len(), market.sessions.len(), "each day of the tape has one Session");
        let (mut ledger, bookings) = (Ledger::default(), orders::bookings(&buses, &market, |_, _, _| Ok(())));
        let orders = bookings.map(|bookings| {
            if scenario.author.is_none() {
                ledger = Ledger::new(bookings, &market);
            }
        });
        Self { scenario, outcome, market, buses, orders, ledger, flattenings: flattenings(scenario) }
    }

    pub fn records(&self, session: usize, kind: &str) -> impl Iterator<Item = &Value> {
        self.buses[session].iter().filter(move |record| record["type"] == kind)
    }

    /// A record of which every Bus has one.
    pub fn record(&self, session: usize, kind: &str) -> &Value {
        self.records(session, kind).next().unwrap_or_else(|| panic!("d{session} has no `{kind}` record"))
    }

    /// Each position's legs at a Session's close, with its plan, as the carries tell them.
    fn carried(&self, session: usize) -> Vec<(&str, Vec<CarriedLeg<'_>>)> {
        let mut positions = Vec::new();
        for plans in self.buses[..=session].iter().map(|bus| list(&bus.last().unwrap()["plans"])) {
            positions.retain(|(name, _)| plans.iter().all(|plan| plan["plan"] != *name));
            for plan in plans.iter().filter(|plan| !plan["position"].is_null()) {
                let legs = list(&plan["position"]["legs"]).iter();
                let legs = legs.map(|leg| (text(&leg[0]), amount::read(&leg[1]), amount::read(&leg[2])));
                positions.push((text(&plan["plan"]), legs.collect()));
            }
        }
        positions
    }

    /// What a position in shares or coins could have been closed at while it was held.
    fn offers_passed_over(&self, trip: &Trip) -> Vec<Offer> {
        let Some((symbol, sign)) = &trip.shares else { return Vec::new() };
        let waits_for_size =
            |offer: &Offer| self.scenario.is_capped() && trip.leaving.is_some_and(|time| time <= offer.tick);
        let mut passed = Vec::new();
        for session in 0..self.buses.len() {
            let offers = self.market.offers(session, &[(symbol, -sign)], Purpose::Close);
            let later = offers[offers.partition_point(|offer| offer.tick <= trip.opened)..].iter();
            passed.extend(later.take_while(|offer| offer.came_before(trip.closed) && !waits_for_size(offer)));
        }
        passed
    }
}

/// A window flattens at its end, or at the close if it would end while the exchange is shut.
fn flattenings(Scenario { tape, document, .. }: &Scenario) -> Vec<Time> {
    let mut times = Vec::new();
    for day in &tape.days {
        let next_open = calendar::days_from(day.hours.date + 1, tape.exchange).next().unwrap().open;
        let ends = document.spans(day.hours).into_iter().filter(|span| span.flattens).map(|span| span.end);
        times.extend(ends.map(|end| if end <= next_open { end.min(day.hours.close) } else { end }));
    }
    times.sort_unstable();
    times
}
