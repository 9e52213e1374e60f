//! Runs of ticks that are all alike, so that a loop over them asks nothing about each one's kind.

use super::Print;
use crate::market::{
    BarColumns, Duration, Event, EventKind, Interval, Price, SymbolId, TickColumns, Timestamp, Volume, prefetch,
    prefetch_item, same_time,
};

/// Where the runs of like ticks lie among a batch's events, with what most loops read.
#[derive(Default)]
pub struct BatchIndex {
    /// By event. They hold within the runs.
    columns: TickColumns,
    /// The start and the end of each run.
    runs: Vec<(usize, usize)>,
}

/// Events that are each a whole tick, and all of one symbol: its bars of one length and grid, its trades, or its
/// two-sided quotes.
#[derive(Clone, Copy)]
pub struct TickBatch<'a> {
    source: Source<'a>,
    columns: &'a TickColumns,
    pub symbol: SymbolId,
    pub is_of_bars: bool,
    start: usize,
    end: usize,
}

#[derive(Clone, Copy)]
enum Source<'a> {
    Events(&'a [Event]),
    Bars(&'a BarColumns),
}

pub enum Stored<'a> {
    Events(&'a [Event]),
    /// What columns hold beside the times and prices that every batch gives.
    Bars {
        length: Duration,
        opens: &'a [Price],
        volumes: &'a [i64],
    },
}

impl BatchIndex {
    /// Fewer ticks than this are quicker one by one.
    const SHORTEST: usize = 12;

    /// The last event may have company to come, and is in no run.
    pub fn build(&mut self, batch: &[Event]) {
        let TickColumns { times, spots, lows, highs, sums } = &mut self.columns;
        times.resize(batch.len(), Timestamp::EARLIEST);
        spots.resize(batch.len(), Price::ZERO);
        sums.resize(batch.len(), 0);
        self.runs.clear();
        let (mut start, mut ranges) = (0, [lows, highs].map(std::mem::take));
        while start + Self::SHORTEST < batch.len() {
            let first = &batch[start];
            let count = match &first.kind {
                _ if first.time == batch[start + 1].time => {
                    start += same_time(&batch[start..]) - 1;
                    continue;
                }
                _ if first.symbol != batch[start + 1].symbol => 0,
                EventKind::Bar(bar) => {
                    let (interval, length, mut end) = (bar.interval, first.time.0 - bar.start.0, bar.start.0);
                    ranges.iter_mut().for_each(|prices| prices.resize(batch.len(), Price::ZERO));
                    let [lows, highs] = &mut ranges;
                    let mut ranges = lows[start..].iter_mut().zip(&mut highs[start..]);
                    self.take_alike(batch, start, |event| {
                        let (EventKind::Bar(bar), Some((low, high))) = (&event.kind, ranges.next()) else {
                            return None;
                        };
                        (*low, *high) = (bar.low, bar.high);
                        let holds_open = (bar.low..=bar.high).contains(&bar.open);
                        let gap = bar.start.0 - std::mem::replace(&mut end, event.time.0);
                        let fits = end - bar.start.0 == length && (gap == 0 || gap.checked_rem(length) == Some(0));
                        (fits && holds_open && bar.interval == interval && !bar.is_daily()).then_some(bar.close)
                    })
                }
                EventKind::Quote(_) => self.take_alike(batch, start, |event| {
                    let EventKind::Quote(quote) = &event.kind else { return None };
                    (Price::ZERO < quote.bid && quote.bid <= quote.ask).then(|| quote.bid.middle(quote.ask))
                }),
                _ => self.take_alike(batch, start, |event| {
                    if let EventKind::Trade(trade) = &event.kind { Some(trade.price) } else { None }
                }),
            };
            if count >= Self::SHORTEST {
                self.runs.push((start, start + count));
            }
            start += count.max(1);
        }
        [self.columns.lows, self.columns.highs] = ranges;
    }

    /// Gives how many events from `start` on have a `spot_of`, and their ticks to themselves.
    #[inline(always)]
    fn take_alike(&mut self, batch: &[Event], start: usize, mut spot_of: impl FnMut(&Event) -> Option<Price>) -> usize {
        let (symbol, mut total) = (batch[start].symbol, 0i64);
        let TickColumns { times, spots, sums, .. } = &mut self.columns;
        let fields = times[start..].iter_mut().zip(&mut spots[start..]).zip(&mut sums[start..]);
        let other = batch[start..].array_windows().zip(fields).position(|([event, next], ((time, spot), sum))| {
            let Some(alike) = spot_of(event).filter(|_| event.time < next.time && event.symbol == symbol) else {
                return true;
            };
            total = total.wrapping_add(alike.0);
            (*time, *spot, *sum) = (event.time, alike, total);
            false
        });
        other.unwrap_or(batch.len() - start - 1)
    }

    /// The first run that ends after `index`, from there on.
    pub fn ticks_from<'a>(&'a self, batch: &'a [Event], index: usize) -> Option<TickBatch<'a>> {
        let &(start, end) = self.runs.get(self.runs.partition_point(|(_, end)| *end <= index))?;
        let (source, symbol, is_of_bars) = (Source::Events(batch), batch[start].symbol, batch[start].bar().is_some());
        Some(TickBatch { source, columns: &self.columns, symbol, is_of_bars, start: start.max(index), end })
    }
}

impl<'a> TickBatch<'a> {
    /// The bars, as those of `symbol`.
    pub fn of_bars(bars: &'a BarColumns, symbol: SymbolId) -> Self {
        Self { source: Source::Bars(bars), columns: &bars.ticks, symbol, is_of_bars: true, start: 0, end: bars.len() }
    }

    /// Its place in the batch.
    pub fn start(self) -> usize {
        self.start
    }

    pub fn len(self) -> usize {
        self.end - self.start
    }

    #[inline(always)]
    fn event(self, row: usize) -> Event {
        match self.source {
            Source::Events(events) => events[row],
            Source::Bars(bars) => Event { symbol: self.symbol, ..bars.event(row) },
        }
    }

    #[inline(always)]
    pub fn first(self) -> Option<Event> {
        if self.start < self.end { Some(self.event(self.start)) } else { None }
    }

    #[inline(always)]
    pub fn first_start(self) -> Option<Timestamp> {
        match self.source {
            Source::Events(events) => events[self.start..self.end].first().map(Event::start),
            Source::Bars(bars) => self.times().first().map(|end| *end - bars.length),
        }
    }

    #[inline(always)]
    pub fn last(self) -> Option<Event> {
        if self.start < self.end { Some(self.event(self.end - 1)) } else { None }
    }

    #[inline(always)]
    pub fn events(self) -> impl ExactSizeIterator<Item = Event> {
        (self.start..self.end).map(
            #[inline(always)]
            move |row| self.event(row),
        )
    }

    /// Its rows, in the form in which they are held.
    #[inline(always)]
    pub fn stored(self) -> Stored<'a> {
        let rows = self.start..self.end;
        match self.source {
            Source::Events(events) => Stored::Events(&events[rows]),
            Source::Bars(bars) => {
                Stored::Bars { length: bars.length, opens: &bars.opens[rows.clone()], volumes: &bars.volumes[rows] }
            }
        }
    }

    pub fn times(self) -> &'a [Timestamp] {
        &self.columns.times[self.start..self.end]
    }

    pub fn spots(self) -> &'a [Price] {
        &self.columns.spots[self.start..self.end]
    }

    /// Each event's worst price for a position that is long, or else short.
    #[inline(always)]
    pub fn worst_prices(self, is_long: bool) -> &'a [Price] {
        match (self.is_of_bars, is_long) {
            (true, true) => &self.columns.lows[self.start..self.end],
            (true, false) => &self.columns.highs[self.start..self.end],
            (false, _) => self.spots(),
        }
    }

    /// The difference of two is the sum of the spots after the first, as far as the second.
    pub fn sums(self) -> &'a [i64] {
        &self.columns.sums[self.start..self.end]
    }

    /// Whether any is a bar with a volume above zero. If the last tells none, the others are not looked at.
    #[inline(never)]
    pub fn has_volume(self) -> bool {
        let volume = |event: Event| event.bar()?.volume.known();
        self.last().and_then(volume).is_some() && self.events().filter_map(volume).any(|volume| volume.0 > 0)
    }

    pub fn take(self, most: usize) -> Self {
        Self { end: self.end.min(self.start + most), ..self }
    }

    pub fn skip(self, count: usize) -> Self {
        Self { start: self.end.min(self.start + count), ..self }
    }

    #[inline(always)]
    pub fn before(self, end: Timestamp) -> Self {
        match self.times() {
            [.., last] if *last < end => self,
            [first, ..] if *first >= end => self.take(0),
            times => self.take(count_before(times, end)),
        }
    }

    /// Fetches the events around those places: the last to be passed, two that are ticks, and the next to be passed.
    pub fn prefetch_events(self, places: impl Iterator<Item = usize>) {
        if let Stored::Events(events) = self.stored() {
            prefetch(self.times());
            places.for_each(|place| prefetch(&events[place.saturating_sub(1)..events.len().min(place + 3)]));
        }
    }

    /// Fetches the columns of bars some way ahead, from the row `fetched` on, and gives how far. Another core wrote
    /// them, and many requests at once would be dropped.
    #[inline(always)]
    pub fn prefetch_bars(self, fetched: usize) -> usize {
        const NEAR: usize = 96;
        const FAR: usize = 512;
        let (Source::Bars(bars), mut row) = (self.source, fetched.max(self.start)) else { return fetched };
        let TickColumns { times, spots, lows, highs, sums } = &bars.ticks;
        while row < self.start + NEAR {
            [lows, highs, &bars.opens].into_iter().for_each(|prices| prefetch_item(prices, row));
            prefetch_item(&bars.volumes, row);
            prefetch_item(times, row);
            // The next part's series are worked out from these before any of its ticks.
            prefetch_item(spots, row + FAR);
            prefetch_item(sums, row + FAR);
            row += 8;
        }
        row
    }

    /// Gives `take` each event's place and time, and the update of `spot` that it stands for.
    #[inline(always)]
    pub fn each_print(self, mut take: impl FnMut(usize, Timestamp, Print)) {
        let events = match self.stored() {
            Stored::Events(events) => events,
            Stored::Bars { length, opens, volumes } => {
                let (times, length) = (self.times(), Interval::of(length).length());
                let (highs, lows, closes) = (self.worst_prices(false), self.worst_prices(true), self.spots());
                for index in 0..times.len() {
                    let (open, high, low, close) = (opens[index], highs[index], lows[index], closes[index]);
                    let volume = Volume(volumes[index].into());
                    take(index, times[index], Print { open, high, low, close, volume, length });
                }
                return;
            }
        };
        for (index, (event, spot)) in events.iter().zip(self.spots()).enumerate() {
            match &event.kind {
                EventKind::Bar(bar) => take(index, event.time, Print::from(bar)),
                kind => {
                    let size = if let EventKind::Trade(trade) = kind { trade.volume() } else { Volume::NONE };
                    take(index, event.time, Print::at(*spot, size));
                }
            }
        }
    }
}

/// How many of the times, each later than the one before, lie before `end`. Evenly spaced ones need no search.
#[inline(never)]
pub fn count_before(times: &[Timestamp], end: Timestamp) -> usize {
    let [first, second, ..] = times else { return times.partition_point(|time| *time < end) };
    let guess = (end.0.saturating_sub(first.0 + 1) / (second.0 - first.0)) as usize;
    match times.get(guess..) {
        Some([earlier, later, ..]) if *earlier < end && end <= *later => guess + 1,
        _ => times.partition_point(|time| *time < end),
    }
}
