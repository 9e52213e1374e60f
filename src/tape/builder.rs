//! From the values of a row to an event: the rules that hold whatever the format.

use std::mem;
use std::rc::Rc;
use std::sync::Arc;

use indexmap::IndexMap;

use super::actions::{Origin, Steps};
use super::clock::Clock;
use super::error::{Fault, quoted};
use super::fronts::is_spread;
use super::grid::{Grid, SHORTEST_RUN, is_sound};
use super::ledger::{Ledger, Remark};
use super::names::Names;
use super::sieve::Skipper;
use super::source::{Pass, Source};
use super::stamp::{DAY, SAFE_WALLS, Stamp, StampReader, Written};
use super::stream::{Place, Rows};
use super::survey::{Reading, Sample};
use super::venues::Venues;
use super::{BarStamp, TapeError, bar_length};
use crate::market::{
    Bar, BarColumns, Calendar, Duration, Event, EventKind, Interval, Price, Quantity, Quote, Symbol, SymbolId,
    Timestamp, Trade, Volume, Zone, rarely,
};

/// Gathers the events of one pass over a file.
pub struct Builder {
    pub rows: Rows,
    /// About how many of them make a batch.
    pub batch_events: usize,
    /// The counts of events at which this batch began, and at which it is full.
    began_at: usize,
    full_at: usize,
    /// The first batch is shorter by this, so that files which go in step do not all need their next at once.
    stagger: usize,
    /// The row being read.
    pub place: Place,
    /// The exchange that the row comes from, in a file that has records for each.
    pub venue: Option<u16>,
    pub stamps: StampReader,
    pub names: Names,
    pub clock: Clock,
    pub ledger: Rc<Ledger>,
    pub file: Arc<str>,
    /// Whether this is the pass in which actions are read: the survey, or the one pass over a live tape.
    pub takes_actions: bool,
    pub steps: Steps,
    /// Only a live tape has one.
    skipper: Option<Skipper>,
    has_noted_zone: bool,
    reading: Reading,
    /// From the flag or the vendor.
    bar_stamp: Option<BarStamp>,
    /// The length of all bars, if the file states it outside its rows.
    stated: Option<Duration>,
    /// Kept by a survey.
    sample: Option<Box<Sample>>,
    venues: Venues,
    /// When each underlier was last priced by a chain. Each date has its own entry, as closes come in any order.
    underliers_priced: IndexMap<(SymbolId, Option<i64>), i64>,
}

/// What a row says of its bar's length.
#[derive(Clone, Copy, Default)]
pub struct Length {
    pub interval: Option<Duration>,
    /// How long it lasted, if less than its interval. Zero if only its close is known.
    pub lasted: Option<Duration>,
}

/// How a file's usual bars get their spans, worked out once for many rows.
#[derive(Clone, Copy)]
pub struct Spans {
    length: Length,
    /// For stamps with a time of day: the nanoseconds from a bar's start to its stamp and to its end, and its interval.
    timed: Option<(i64, i64, Interval)>,
    /// A date alone is that day's Session.
    are_dates_days: bool,
}

impl Length {
    pub fn of(interval: Duration) -> Self {
        Self { interval: Some(interval), lasted: None }
    }

    /// From `1h`, `30m of 1h` or nothing.
    pub fn parse(text: &str) -> Result<Self, Fault> {
        if text.is_empty() {
            return Ok(Self::default());
        }
        let (lasted, interval) = text.split_once(" of ").map_or((None, text), |(lasted, of)| (Some(lasted), of));
        Ok(Self {
            interval: Some(bar_length(interval).map_err(Fault::OfFile)?),
            lasted: lasted.map(str::parse).transpose()?,
        })
    }
}

impl Builder {
    pub fn new(source: &Source, pass: Pass, reading: Reading, ledger: Rc<Ledger>) -> Self {
        let options = &ledger.options;
        Self {
            rows: Rows::default(),
            batch_events: source.batch_events(pass),
            began_at: 0,
            full_at: 0,
            stagger: if pass == Pass::Final && source.is_one_of_many_on_disk() {
                source.index as usize % source.batch_events(pass)
            } else {
                0
            },
            place: Place { file: source.index, line: 0 },
            venue: None,
            stamps: StampReader { has_serial_times: reading.has_serial_times, ..StampReader::new(reading.date_order) },
            names: Names::new(source, ledger.clone()),
            clock: Clock::new(&ledger, options.tz.clone()),
            file: source.name.as_str().into(),
            takes_actions: (pass == Pass::Survey) != source.is_live(),
            steps: Steps::default(),
            skipper: Skipper::of(source, pass),
            has_noted_zone: false,
            reading,
            bar_stamp: options.bar_stamp,
            stated: None,
            sample: (pass == Pass::Survey).then(|| Box::new(Sample::new(options, source.is_live()))),
            venues: Venues::new(!source.is_live()),
            underliers_priced: IndexMap::new(),
            ledger,
        }
    }

