//! All that an Instance holds between two Sessions, so that another can go on from there with only the later days.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::io;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Instance, Period, Stage};
use crate::instance::blotter::Totals;
use crate::instance::returns::Closing;
use crate::instance::{InstanceBlotter, run_id};
use crate::market::{
    BILLION, Calendar, Date, Duration, Event, EventKind, Number, Receipt, SessionHours, Symbol, SymbolId, Timestamp,
};
use crate::series::Market;
use crate::session::{Blotter, Note, RoundTrip, SavedCarry, SessionCarry};
use crate::tape::LastClose;

/// A finished run, both before its last day and after it, since its tape may have ended in the middle of that day.
#[derive(Serialize, Deserialize)]
pub struct Checkpoint<'a> {
    /// The open of the first day, which may only have warmed the series.
    first_open: Timestamp,
    last_open: Timestamp,
    sessions: Cow<'a, [Blotter]>,
    closings: Cow<'a, [Closing]>,
    unwritten: Vec<Unwritten>,
    with_fractions: BTreeSet<Symbol>,
    before: State<SavedCarry>,
    after: State<SavedCarry>,
}

/// What a Blotter leaves out of its JSON.
#[derive(Serialize, Deserialize)]
struct Unwritten {
    trades: Box<[RoundTrip]>,
    notes: Arc<[(Note, u64)]>,
}

#[derive(Serialize, Deserialize)]
struct State<Carry> {
    carry: Carry,
    /// How many Sessions had traded.
    sessions: usize,
    /// Those of the latest Session.
    hours: Option<SessionHours>,
    overhang: Duration,
    /// Those that wait for a later Session.
    inputs: Vec<(Timestamp, SymbolId, Option<Number>)>,
    totals: Totals,
    receipts: Vec<Receipt>,
}

/// What an Instance keeps on its way for a checkpoint.
#[derive(Default)]
pub(super) struct Progress {
    first_open: Option<Timestamp>,
    before: Option<State<SessionCarry>>,
    after: Option<State<SessionCarry>>,
    /// The symbols that have traded in parts of a cent, which shows that their prices allow for splits.
    with_fractions: BTreeSet<Symbol>,
}

impl Progress {
    /// Looks only at prices that the reader of a tape would: the day's first, or all four of a daily bar.
    pub(super) fn note_fractions(&mut self, market: &Market) {
        for &symbol in market.active.iter().filter(|symbol| market[**symbol].last.is_some()) {
            let Some(day) = market[symbol].today.as_ref().map(|day| day.bar) else { continue };
            let shown = if day.is_daily() { [day.open, day.high, day.low, day.close] } else { [day.open; 4] };
            if shown.iter().any(|price| price.0 % (BILLION / 100) != 0) {
                self.with_fractions.insert(market.name(symbol).clone());
            }
        }
    }
}

/// Why an Instance cannot go on from a checkpoint.
#[derive(Debug, thiserror::Error)]
pub enum Unfit {
    #[error("its checkpoint does not fit the program that this kestrelc makes of the document")]
    Program,
    #[error("its checkpoint was made without an agent, and lacks the market history that one is shown")]
    NoHistory,
}

impl Checkpoint<'_> {
    /// As CBOR.
    pub fn write(&self, out: impl io::Write) -> io::Result<()> {
        ciborium::into_writer(self, out).map_err(io::Error::other)
    }

    pub fn read(input: impl io::Read) -> Option<Self> {
        let checkpoint: Self = ciborium::from_reader(input).ok()?;
        let count = checkpoint.sessions.len();
        (checkpoint.before.sessions <= count && checkpoint.after.sessions == count).then_some(checkpoint)
    }

    pub fn first_day(&self, calendar: Calendar) -> Date {
        calendar.date_at(self.first_open)
    }

    pub fn last_day(&self, calendar: Calendar) -> Date {
        calendar.date_at(self.last_open)
    }

    /// Each symbol's close before the last day, and after it.
    pub fn last_closes(&self) -> Vec<LastClose> {
        let zone = self.after.carry.market().calendar.zone();
        let instruments = [&self.before, &self.after].into_iter().flat_map(|state| state.carry.market().instruments());
        let closes = instruments.filter_map(|(symbol, instrument)| {
            Some(LastClose {
                price: instrument.spot?,
                // A bar that ends at midnight belongs to the day before.
                date: zone.date(instrument.spot_time - Duration::NANOSECOND),
                has_fractions: self.with_fractions.contains(symbol),
                symbol: symbol.clone(),
            })
        });
        closes.collect()
    }

    /// The Sessions that a run which is restored from it does not play.
    pub fn sessions(&self, repeats_last_day: bool) -> &[Blotter] {
        &self.sessions[..if repeats_last_day { self.before.sessions } else { self.after.sessions }]
    }

    /// Gives a result that was read from its JSON what that leaves out, if this is the checkpoint of that result.
    pub fn complete(self, result: &mut InstanceBlotter) {
        if run_id(&self.sessions) == result.instance_run_id {
            Unwritten::give_back(self.unwritten, &mut result.sessions);
            result.activity = Some(self.after.totals.activity);
        }
    }
}

impl Unwritten {
    fn give_back(all: Vec<Self>, sessions: &mut [Blotter]) {
        for (session, Self { trades, notes }) in sessions.iter_mut().zip(all) {
            (session.trades, session.notes) = (trades, notes);
        }
    }
}

impl Instance {
    pub fn calendar(&self) -> Calendar {
        self.calendar
    }

    pub fn period(&self) -> Period {
        self.period
    }

