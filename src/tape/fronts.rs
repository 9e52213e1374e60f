//! Makes a root of futures out of its contracts: it has the front one's prices, and a roll where that changes.

use std::collections::BTreeMap;
use std::mem;
use std::rc::Rc;

use indexmap::IndexMap;

use super::TapeError;
use super::error::Fault;
use super::ledger::Ledger;
use super::stream::{Place, Rows};
use crate::market::{
    Action, Calendar, Date, Duration, Event, EventKind, Future, List, Placing, Price, Root, SessionHours, Symbol,
    SymbolId, Timestamp,
};

const CALENDAR: Calendar = Calendar::Futures;
/// How far it looks into a root's first Session for an earlier contract.
const MAX_HELD_EVENTS: usize = 200_000;

pub struct Fronts {
    ledger: Rc<Ledger>,
    is_live: bool,
    /// The document's roots by their bare names, and its contracts.
    roots: IndexMap<Symbol, Chain>,
    contracts: BTreeMap<Future, Symbol>,
    /// The Session that holds the latest event, or else the next one.
    hours: Option<SessionHours>,
    latest: (Timestamp, Place),
    /// By symbol, what it means in this Session.
    meanings: Vec<Option<Meaning>>,
    held: Rows,
}

/// One root's contracts, each known by its month.
struct Chain {
    symbol: Symbol,
    front: Option<Front>,
    /// Each one's last price in this Session, and its time.
    prices: BTreeMap<Date, (Price, Timestamp)>,
    /// How much dearer than the front each was when their prices were nearest in time, and how near that was.
    steps: BTreeMap<Date, (Price, Duration)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Front {
    Continuous,
    Month(Date),
}

#[derive(Clone, Copy)]
struct Meaning {
    /// Its place among the roots, that root's id, and what it is to the root.
    root: Option<(usize, SymbolId, Front)>,
    /// What it goes on as, besides.
    own: Option<SymbolId>,
}

/// `ESZ3-ESH4`, or a butterfly such as `CL:BF F4-G4-H4`.
pub fn is_spread(symbol: &Symbol) -> bool {
    let first_leg = symbol.as_str().split_once('-').map(|(first, _)| Symbol::new(first));
    symbol.as_str().contains(':') && symbol.as_str().contains(' ')
        || first_leg.is_some_and(|leg| Future::is_named(&leg))
}

impl Fronts {
    /// Nothing unless the document has futures.
    pub fn of(ledger: &Rc<Ledger>, is_live: bool) -> Option<Self> {
        let needs =
            Some(&ledger.options.needs).filter(|needs| needs.calendar == CALENDAR && !needs.symbols.is_empty())?;
        let contracts =
            needs.symbols.iter().filter_map(|symbol| Some((Future::named(symbol)?, symbol.clone()))).collect();
        let roots = needs.symbols.iter().filter(|symbol| !Future::is_named(symbol)).map(|symbol| {
            (
                Symbol::new(Root::name_in(symbol)),
                Chain { symbol: symbol.clone(), front: None, prices: BTreeMap::new(), steps: BTreeMap::new() },
            )
        });
        let (hours, latest, meanings, held) = Default::default();
        Some(Self { ledger: ledger.clone(), is_live, roots: roots.collect(), contracts, hours, latest, meanings, held })
    }

    /// Replaces the rows with those that may go, which after the last batch is all of them.
    pub fn apply(&mut self, rows: &mut Rows, is_last: bool) -> Result<(), TapeError> {
        let mut given = mem::take(&mut self.held);
        rows.move_to(0, &mut given);
        for row in 0..given.events.len() {
            let (event, place) = (given.events[row], given.places[row]);
            if self.hours.is_none_or(|hours| CALENDAR.placing(&event, &hours) == Placing::After) {
                self.close(rows)?;
                self.hours = CALENDAR.session_from(&event);
            }
            let (Some(hours), true) = (self.hours, event.has_prices()) else {
                rows.push(event, place);
                continue;
            };
            let Meaning { root, own } = self.meaning(event.symbol, &hours)?;
            if let Some((index, symbol, front)) = root.filter(|_| CALENDAR.placing(&event, &hours) == Placing::Inside) {
                if self.roots[index].front.is_none()
                    && !self.choose_first(index, &given.events[row..], &hours, is_last)?
                {
                    given.move_to(row, &mut self.held);
                    return Ok(());
                }
                self.latest = (event.time, place);
                if self.roots[index].see(front, &event)? {
                    rows.push(Event { symbol, ..event }, place);
                }
            }
            own.into_iter().for_each(|symbol| rows.push(Event { symbol, ..event }, place));
        }
        if is_last { self.close(rows) } else { Ok(()) }
    }

    fn meaning(&mut self, id: SymbolId, hours: &SessionHours) -> Result<Meaning, TapeError> {
        if let Some(known) = *self.meanings.grown_to(id.index()) {
            return Ok(known);
        }
        let name = self.ledger.name(id);
        let contract = Future::traded_in(&name, hours.date.year());
        let front = contract.as_ref().map_or(Front::Continuous, |contract| Front::Month(contract.month));
        let root = match self.roots.get_full(&Symbol::new(Root::name_in(&name))) {
            Some((index, _, chain)) => Some((index, self.id_of(&chain.symbol)?, front)),
            None => None,
        };
        let own = match contract.and_then(|contract| self.contracts.get(&contract)) {
            Some(symbol) => Some(self.id_of(symbol)?),
            None => root.is_none().then_some(id),
        };
        Ok(*self.meanings[id.index()].insert(Meaning { root, own }))
    }

