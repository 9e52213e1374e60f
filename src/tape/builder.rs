//! From the values of a row to an event: the rules that hold whatever the format.

use std::mem;
use std::rc::Rc;

use indexmap::IndexMap;

use super::clock::Clock;
use super::columns::same_name;
use super::error::quoted;
use super::ledger::{Ledger, Remark};
use super::source::{Pass, Source};
use super::stamp::{Stamp, StampReader, Written};
use super::steps::BarSteps;
use super::stream::{BATCH_EVENTS, Place, Rows};
use super::{BarStamp, DateOrder, TapeError};
use crate::market::{
    Bar, Contract, Duration, Event, EventKind, Price, Quantity, Quote, Symbol, SymbolId, Timestamp, Trade, Zone,
};

const MAX_SYMBOL_BYTES: usize = 128;

/// What it takes more than one row to know.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Reading {
    pub bar: Option<Duration>,
    pub date_order: Option<DateOrder>,
}

/// Gathers the events of one pass over a file. Its errors are causes, to which the decoder adds the place.
pub struct Builder {
    pub rows: Rows,
    /// The row being read.
    pub place: Place,
    pub stamps: StampReader,
    ledger: Rc<Ledger>,
    file: String,
    reading: Reading,
    clock: Clock,
    stamped_at_close: bool,
    /// Kept by a survey that does not know the length of bars.
    steps: Option<BarSteps>,
    /// From `SYMBOL=path`, and the one symbol in the file that it replaces.
    renamed: Option<(Symbol, Option<Symbol>)>,
    /// The symbol of rows that name none.
    implied: Option<Symbol>,
    spellings: IndexMap<Box<[u8]>, SymbolId>,
    last_spelling: usize,
    /// When each underlier was last priced by a chain. Each date has its own entry, as closes come in any order.
    underliers_priced: IndexMap<(SymbolId, Option<i64>), i64>,
}

impl Builder {
    pub fn new(source: &Source, pass: Pass, reading: Reading, ledger: Rc<Ledger>) -> Self {
        let options = &ledger.options;
        let implied = source.symbol.clone().or_else(|| match options.symbols.as_slice() {
            [] => options.unnamed.clone().or_else(|| Some(Symbol::new(source.stem().unwrap_or("X")))),
            [only] => Some(only.clone()),
            _ => None,
        });
        Self {
            rows: Rows::default(),
            place: Place { file: source.index, line: 0 },
            stamps: StampReader::new(reading.date_order),
            file: source.name.clone(),
            reading,
            clock: Clock::new(options),
            stamped_at_close: options.bar_stamp == Some(BarStamp::Close),
            steps: (pass == Pass::Survey && reading.bar.is_none()).then(BarSteps::default),
            renamed: source.symbol.clone().map(|symbol| (symbol, None)),
            implied,
            spellings: IndexMap::new(),
            last_spelling: 0,
            underliers_priced: IndexMap::new(),
            ledger,
        }
    }

    #[inline]
    pub fn is_full(&self) -> bool {
        self.rows.events.len() >= BATCH_EVENTS
    }

    pub fn refusal(&self, cause: String) -> TapeError {
        TapeError::at(&self.file, self.place.line, cause)
    }

    /// Says something of this file for `tape info`.
    pub fn note(&self, note: impl Into<String>) {
        self.ledger.note(&self.file, note);
    }

    /// The zone that the format fixes. Here and in what else is assumed, the user's flags win.
    pub fn assume_zone(&mut self, zone: Zone) {
        if self.clock.fix_zone(zone.clone()) {
            self.note(format!("times are in {zone}"));
        }
    }

    pub fn assume_bars(&mut self, stamped_at_close: bool, length: Option<Duration>) {
        if self.ledger.options.bar_stamp.is_none() {
            self.stamped_at_close = stamped_at_close;
            self.note(format!("bars are stamped at their {}", if stamped_at_close { "end" } else { "start" }));
        }
        if self.reading.bar.is_none() && length.is_some() {
            (self.reading.bar, self.steps) = (length, None);
        }
    }

    /// The symbol that a file names outside its rows, as the document spells it: `BTCUSDT` is `BTC/USDT`.
    pub fn assume_symbol(&mut self, name: &str, whence: &str) {
        if self.renamed.is_none() && name.len() <= MAX_SYMBOL_BYTES && !name.contains(char::is_control) {
            let (named, wanted) = (Symbol::new(name), &self.ledger.options.symbols);
            let alike = wanted.iter().find(|symbol| !wanted.contains(&named) && same_name(symbol.as_str(), name));
            self.note(format!("the symbol is from {whence}"));
            self.implied = Some(alike.cloned().unwrap_or(named));
        }
    }

    pub fn implied_symbol(&mut self) -> Result<Symbol, String> {
        self.resolve("")
    }

