//! Refuses a tape whose bars cannot tell what the document asks of them.

use std::sync::Arc;

use crate::bytecode::{FeedKind, Moment, Program};
use crate::market::{Bar, Cycle, Duration, Interval, SymbolId, Timeframe, Timestamp};
use crate::series::Market;

/// Tests a symbol's bars, of which this one ends at `end`, against the Session that is open.
pub fn check(program: &Program, market: &Market, symbol: SymbolId, bar: &Bar, end: Timestamp) -> Result<(), String> {
    let (hours, document, length) = (&market.hours, &program.document, bar.interval.length());
    let refuse = |what: String| {
        let bars = bar.interval.adjective();
        Err(format!("the tape's {bars} bars of {} are too coarse for {what}", market.name(symbol)))
    };
    let Some(demands) = program.demands.get(&symbol) else { return Ok(()) };
    let is_traded = demands.is_traded;
    let lengths = demands.feeds.iter().map(|feed| match *feed {
        FeedKind::Bars(timeframe) => timeframe,
        FeedKind::OpeningRange(length) | FeedKind::Velocity(length) => Timeframe::Intraday(length),
    });
    for timeframe in lengths.chain(document.bars_interval.filter(|_| is_traded)) {
        if let Timeframe::Intraday(wanted) = timeframe
            && (bar.is_daily() || !wanted.is_multiple_of(length))
        {
            return refuse(format!("the timeframe {wanted}; use a multiple of their length, or a finer tape"));
        }
        let is_too_fine = match timeframe {
            Timeframe::Sessions(_) => bar.interval.is_long(),
            Timeframe::Calendar(Cycle::Weeks(_)) => bar.interval == Interval::Month,
            _ => false,
        };
        if is_too_fine {
            return refuse(format!("the timeframe {timeframe}; use {}, or a finer tape", Interval::name(length)));
        }
    }
    if let Some(word) = bar.interval.is_long().then(|| program.word_finer_than(bar.interval)).flatten() {
        return refuse(format!("`{word}`; use daily bars"));
    }

    if bar.is_daily() && demands.reads_pre_market {
        return refuse("the prices from before the open; use an intraday tape with extended hours".into());
    }
    if bar.is_daily() && demands.is_sampled {
        return refuse(
            "a percentile, which needs 30 samples of a minute within six Sessions; use `highest`, `lowest` or `zscore`, \
             or an intraday tape"
                .into(),
        );
    }
    if let Some((series, plain)) = demands.dated_series.filter(|_| bar.is_daily()) {
        return refuse(format!(
            "a trigger with both `{series}` and a word of the calendar, which there tells of the day after the bar; \
             write `{plain}`, as in `close(1d) < close(1d, 1) AND weekday tue` for a fall on Monday"
        ));
    }

    let is_inside_a_bar =
        |time: Timestamp| time > hours.open && time < hours.close && !(time - end).is_multiple_of(length);
    let clock = |time: Timestamp| market.calendar.zone().time_of_day(time);
    for feed in &demands.feeds {
        if let FeedKind::OpeningRange(range) = *feed
            && is_inside_a_bar(hours.open + range)
        {
            let end = clock(hours.open + range);
            return refuse(format!("an opening range that ends at {end}, inside a bar; use a finer tape"));
        }
    }
    let spans = || document.windows.iter().flat_map(|window| window.spans(hours.open, hours.close));
    if let Some(edge) = spans().flat_map(|span| [span.start, span.end]).find(|edge| is_traded && is_inside_a_bar(*edge))
    {
        return refuse(format!(
            "the activeWindow, whose edge at {} falls inside a bar; move it to a bar's edge, or use a finer tape",
            clock(edge)
        ));
    }
    for exit_at in &demands.times {
        if bar.is_daily() {
            return refuse(
                "a trigger on the time of day; count days with `days_held` or `weekday`, or use an intraday tape"
                    .into(),
            );
        }
        let exits = match exit_at {
            None => vec![],
            Some(Moment::At(at)) => vec![market.calendar.instant(hours, at.time, at.zone.as_ref())],
            Some(Moment::AfterOpen(after)) => vec![hours.open + *after],
            Some(Moment::BeforeEnd(left)) if document.windows.is_empty() => vec![hours.close - *left],
            Some(Moment::BeforeEnd(left)) => spans().map(|span| span.end.min(hours.close) - *left).collect(),
        };
        if let Some(time) = exits.into_iter().find(|time| is_inside_a_bar(*time)) {
            return refuse(format!(
                "an EXIT at {}, which falls inside a bar; move it to a bar's edge, or use a finer tape",
                clock(time)
            ));
        }
    }
    Ok(())
}

/// The length of each symbol's bars that this Session has tested.
#[derive(Default)]
pub struct Tested {
    lengths: Vec<Duration>,
    /// Whether any is not a day.
    has_others: bool,
    program: Option<Arc<Program>>,
}

impl Tested {
    /// Forgets them if an author has brought another program.
    pub fn follow(&mut self, program: &Arc<Program>) {
        if self.program.as_ref().is_none_or(|known| !Arc::ptr_eq(known, program)) {
            *self = Self { program: Some(program.clone()), ..Self::default() };
        }
    }

    /// What daily bars can tell is the same every day, unless the document has windows.
    pub fn open_session(&mut self, program: &Arc<Program>) {
        self.follow(program);
        if !program.document.windows.is_empty() {
            self.lengths.clear();
        } else if std::mem::take(&mut self.has_others) {
            self.lengths.iter_mut().filter(|length| **length != Duration::DAY).for_each(|it| *it = Duration::ZERO);
        }
    }

    #[inline]
    pub fn contains(&self, symbol: SymbolId, length: Duration) -> bool {
        self.lengths.get(symbol.index()) == Some(&length)
    }

    /// Gives whether it is new.
    pub fn insert(&mut self, symbol: SymbolId, length: Duration) -> bool {
        if self.lengths.len() <= symbol.index() {
            self.lengths.resize(symbol.index() + 1, Duration::ZERO);
        }
        self.has_others |= length != Duration::DAY;
        std::mem::replace(&mut self.lengths[symbol.index()], length) != length
    }
}