    fn id_of(&self, symbol: &Symbol) -> Result<SymbolId, TapeError> {
        self.ledger.intern(symbol).map_err(|(Fault::OfFile(cause) | Fault::OfRow(cause))| TapeError::new(cause))
    }

    /// The first front is the earliest contract of its Session that has yet to be rolled, or else the latest. Gives
    /// false if it takes more of the Session's `events` to tell.
    fn choose_first(
        &mut self,
        index: usize,
        events: &[Event],
        hours: &SessionHours,
        is_last: bool,
    ) -> Result<bool, TapeError> {
        let count = events.iter().take_while(|event| CALENDAR.placing(event, hours) != Placing::After).count();
        if count == events.len() && count < MAX_HELD_EVENTS && !is_last && !self.is_live {
            return Ok(false);
        }
        let mut months = std::collections::BTreeSet::new();
        for event in events[..count].iter().filter(|event| event.has_prices()) {
            if let Some((_, _, Front::Month(month))) =
                self.meaning(event.symbol, hours)?.root.filter(|root| root.0 == index)
            {
                months.insert(month);
            }
        }
        let chain = &mut self.roots[index];
        if months.len() > 1 && Root::of(&chain.symbol).is_none() {
            return Err(chain.without_a_rule());
        }
        let first =
            months.iter().find(|month| chain.contract(**month).roll_day() >= Some(hours.date)).or(months.last());
        chain.front = Some(first.map_or(Front::Continuous, |month| Front::Month(*month)));
        Ok(true)
    }

    /// Adds the rolls that are due at the Session's close.
    fn close(&mut self, rows: &mut Rows) -> Result<(), TapeError> {
        self.meanings.clear();
        let Some(hours) = self.hours else { return Ok(()) };
        let time = rows.events.last().map_or(self.latest.0, |last| last.time).max(hours.close);
        for index in 0..self.roots.len() {
            if let Some(step) = self.roots[index].roll(hours.last_day(CALENDAR))? {
                let symbol = self.id_of(&self.roots[index].symbol)?;
                rows.push(Event { time, symbol, kind: EventKind::Action(Action::Roll(step)) }, self.latest.1);
            }
        }
        Ok(())
    }
}

impl Chain {
    fn contract(&self, month: Date) -> Future {
        Future { root: Symbol::new(Root::name_in(&self.symbol)), month }
    }

    /// Gives whether the event is the root's.
    fn see(&mut self, of: Front, event: &Event) -> Result<bool, TapeError> {
        if let Front::Month(month) = of
            && let Some(price) = event.price()
        {
            self.prices.insert(month, (price, event.time));
            self.note_steps(event);
        }
        match (self.front, of) {
            (Some(Front::Month(month)), Front::Continuous) | (Some(Front::Continuous), Front::Month(month)) => {
                let (root, contract) = (&self.symbol, self.contract(month).symbol());
                Err(TapeError::new(format!(
                    "the tapes hold both a continuous {root} and its contracts, such as {contract}; give one kind"
                )))
            }
            (front, _) => Ok(front == Some(of)),
        }
    }

    /// A thin contract's last price may be hours old, and what the market has done since is no part of the step.
    fn note_steps(&mut self, event: &Event) {
        let Some(Front::Month(front)) = self.front else { return };
        let Some(&(own, time)) = self.prices.get(&front) else { return };
        let at_once = if matches!(event.kind, EventKind::Bar(_)) { Duration::ZERO } else { Duration::minutes(1) };
        for (month, &(price, since)) in self.prices.iter().filter(|(month, _)| **month > front) {
            let apart = (time.max(since) - time.min(since)).max(at_once);
            if self.steps.get(month).is_none_or(|(_, nearest)| apart <= *nearest) {
                self.steps.insert(*month, (price - own, apart));
            }
        }
    }

    /// Ends a Session. If the root moves on, gives how much dearer the next contract is. It waits for a Session in
    /// which both have a price.
    fn roll(&mut self, today: Date) -> Result<Option<Price>, TapeError> {
        let (prices, steps) = (mem::take(&mut self.prices), mem::take(&mut self.steps));
        let Some(Front::Month(month)) = self.front else { return Ok(None) };
        if Root::of(&self.symbol).is_none() && prices.keys().any(|other| *other != month) {
            return Err(self.without_a_rule());
        }
        let is_next = |other: &&Date| **other > month && self.contract(**other).roll_day() > Some(today);
        let is_due = self.contract(month).roll_day() <= Some(today);
        let Some(next) = prices.keys().find(is_next).filter(|_| is_due) else { return Ok(None) };
        let Some((step, _)) = steps.get(next) else {
            let [old, new] = [month, *next].map(|month| self.contract(month).symbol());
            return Err(TapeError::new(format!(
                "{} must roll from {old} to {new}, but no Session from its roll day to {today} has prices of both, \
                 and the step between them would count as a gain or a loss; add a day of {new} that {old} has too",
                self.symbol
            )));
        };
        self.front = Some(Front::Month(*next));
        Ok(Some(*step))
    }

    fn without_a_rule(&self) -> TapeError {
        TapeError::new(format!(
            "the tapes hold several contracts of {}, and it is not known when that root rolls; \
             name one contract in USING, or give a continuous tape",
            self.symbol
        ))
    }
}
