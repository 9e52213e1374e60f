//! Tells the orders in which files are written from mere disorder.

use indexmap::IndexSet;

use crate::market::{Duration, Event, SymbolId, Timestamp};

/// What is still true of the rows seen so far.
#[derive(Clone, Default)]
pub struct Order {
    /// The time, start and symbol of the last row.
    previous: Option<(Timestamp, Timestamp, SymbolId)>,
    /// By the time at which events become known.
    time: Steps,
    /// By the start of bars, as a writer who mixes bars with quotes may see it.
    stamp: Steps,
    /// Between neighbouring rows of one symbol.
    within_symbol: Steps,
    pub symbols: IndexSet<SymbolId>,
    /// A symbol has come back after another one.
    pub interleaved: bool,
    pub earliest: Option<Timestamp>,
    pub earliest_price: Option<Timestamp>,
    /// No later row is of another symbol than those seen.
    pub has_all_symbols: bool,
    pub is_stamped_at_end: bool,
    /// The line and the size of the latest step back.
    step_back: Option<(u64, Duration)>,
}

#[derive(Clone, Default)]
struct Steps {
    forward: bool,
    back: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arrangement {
    InOrder,
    /// Grouped by symbol, or by the start of bars; or in no order, with leave to sort.
    OldestFirst,
    NewestFirst,
    /// The line that steps back, and by how much.
    Disordered(u64, Duration),
}

impl Order {
    #[inline]
    pub fn see(&mut self, event: &Event, line: u64) {
        self.earliest = Some(self.earliest.map_or(event.time, |earliest| earliest.min(event.time)));
        if event.has_prices() && self.earliest_price.is_none_or(|earliest| event.time < earliest) {
            self.earliest_price = Some(event.time);
        }
        let Some((time, start, symbol)) = self.previous.replace((event.time, event.start(), event.symbol)) else {
            self.symbols.insert(event.symbol);
            return;
        };
        // The blame stays with the step that left no order standing.
        if event.time < time && !matches!(self.arrangement(), Arrangement::Disordered(..)) {
            self.step_back = Some((line, time - event.time));
        }
        self.time.see(time, event.time);
        self.stamp.see(start, event.start());
        if event.symbol == symbol {
            self.within_symbol.see(time, event.time);
        } else if !self.symbols.insert(event.symbol) {
            self.interleaved = true;
        }
    }

    /// Whether any two rows have differed in time.
    pub fn has_direction(&self) -> bool {
        self.time.forward || self.time.back
    }

    pub fn arrangement(&self) -> Arrangement {
        let grouped = !self.interleaved;
        match self.step_back {
            None => Arrangement::InOrder,
            Some(_) if !self.stamp.back => Arrangement::OldestFirst,
            Some(_) if grouped && !self.within_symbol.back => Arrangement::OldestFirst,
            Some(_) if !self.time.forward || !self.stamp.forward => Arrangement::NewestFirst,
            Some(_) if grouped && !self.within_symbol.forward => Arrangement::NewestFirst,
            Some((line, size)) => Arrangement::Disordered(line, size),
        }
    }
}

impl Steps {
    fn see(&mut self, from: Timestamp, to: Timestamp) {
        self.forward |= to > from;
        self.back |= to < from;
    }
}

#[cold]
pub fn step_back(size: Duration, live: bool) -> String {
    let mend = if live { "a live tape must come in order" } else { "pass --sort to put the rows in order" };
    format!("time steps back by {size} from the row before; {mend}")
}
