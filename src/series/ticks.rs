//! Runs of ticks that are all alike, so that a loop over them asks nothing about each one's kind.

use super::Print;
use crate::market::{Event, EventKind, Price, Timestamp, Volume, prefetch, same_time};

/// Where the runs of like ticks lie in a batch, with what most loops read. It holds for every run of the batch.
#[derive(Default)]
pub struct BatchIndex {
    times: Vec<Timestamp>,
    /// The `spot` that each event of a batch stands for.
    spots: Vec<Price>,
    /// Of bars alone.
    lows: Vec<Price>,
    highs: Vec<Price>,
    /// The sum of the spots up to each, which may wrap.
    sums: Vec<i64>,
    /// The start and the end of each run.
    runs: Vec<(usize, usize)>,
}

/// Events that are each a whole tick, and all of one symbol: its bars of one length and grid, its trades, or its
/// two-sided quotes.
#[derive(Clone, Copy)]
pub struct TickBatch<'a> {
    batch: &'a [Event],
    batch_index: &'a BatchIndex,
    start: usize,
    end: usize,
}

impl BatchIndex {
    /// Fewer ticks than this are quicker one by one.
    const SHORTEST: usize = 12;

    /// The last event may have company to come, and is in no run.
    pub fn build(&mut self, batch: &[Event]) {
        self.times.resize(batch.len(), Timestamp::EARLIEST);
        self.spots.resize(batch.len(), Price::ZERO);
        self.sums.resize(batch.len(), 0);
        self.runs.clear();
        let (mut start, mut ranges) = (0, [&mut self.lows, &mut self.highs].map(std::mem::take));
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
                        let gap = bar.start.0 - std::mem::replace(&mut end, event.time.0);
                        let fits = end - bar.start.0 == length && (gap == 0 || gap.checked_rem(length) == Some(0));
                        (fits && bar.interval == interval && !bar.is_daily()).then_some(bar.close)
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
        [self.lows, self.highs] = ranges;
    }

    /// Gives how many events from `start` on have a `spot_of`, and their ticks to themselves.
    #[inline(always)]
    fn take_alike(&mut self, batch: &[Event], start: usize, mut spot_of: impl FnMut(&Event) -> Option<Price>) -> usize {
        let (symbol, mut total) = (batch[start].symbol, 0i64);
        let fields = self.times[start..].iter_mut().zip(&mut self.spots[start..]).zip(&mut self.sums[start..]);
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
        Some(TickBatch { batch, batch_index: self, start: start.max(index), end })
    }
}

impl<'a> TickBatch<'a> {
    /// Its place in the batch.
    pub fn start(self) -> usize {
        self.start
    }

    pub fn len(self) -> usize {
        self.end - self.start
    }

    pub fn events(self) -> &'a [Event] {
        &self.batch[self.start..self.end]
    }

    pub fn times(self) -> &'a [Timestamp] {
        &self.batch_index.times[self.start..self.end]
    }

    pub fn spots(self) -> &'a [Price] {
        &self.batch_index.spots[self.start..self.end]
    }

    /// Each event's worst price for a position that is long, or else short.
    pub fn worst_prices(self, is_long: bool) -> &'a [Price] {
        match self.events().first().map(|event| &event.kind) {
            Some(EventKind::Bar(_)) if is_long => &self.batch_index.lows[self.start..self.end],
            Some(EventKind::Bar(_)) => &self.batch_index.highs[self.start..self.end],
            _ => self.spots(),
        }
    }

    /// The difference of two is the sum of the spots after the first, as far as the second.
    pub fn sums(self) -> &'a [i64] {
        &self.batch_index.sums[self.start..self.end]
    }

    pub fn take(self, most: usize) -> Self {
        Self { end: self.end.min(self.start + most), ..self }
    }

    pub fn skip(self, count: usize) -> Self {
        Self { start: self.end.min(self.start + count), ..self }
    }

    #[inline]
    pub fn before(self, end: Timestamp) -> Self {
        match self.times() {
            [.., last] if *last < end => self,
            [first, ..] if *first >= end => self.take(0),
            times => {
                // Bars are mostly evenly spaced, and then need no search.
                let guess = if let [first, second, ..] = times {
                    (end.0.saturating_sub(first.0 + 1) / (second.0 - first.0)) as usize
                } else {
                    0
                };
                match times.get(guess..) {
                    Some([earlier, later, ..]) if *earlier < end && end <= *later => self.take(guess + 1),
                    _ => self.take(times.partition_point(|time| *time < end)),
                }
            }
        }
    }

    /// Fetches the times, and the events around those places: the last to be passed, two that are ticks, and the next
    /// to be passed.
    pub fn prefetch(self, places: impl Iterator<Item = usize>) {
        prefetch(self.times());
        places.for_each(|place| prefetch(self.skip(place.saturating_sub(1)).take(4).events()));
    }

    /// Gives `take` each event's place and time, and the update of `spot` that it stands for.
    #[inline(always)]
    pub fn each_print(self, mut take: impl FnMut(usize, Timestamp, Print)) {
        for (index, (event, spot)) in self.events().iter().zip(self.spots()).enumerate() {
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