    #[inline]
    pub fn is_full(&self) -> bool {
        self.rows.events.len() >= self.full_at
    }

    /// Has `read` add a row's events. A row with a fault adds none.
    #[inline(always)]
    pub fn row(&mut self, read: impl FnOnce(&mut Self) -> Result<(), Fault>) -> Result<(), TapeError> {
        let before = self.rows.events.len();
        read(self).or_else(|fault| {
            self.rows.truncate(before);
            self.refuse(self.place.line, fault)
        })
    }

    /// Gives the refusal of a line, unless it may be skipped.
    #[cold]
    pub fn refuse(&self, line: u64, fault: Fault) -> Result<(), TapeError> {
        match fault {
            Fault::OfRow(cause) if let Some(skipper) = &self.skipper => skipper.skip(line, &cause),
            Fault::OfRow(cause) => {
                let skipped = self.ledger.skip(self.place.file, TapeError::at(&self.file, line, cause));
                skipped.map_err(TapeError::with_leave_to_skip)
            }
            Fault::OfFile(cause) => Err(TapeError::at(&self.file, line, cause)),
        }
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

    /// Without a vendor's rule, the survey looks for signs that bars are not stamped at their start.
    pub fn vouch_for_stamps(&mut self, by_vendor: BarStamp) {
        self.bar_stamp = self.ledger.options.bar_stamp.or(Some(by_vendor));
    }

    pub fn note_stamps(&self) {
        if self.ledger.options.bar_stamp.is_none() {
            self.note(format!("bars are stamped at their {}", if self.is_stamped_at_end() { "end" } else { "start" }));
        }
    }

    pub fn state_length(&mut self, length: Duration) {
        self.stated = Some(length);
        self.note(format!("bars last {}, as the file states", Interval::name(length)));
    }

    #[inline(always)]
    pub fn is_stamped_at_end(&self) -> bool {
        self.bar_stamp == Some(BarStamp::Close)
    }

    /// Adds the price that each row of a chain repeats, once for each time, as a trade without a size.
    pub fn underlier_price(&mut self, stamp: Stamp, underlier: &Symbol, price: Price) -> Result<(), Fault> {
        let symbol = self.ledger.intern(underlier)?;
        let date = (stamp.written == Written::DateAlone).then_some(stamp.wall);
        if self.underliers_priced.insert((symbol, date), stamp.wall) == Some(stamp.wall) {
            return Ok(());
        }
        self.trade(stamp, symbol, Trade { price, size: Quantity::ZERO })
    }

    #[inline(always)]
    pub fn bar(
        &mut self,
        stamp: Stamp,
        symbol: SymbolId,
        [open, high, low, close]: [Price; 4],
        volume: Volume,
        length: Length,
    ) -> Result<(), Fault> {
        let (start, mut end, interval) = self.span(stamp, symbol, length.interval)?;
        let mut bar = Bar { start, open, high, low, close, volume, interval };
        if low <= Price::ZERO || open.min(close) < low || open.max(close) > high {
            if self.is_spread(symbol) {
                return Ok(());
            }
            // A copy is mended, so that the usual bar can stay in registers.
            (bar.high, bar.low) = self.mended_range(Bar { start, open, high, low, close, volume, interval })?;
        }
        match length.lasted {
            None => {}
            Some(Duration::ZERO) => {
                bar = Bar { volume: volume.known().map_or(Volume::NONE, Volume::from), ..bar.only_close(end) }
            }
            Some(lasted) => end = end.min(start + lasted),
        }
        self.push(end, symbol, EventKind::Bar(bar))
    }

    /// They hold for as long as no row sets the venue, or states anything of the file.
    pub fn spans(&self, length: Length) -> Spans {
        let is_usual = length.lasted.is_none() && self.venue.is_none();
        let usual = length.interval.or(self.stated).or(self.reading.bar);
        let timed =
            |length: Duration| (if self.is_stamped_at_end() { length.0 } else { 0 }, length.0, Interval::of(length));
        Spans {
            length,
            timed: usual.filter(|length| is_usual && *length < Duration::DAY).map(timed),
            are_dates_days: is_usual && usual.is_none_or(|length| length == Duration::DAY),
        }
    }

    /// The same as `bar`, and quicker for one that needs no mending.
    #[inline(always)]
    pub fn usual_bar(
        &mut self,
        stamp: Stamp,
        symbol: SymbolId,
        [open, high, low, close]: [Price; 4],
        volume: Volume,
        spans: &Spans,
    ) -> Result<(), Fault> {
        let is_sound = is_sound([open, high, low, close]) && SAFE_WALLS.contains(&stamp.wall);
        let (start, time, interval) = match (stamp.written, spans.timed) {
            (Written::DateAlone, _) if is_sound && spans.are_dates_days => {
                self.sample_bar(stamp, symbol, spans.length.interval);
                let (start, end) = self.clock.hours(stamp.wall.div_euclid(DAY));
                (start, end, Interval::Day)
            }
            (Written::NoZone | Written::Offset(_), Some((lead, length, interval))) if is_sound => {
                self.sample_bar(stamp, symbol, spans.length.interval);
                let start = self.clock.moment(stamp)?.0 - lead;
                (Timestamp(start), Timestamp(start + length), interval)
            }
            _ => return rarely(move || self.bar(stamp, symbol, [open, high, low, close], volume, spans.length)),
        };
        let kind = EventKind::Bar(Bar { start, open, high, low, close, volume, interval });
        self.rows.push(Event { time, symbol, kind }, self.place);
        Ok(())
    }

    /// Starts a run of bars in `rows.columns`, after `usual_bar` has read one with this stamp. Gives the grid on which
    /// they must lie. `end_columns` must follow.
    pub fn start_columns(&mut self, stamp: Stamp, spans: &Spans) -> Option<Grid> {
        let (_, length, interval) = spans.timed?;
        let bars = self.rows.columns.as_mut()?;
        let (last, place) = (self.rows.events.last()?, self.rows.places.last()?);
        // `Trim` counts on no bar being longer than these.
        if *place != self.place
            || self.reading.bar.is_some_and(|usual| usual.0 != length)
            || !SAFE_WALLS.contains(&stamp.wall)
        {
            return None;
        }
        (bars.symbol, bars.length, bars.interval) = (last.symbol, Duration(length), interval);
        let until = self.clock.steady_until(stamp).min(SAFE_WALLS.end);
        Some(Grid { stamp, length, shift: last.time.0 - stamp.wall, until })
    }

    /// Gives how many of the rows count as read, which end the batch. The last never does, since it must be an event.
    pub fn end_columns(&mut self, grid: Grid) -> usize {
        let Some(bars) = &mut self.rows.columns else { return 0 };
        let count = if bars.len() > SHORTEST_RUN { bars.len() - 1 } else { 0 };
        bars.truncate(count);
        let mut total = 0i64;
        bars.ticks.sums.extend(bars.ticks.spots.iter().map(move |spot| {
            total = total.wrapping_add(spot.0);
            total
        }));
        self.clock.count_stamps(grid.stamp.written, count);
        self.place.line += count as u64;
        self.full_at = if count > 0 { 0 } else { self.full_at };
        count
    }

    /// A root's file at Databento has the spreads between its contracts too, such as `ESZ3-ESH4`, whose prices may be
    /// negative. No document trades them.
    #[cold]
    fn is_spread(&self, symbol: SymbolId) -> bool {
        self.clock.calendar == Calendar::Futures && is_spread(&self.ledger.name(symbol))
    }

    #[cold]
    fn mended_range(&self, mut bar: Bar) -> Result<(Price, Price), String> {
        let Bar { open, high, low, close, .. } = bar;
        let prices = ["open", "high", "low", "close"].into_iter().zip([open, high, low, close]);
        if let Some((name, price)) = prices.clone().find(|(_, price)| *price <= Price::ZERO) {
            return Err(not_positive(name, price));
        }
        let mend = "mend the row, or name the columns with --columns";
        if high < low {
            return Err(format!("the bar's high, {high}, is below its low, {low}; {mend}"));
        }
        if bar.widen().is_none() {
            let beyond = |price: Price| (price - high).max(low - price);
            let (name, price) = if beyond(open) > beyond(close) { ("open", open) } else { ("close", close) };
            return Err(format!("the bar's {name}, {price}, is over 1% outside its range of {low} to {high}; {mend}"));
        }
        self.ledger.remark(Remark::RangeWidened, 1, || self.origin().to_string());
        Ok((bar.high, bar.low))
    }

    /// Drops a bar that has no prices. Its stamp still tells how long the others are.
    pub fn empty_bar(&mut self, stamp: Stamp, symbol: SymbolId, stated: Option<Duration>) {
        self.sample_bar(stamp, symbol, stated);
        self.empty_row();
    }

    pub fn empty_row(&mut self) {
        self.ledger.remark(Remark::EmptyRows, 1, || self.origin().to_string());
    }

    pub fn origin(&self) -> Origin {
        Origin(self.file.clone(), self.place.line)
    }

    #[inline(always)]
    pub fn quote(&mut self, stamp: Stamp, symbol: SymbolId, quote: Quote) -> Result<(), Fault> {
        let least = quote.bid.min(quote.ask);
        if least < Price::ZERO {
            if self.is_spread(symbol) {
                return Ok(());
            }
            return Err(format!("a price of {least} is negative; leave a missing side empty").into());
        }
        let time = self.tick_time(stamp)?;
        self.push(time, symbol, EventKind::Quote(quote))
    }

    #[inline(always)]
    pub fn trade(&mut self, stamp: Stamp, symbol: SymbolId, trade: Trade) -> Result<(), Fault> {
        if trade.price <= Price::ZERO {
            return if self.is_spread(symbol) { Ok(()) } else { Err(not_positive("price", trade.price).into()) };
        }
        let time = self.tick_time(stamp)?;
        self.push(time, symbol, EventKind::Trade(trade))
    }

    #[inline(always)]
    fn tick_time(&mut self, stamp: Stamp) -> Result<Timestamp, Fault> {
        if let Some(sample) = &mut self.sample {
            sample.see_tick(stamp, &self.clock);
        }
        self.clock.moment(stamp)
    }

    pub fn regime(&mut self, stamp: Stamp, name: &str, tag: &str) -> Result<(), Fault> {
        let (name, tag) = (self.ledger.intern(&Symbol::new(name))?, self.ledger.intern(&Symbol::new(tag))?);
        let time = self.clock.moment(stamp)?;
        self.push(time, name, EventKind::Regime(tag))
    }

    pub fn is_surveying(&self) -> bool {
        self.sample.is_some()
    }

    /// That of a row with no prices. pandas writes a date as its midnight, which would be known a day early. A time
    /// may be the start of the bar that the value comes of, so the bar that ends then must not see it.
    pub fn time_of_input(&mut self, stamp: Stamp) -> Result<Timestamp, Fault> {
        match self
            .clock
            .date_of_midnight(stamp)
            .filter(|_| self.clock.calendar.is_exchange() || stamp.written == Written::DateAlone)
        {
            Some(day) => Ok(self.clock.close(day)),
            None => Ok(self.clock.instant(stamp) + crate::market::Duration::NANOSECOND),
        }
    }

    pub fn input(
        &mut self,
        time: Timestamp,
        symbol: SymbolId,
        value: Option<crate::market::Number>,
    ) -> Result<(), Fault> {
        self.venue = None;
        self.push(time, symbol, EventKind::Input(value))
    }

    pub fn clock_event(&mut self, stamp: Stamp) -> Result<(), Fault> {
        let time = self.clock.moment(stamp)?;
        self.push(time, self.ledger.intern(&Symbol::new(""))?, EventKind::Clock)
    }

    #[inline(always)]
    fn push(&mut self, time: Timestamp, symbol: SymbolId, kind: EventKind) -> Result<(), Fault> {
        if !time.is_in_range() {
            return Err(Fault::OfRow("this time is outside the years 1900 to 2099".into()));
        }
        match self.venue {
            None => self.rows.push(Event { time, symbol, kind }, self.place),
            Some(venue) => self.venues.add(venue, Event { time, symbol, kind }, self.place, &mut self.rows),
        }
        Ok(())
    }

    /// A bar's start, end and interval.
    #[inline(always)]
    fn span(
        &mut self,
        stamp: Stamp,
        symbol: SymbolId,
        stated: Option<Duration>,
    ) -> Result<(Timestamp, Timestamp, Interval), Fault> {
        let stated = stated.or(self.stated);
        self.sample_bar(stamp, symbol, stated);
        match stated.or(self.reading.bar) {
            Some(length) if length < Duration::DAY && stamp.written != Written::DateAlone => {
                let time = self.clock.moment(stamp)?;
                let start = if self.is_stamped_at_end() { time - length } else { time };
                Ok((start, start + length, Interval::of(length)))
            }
            None if stamp.written == Written::DateAlone => {
                let (start, end) = self.clock.hours(stamp.wall.div_euclid(DAY));
                Ok((start, end, Interval::Day))
            }
            _ => self.other_span(stamp, stated),
        }
    }

    fn other_span(
        &mut self,
        stamp: Stamp,
        stated: Option<Duration>,
    ) -> Result<(Timestamp, Timestamp, Interval), Fault> {
        if let Some(length) = stated.filter(|length| *length < Duration::DAY) {
            return Err(format!("a bar of {length} needs a time of day as well as a date").into());
        }
        if stamp.written == Written::DateAlone || stated.or(self.reading.bar).is_some() {
            let (start, end) = self.clock.day_of_bar(stamp, self.is_stamped_at_end(), self.reading.is_stamped_on_eves);
            let interval = stated.or(self.reading.bar).map(Interval::of).filter(|interval| interval.is_long());
            let Some(interval) = interval else { return Ok((start, end, Interval::Day)) };
            if self.clock.calendar.never_closes() && start.0 % Duration::DAY.0 != 0 {
                let cause = "a coin's weeks and months begin at midnight UTC, and this bar's close would be known early; \
                             export bars in UTC, or daily ones";
                return Err(Fault::OfFile(cause.into()));
            }
            let hours = self.clock.session_of_long_bar(start, interval, self.is_stamped_at_end());
            Ok((hours.open, hours.close, interval))
        } else if self.sample.is_some() {
            Ok((stamp.as_if_utc(), stamp.as_if_utc(), Interval::Day))
        } else {
            Err(Fault::OfFile("one bar alone does not show how long it is; give its length, as in --bar 1m".into()))
        }
    }

    #[inline(always)]
    fn sample_bar(&mut self, stamp: Stamp, symbol: SymbolId, stated: Option<Duration>) {
        if let Some(sample) = &mut self.sample {
            sample.see_bar(symbol, stamp, stated.or(self.stated), &self.clock);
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
        if self.stamps.has_serial_times && !self.reading.has_serial_times {
            return Ok(Some(Reading { has_serial_times: true, ..self.reading }));
        }
        let Some(sample) = self.sample.as_mut().filter(|sample| ended || sample.is_enough(mixes_kinds)) else {
            return Ok(None);
        };
        let reading = sample.reading(self.reading, self.bar_stamp, &self.clock, ended);
        reading.map(Some).map_err(|cause| TapeError::in_file(&self.file, cause))
    }

    /// Starts a batch after these rows.
    pub fn start_batch(&mut self, rows: Rows) {
        (self.began_at, self.full_at, self.rows) =
            (rows.events.len(), rows.events.len() + self.batch_events - mem::take(&mut self.stagger), rows);
    }

    /// Closes a batch, which may be the file's last, and gives back the rows.
    pub fn end_batch(&mut self, ended: bool) -> Result<Rows, TapeError> {
        if ended {
            self.venues.flush(&mut self.rows);
        }
        if ended && self.skipper.is_none() {
            mem::take(&mut self.steps).finish(&self.ledger)?;
        }
        if self.clock.assumed > 0 && !mem::replace(&mut self.has_noted_zone, true) {
            self.note(format!("times name no zone and are read as {}", self.ledger.options.needs.calendar.zone()));
        }
        self.ledger.remark(Remark::ZoneAssumed, mem::take(&mut self.clock.assumed), || self.file.to_string());
        self.ledger.count_kept(
            self.place.file,
            (self.rows.events.len() + self.rows.bars().map_or(0, BarColumns::len) - self.began_at) as i64,
        );
        Ok(mem::take(&mut self.rows))
    }
}

#[cold]
fn not_positive(name: &str, price: Price) -> String {
    format!("the {name} is {price}, but prices must be above zero")
}