    /// Adds the price that each row of a chain repeats, once for each time, as a trade without a size.
    pub fn underlier_price(&mut self, stamp: Stamp, underlier: &Symbol, price: Price) -> Result<(), String> {
        let symbol = self.ledger.intern(underlier)?;
        let date = (stamp.written == Written::DateAlone).then_some(stamp.wall);
        if self.underliers_priced.insert((symbol, date), stamp.wall) == Some(stamp.wall) {
            return Ok(());
        }
        self.trade(stamp, symbol, Trade { price, size: Quantity::ZERO })
    }

    /// The symbol of a row, given its text, which is empty if the row names none.
    #[inline(always)]
    pub fn symbol(&mut self, spelling: &[u8]) -> Result<SymbolId, String> {
        match self.spellings.get_index(self.last_spelling) {
            Some((last, id)) if last.len() == spelling.len() && last.iter().eq(spelling) => Ok(*id),
            _ => self.other_symbol(spelling),
        }
    }

    fn other_symbol(&mut self, spelling: &[u8]) -> Result<SymbolId, String> {
        // A chain is mostly quoted in the same order each time, which spares the hashing.
        if let Some((_, id)) = self.spellings.get_index(self.last_spelling + 1).filter(|(next, _)| ***next == *spelling)
        {
            self.last_spelling += 1;
            return Ok(*id);
        }
        if let Some((index, _, id)) = self.spellings.get_full(spelling) {
            self.last_spelling = index;
            return Ok(*id);
        }
        let symbol = normalized(self.resolve(&String::from_utf8_lossy(spelling))?)?;
        let id = self.ledger.intern(&symbol)?;
        self.last_spelling = self.spellings.insert_full(spelling.into(), id).0;
        Ok(id)
    }

    fn resolve(&mut self, name: &str) -> Result<Symbol, String> {
        if name.len() > MAX_SYMBOL_BYTES || name.contains(char::is_control) {
            return Err(format!("{} is not a symbol: the limit is {MAX_SYMBOL_BYTES} printable bytes", quoted(name)));
        }
        let written = Symbol::new(name);
        if written.as_str().is_empty() {
            return self.implied.clone().ok_or_else(|| {
                let (first, file) = (&self.ledger.options.symbols[0], &self.file);
                format!("this row names no symbol, and the document has several; name it, as in {first}={file}")
            });
        }
        let Some((given, replaced)) = &mut self.renamed else { return Ok(written) };
        let written = Contract::normalize(written.clone()).unwrap_or(written);
        match replaced.get_or_insert(written.clone()) {
            first if *first == written => Ok(given.clone()),
            first => Err(format!("the file holds both {first} and {written}; give it without `{given}=`")),
        }
    }

    /// Adds a bar, which lasts `length` if the row says so.
    #[inline(always)]
    pub fn bar(
        &mut self,
        stamp: Stamp,
        symbol: SymbolId,
        [open, high, low, close]: [Price; 4],
        volume: Quantity,
        length: Option<Duration>,
    ) -> Result<(), String> {
        if open.min(low).min(close) <= Price::ZERO || high < low {
            return Err(bad_bar(open, high, low, close));
        }
        let (start, end, daily) = self.span(stamp, symbol, length)?;
        self.push(end, symbol, EventKind::Bar(Bar { start, open, high, low, close, volume, daily }))
    }

    /// Drops a bar that has no prices. Its stamp still tells how long the others are.
    pub fn empty_bar(&mut self, stamp: Stamp, symbol: SymbolId) {
        self.note_step(stamp, symbol);
        self.empty_row();
    }

    pub fn empty_row(&mut self) {
        self.ledger.remark(Remark::EmptyRows, 1, || format!("{}, line {}", self.file, self.place.line));
    }

    #[inline(always)]
    pub fn quote(&mut self, stamp: Stamp, symbol: SymbolId, quote: Quote) -> Result<(), String> {
        if quote.bid.min(quote.ask) < Price::ZERO {
            return Err(format!("a price of {} is negative; leave a missing side empty", quote.bid.min(quote.ask)));
        }
        let time = self.clock.moment(stamp)?;
        self.push(time, symbol, EventKind::Quote(quote))
    }

    #[inline(always)]
    pub fn trade(&mut self, stamp: Stamp, symbol: SymbolId, trade: Trade) -> Result<(), String> {
        if trade.price <= Price::ZERO {
            return Err(not_positive("price", trade.price));
        }
        let time = self.clock.moment(stamp)?;
        self.push(time, symbol, EventKind::Trade(trade))
    }

    pub fn regime(&mut self, stamp: Stamp, name: &str, tag: &str) -> Result<(), String> {
        let (name, tag) = (self.ledger.intern(&Symbol::new(name))?, self.ledger.intern(&Symbol::new(tag))?);
        let time = self.clock.moment(stamp)?;
        self.push(time, name, EventKind::Regime(tag))
    }