    /// Has it note what `checkpoint` needs, at the cost of a copy of the carry for each Session.
    pub fn keep_checkpoint(&mut self) {
        self.progress.get_or_insert_default();
    }

    /// That of a run which `finish` has ended with `result`. There is none if it opened no Session.
    pub fn checkpoint<'a>(&self, result: &'a InstanceBlotter) -> Option<Checkpoint<'a>> {
        let progress = self.progress.as_deref()?;
        let (before, after) = (progress.before.as_ref()?, progress.after.as_ref()?);
        let of_sessions = usize::from(result.receipts.first().is_some_and(Receipt::is_stand_down));
        let of_files = result.receipts.get(of_sessions + after.receipts.len()..).unwrap_or_default();
        let save = |state: &State<SessionCarry>| State {
            carry: state.carry.save(),
            sessions: state.sessions,
            hours: state.hours,
            overhang: state.overhang,
            inputs: state.inputs.clone(),
            totals: state.totals.clone(),
            receipts: [&state.receipts, of_files].concat(),
        };
        let unwritten = |session: &Blotter| Unwritten { trades: session.trades.clone(), notes: session.notes.clone() };
        Some(Checkpoint {
            first_open: progress.first_open?,
            last_open: after.hours?.open,
            sessions: Cow::Borrowed(&result.sessions),
            closings: Cow::Borrowed(&result.closings),
            unwritten: result.sessions.iter().map(unwritten).collect(),
            with_fractions: progress.with_fractions.clone(),
            before: save(before),
            after: save(after),
        })
    }

    /// Goes on from before the checkpoint's last day, or else from after it. The Instance must have the same document
    /// and settings, its handler if it is to have one, and no events yet.
    pub fn restore(&mut self, checkpoint: Checkpoint, repeats_last_day: bool) -> Result<(), Unfit> {
        let Checkpoint { first_open, sessions, closings, unwritten, with_fractions, before, after, .. } = checkpoint;
        let state = if repeats_last_day { before } else { after };
        let carry = SessionCarry::restore(state.carry, self.document.clone(), self.settings.clone());
        let carry = carry.ok_or(Unfit::Program)?;
        if self.handler.is_some() && !carry.has_history() {
            return Err(Unfit::NoHistory);
        }
        self.stage = Stage::Between(Box::new(carry));
        self.blotters = sessions.into_owned();
        self.blotters.truncate(state.sessions);
        self.closings = closings.iter().take(state.sessions).copied().collect();
        Unwritten::give_back(unwritten, &mut self.blotters);
        self.hours = state.hours;
        let inputs = state.inputs.into_iter();
        self.inputs =
            inputs.map(|(time, symbol, value)| Event { time, symbol, kind: EventKind::Input(value) }).collect();
        (self.overhang, self.totals, self.receipts) = (state.overhang, state.totals, state.receipts);
        if let Some(progress) = &mut self.progress {
            (progress.first_open, progress.with_fractions) = (Some(first_open), with_fractions);
        }
        Ok(())
    }

    /// A Session is about to open at `open`.
    pub(super) fn note_opening(&mut self, open: Timestamp) {
        let Some(mut progress) = self.progress.take() else { return };
        progress.first_open.get_or_insert(open);
        progress.before = self.state();
        self.progress = Some(progress);
    }

    pub(super) fn note_end(&mut self) {
        let Some(mut progress) = self.progress.take() else { return };
        progress.after = self.state();
        self.progress = Some(progress);
    }

    fn state(&self) -> Option<State<SessionCarry>> {
        let Stage::Between(carry) = &self.stage else { return None };
        let written = |event: &Event| match event.kind {
            EventKind::Input(value) => Some((event.time, event.symbol, value)),
            _ => None,
        };
        Some(State {
            carry: SessionCarry::clone(carry),
            sessions: self.blotters.len(),
            hours: self.hours,
            overhang: self.overhang,
            inputs: self.inputs.iter().filter_map(written).collect(),
            totals: self.totals.clone(),
            receipts: self.receipts.clone(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::market::{Money, Quantity, Right, Side, Symbol};
    use crate::session::Refusal;

    /// Serde reads a tagged enum through a buffer of its own, which not every format can fill.
    #[test]
    fn notes_come_back_from_cbor() {
        let (plan, money): (Arc<str>, Money) = ("a".into(), "-0.000000001".parse().unwrap());
        let refusals = [
            Refusal::Uncovered,
            Refusal::OverBudget { risk: money, used: money, budget: money, has_stop: true },
            Refusal::NoQuote { contract: "520C 2dte".into(), side: Side::Sell },
            Refusal::NoExpiry { wanted: 3, quoted: Some((0, 1)) },
            Refusal::NoExpiry { wanted: 3, quoted: None },
            Refusal::NoStrike { right: Right::Put, days: 0 },
        ];
        let others = [
            Note::NoCosts,
            Note::OverDisplayedSize { plan: plan.clone(), units: Quantity(1), shown: Quantity::whole(5) },
            Note::StaleMark { plan: plan.clone(), symbol: "A".into(), expired: false },
            Note::SuspectedSplit { symbol: Symbol::new("A"), percent: -50 },
            Note::WakeDropped { wakes: 2, spacing: Duration::NANOSECOND },
        ];
        let refused = refusals.into_iter().map(|why| Note::EntryRefused { plan: plan.clone(), why: Box::new(why) });
        let (written, mut bytes) =
            (Unwritten { trades: Box::default(), notes: refused.chain(others).zip(1..).collect() }, Vec::new());
        ciborium::into_writer(&written, &mut bytes).unwrap();
        assert_eq!(ciborium::from_reader::<Unwritten, _>(bytes.as_slice()).unwrap().notes, written.notes);
    }
}