    pub fn clock(&mut self, stamp: Stamp) -> Result<(), String> {
        let time = self.clock.moment(stamp)?;
        self.push(time, self.ledger.intern(&Symbol::new(""))?, EventKind::Clock)
    }

    pub fn corporate_action(&self, what: &str) -> Result<(), String> {
        if self.ledger.options.prices_adjusted {
            return Ok(());
        }
        Err(format!(
            "corporate actions not modelled, and this row holds a {what}; \
             if the prices already allow for it, pass --prices-adjusted"
        ))
    }

    #[inline(always)]
    fn push(&mut self, time: Timestamp, symbol: SymbolId, kind: EventKind) -> Result<(), String> {
        if !time.is_in_range() {
            return Err("this time is outside the years 1900 to 2099".into());
        }
        self.rows.push(Event { time, symbol, kind }, self.place);
        Ok(())
    }

    /// A bar's start and end, and whether it is daily.
    #[inline(always)]
    fn span(
        &mut self,
        stamp: Stamp,
        symbol: SymbolId,
        stated: Option<Duration>,
    ) -> Result<(Timestamp, Timestamp, bool), String> {
        match stated.or(self.reading.bar) {
            Some(length) if length < Duration::DAY && stamp.written != Written::DateAlone => {
                let time = self.clock.moment(stamp)?;
                Ok(if self.stamped_at_close { (time - length, time, false) } else { (time, time + length, false) })
            }
            _ => self.other_span(stamp, symbol, stated),
        }
    }

    fn other_span(
        &mut self,
        stamp: Stamp,
        symbol: SymbolId,
        stated: Option<Duration>,
    ) -> Result<(Timestamp, Timestamp, bool), String> {
        match (stated, self.reading.bar) {
            (Some(length), _) if length < Duration::DAY => {
                return Err(format!("a bar of {length} needs a time of day as well as a date"));
            }
            (None, None) => self.note_step(stamp, symbol),
            _ => {}
        }
        if stamp.written == Written::DateAlone || stated.or(self.reading.bar).is_some() {
            let hours = self.clock.day_of_bar(stamp, self.stamped_at_close);
            Ok((hours.open, hours.close, true))
        } else if self.steps.is_some() {
            Ok((stamp.as_if_utc(), stamp.as_if_utc(), false))
        } else {
            Err("one bar alone does not show how long it is; give its length, as in --bar 1m".into())
        }
    }

    fn note_step(&mut self, stamp: Stamp, symbol: SymbolId) {
        if let Some(steps) = &mut self.steps {
            steps.see(symbol, stamp.as_if_utc(), stamp.written != Written::DateAlone);
        }
    }

    /// How the file should be read, or nothing if it takes more rows to tell.
    pub fn learned(&mut self, ended: bool, live: bool, mixes_kinds: bool) -> Result<Option<Reading>, TapeError> {
        if let Some((line, date)) = &self.stamps.doubt {
            return match self.stamps.order {
                Some(order) => Ok(Some(Reading { date_order: Some(order), ..self.reading })),
                None if ended || live => {
                    let mend = "pass --date-order dmy or --date-order mdy";
                    let cause = format!("{} could be day-first or month-first; {mend}", quoted(date));
                    Err(TapeError::at(&self.file, *line, cause))
                }
                None => Ok(None),
            };
        }
        let Some(steps) = &mut self.steps else { return Ok(Some(self.reading)) };
        let told = if live { !steps.timed || steps.smallest().is_some() } else { !steps.timed && !mixes_kinds };
        if !(told || ended || steps.is_complete()) {
            return Ok(None);
        }
        let bar = steps.length().map_err(|cause| TapeError::in_file(&self.file, cause))?;
        Ok(Some(Reading { bar, ..self.reading }))
    }

    pub fn report_assumed_zone(&mut self) {
        if self.clock.assumed > 0 {
            self.note(format!("times name no zone and are read as {}", self.ledger.options.calendar.zone()));
        }
        self.ledger.remark(Remark::ZoneAssumed, mem::take(&mut self.clock.assumed), || self.file.clone());
    }
}

fn normalized(symbol: Symbol) -> Result<Symbol, String> {
    Contract::normalize(symbol.clone()).map_err(|cause| {
        let name = quoted(symbol.as_str());
        format!("{name} is not an option's symbol: {cause}; the 510 call of 2024-03-04 is SPY240304C00510000")
    })
}

#[cold]
fn bad_bar(open: Price, high: Price, low: Price, close: Price) -> String {
    let prices = [open, high, low, close];
    match ["open", "high", "low", "close"].into_iter().zip(prices).find(|(_, price)| *price <= Price::ZERO) {
        Some((name, price)) => not_positive(name, price),
        None => {
            format!("the bar's high, {high}, is below its low, {low}; mend the row, or name the columns with --columns")
        }
    }
}

#[cold]
fn not_positive(name: &str, price: Price) -> String {
    format!("the {name} is {price}, but prices must be above zero; leave it empty to have the row dropped")
}
