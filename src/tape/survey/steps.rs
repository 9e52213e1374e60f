//! Works out the length of bars from the steps between their stamps. In doubt it takes the longer, or refuses,
//! since a bar that is taken for a shorter one has its close known early.

use std::collections::BTreeMap;

use indexmap::IndexMap;

use crate::market::{Calendar, Date, Duration, Interval, SymbolId, Timestamp, Zone};

/// How many bars are looked at, and how many of them must be of one symbol.
const SAMPLE: (usize, usize) = (1000, 100);
const MAX_STAMPS: usize = 1_000_000;
const MINUTE: Duration = Duration::minutes(1);
const HOUR: Duration = Duration::minutes(60);
/// A day can be short, when clocks change.
const SHORTEST_DAY: Duration = Duration::minutes(20 * 60);
const GIVE_IT: &str = "give their length with --bar, such as 1m or 4h";

/// The stamps of a file's first bars that state no length.
pub struct Steps {
    calendar: Calendar,
    /// By symbol, and by whether they have a time of day.
    stamps: IndexMap<(SymbolId, bool), Vec<Timestamp>>,
    count: usize,
    most_of_one: usize,
}

impl Steps {
    pub fn new(calendar: Calendar) -> Self {
        Self { calendar, stamps: IndexMap::new(), count: 0, most_of_one: 0 }
    }

    pub fn see(&mut self, symbol: SymbolId, stamp: Timestamp, is_timed: bool) {
        let stamps = match self.stamps.last_mut() {
            Some((last, stamps)) if *last == (symbol, is_timed) => stamps,
            _ => self.stamps.entry((symbol, is_timed)).or_default(),
        };
        if stamps.last() != Some(&stamp) {
            stamps.push(stamp);
        }
        (self.count, self.most_of_one) = (self.count + 1, self.most_of_one.max(stamps.len()));
    }

    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    pub fn is_complete(&self) -> bool {
        (self.count >= SAMPLE.0 && self.most_of_one >= SAMPLE.1) || self.count >= MAX_STAMPS
    }

    /// Whether they are one symbol's dates, so close together that no later row could make them other than days.
    pub fn are_plainly_days(&self) -> bool {
        let mut all = self.stamps.iter();
        let (Some(((_, false), dates)), None) = (all.next(), all.next()) else { return false };
        let is_next_day = |[a, b]: &&[Timestamp; 2]| *b - *a <= Duration::DAY + HOUR && a < b;
        dates.len() >= SAMPLE.1 && 2 * dates.array_windows().filter(is_next_day).count() > dates.len()
    }

    pub fn has_times(&self) -> bool {
        self.of(true).next().is_some()
    }

    /// The least that can show a length. A first step of over a minute may be that of a short bar.
    pub fn has_first_sign(&self) -> bool {
        let shows = |stamps: &[Timestamp]| stamps.len() > 2 || matches!(stamps, [a, b] if *b - *a <= MINUTE);
        !self.has_times() || self.of(true).any(shows)
    }

    fn of(&self, is_timed: bool) -> impl Iterator<Item = &[Timestamp]> + Clone {
        self.stamps.iter().filter(move |((_, timed), _)| *timed == is_timed).map(|(_, stamps)| &stamps[..])
    }

    /// The length of the bars that have a time of day, if it can be told. The stamps must bear out one that is `given`.
    pub fn length(&mut self, given: Option<Duration>, is_stamped_at_end: bool) -> Result<Option<Duration>, String> {
        for stamps in self.stamps.values_mut() {
            stamps.sort_unstable();
            stamps.dedup();
        }
        if given.is_none()
            && let Some(interval) = self.long_interval()
        {
            return Ok(Some(interval.length()));
        }
        if given.is_none_or(|given| given < Duration::DAY) {
            self.check_daily(false)?;
        }
        let zone = self.calendar.zone();
        let all = self.of(true).flat_map(<[_]>::array_windows);
        let is_in_a_day = |[a, b]: &&[Timestamp; 2]| match !self.calendar.is_exchange() {
            true => *b - *a < SHORTEST_DAY,
            false => *b - *a < SHORTEST_DAY && zone.date(*a) == zone.date(*b),
        };
        let in_a_day: Vec<_> = all.clone().filter(is_in_a_day).collect();
        let is_intraday = !in_a_day.is_empty() && 4 * in_a_day.len() >= all.clone().count();
        // The first bar of a day may be cut short, so that the rest start on the hour.
        let may_be_short = |[a, b]: &[Timestamp; 2]| {
            !is_stamped_at_end
                && a.0 % HOUR.0 != 0
                && b.0 % HOUR.0 == 0
                && zone.time_of_day(*a) == self.calendar.regular_hours().0
        };
        let (first, later): (Vec<_>, Vec<_>) = in_a_day.into_iter().partition(|step| may_be_short(step));
        let [first, later] =
            [first, later].map(|steps: Vec<&[Timestamp; 2]>| Vec::from_iter(steps.into_iter().map(|[a, b]| *b - *a)));
        match (given, is_intraday) {
            (Some(given), true) => match self.usual(&later, is_stamped_at_end) {
                Ok(usual) if usual < given => Err(format!(
                    "its bars are mostly {usual} apart, so they cannot last the {} of --bar; leave that flag out",
                    Interval::name(given)
                )),
                _ => Ok(Some(given)),
            },
            (Some(given), false) => Ok(Some(given)),
            (None, true) if !later.is_empty() => self.usual(&later, is_stamped_at_end).map(Some),
            (None, true) if first.iter().all(|step| *step < HOUR) => self.usual(&first, is_stamped_at_end).map(Some),
            (None, true) => Err(format!("the first of each day's two bars may be shorter than the second; {GIVE_IT}")),
            (None, false) if all.clone().next().is_none() => Ok(None),
            (None, false) => self.check_daily(true).map(|()| Some(Duration::DAY)),
        }
    }

    fn usual(&self, steps: &[Duration], is_stamped_at_end: bool) -> Result<Duration, String> {
        let mut counts: BTreeMap<Duration, usize> = BTreeMap::new();
        steps.iter().for_each(|step| *counts.entry(*step).or_default() += 1);
        let is_round = |step| Duration::DAY.is_multiple_of(step) || self.calendar.session_length().is_multiple_of(step);
        let is_sure = |step, count| is_round(step) || (count > 1 && 5 * count >= 4 * steps.len()) || is_stamped_at_end;
        let usual = counts
            .iter()
            .filter(|(step, count)| is_sure(**step, **count))
            .max_by_key(|(step, count)| (**count, **step));
        let usual = usual.map(|(step, _)| *step);
        let multiples = |of| steps.iter().filter(|step| step.is_multiple_of(of)).count();
        // Bars are often missing, so the smallest step may be rare.
        let smallest = counts.keys().next().copied().filter(|step| *step <= MINUTE && multiples(*step) == steps.len());
        match (smallest, usual) {
            (Some(_), Some(usual)) if self.are_a_few_late(usual) => Ok(usual),
            (Some(smallest), _) => Ok(smallest),
            (None, Some(usual)) if 3 * multiples(usual) >= steps.len() || is_stamped_at_end => Ok(usual),
            _ => Err(format!("the steps between its bars show no usual length; {GIVE_IT}")),
        }
    }

    /// Whether most stamps are on a grid of this length, and the rest stand in for one that would be.
    fn are_a_few_late(&self, length: Duration) -> bool {
        let stamps = self.of(true).flatten();
        let mut phases: BTreeMap<i64, usize> = BTreeMap::new();
        stamps.clone().for_each(|stamp| *phases.entry(stamp.0.rem_euclid(length.0)).or_default() += 1);
        let Some((phase, on_grid)) = phases.into_iter().max_by_key(|(_, count)| *count) else { return false };
        let slot = |stamp: &Timestamp| (stamp.0 - phase).div_euclid(length.0);
        let count = stamps.count();
        (length >= Duration::minutes(5) || count >= 20)
            && 4 * on_grid >= 3 * count
            && self.of(true).flat_map(<[_]>::array_windows).all(|[a, b]| slot(a) != slot(b))
    }

    /// The dates of neighbouring bars. A symbol's last row shows nothing, since vendors add today's to any file.
    fn dates(&self, is_timed: bool) -> impl Iterator<Item = [Day; 2]> {
        let telling = self.of(is_timed).map(|stamps| &stamps[..stamps.len() - usize::from(stamps.len() > 2)]);
        telling.flat_map(<[_]>::array_windows).map(|[a, b]| [Day::of(*a), Day::of(*b)])
    }

    /// Weeks or months, if three steps in four are one and the stamps are at their edges. Other weeks or months than the
    /// calendar's would have their closes known early.
    fn long_interval(&self) -> Option<Interval> {
        let steps = Vec::from_iter(self.dates(false).chain(self.dates(true)));
        let most = |is_one: &dyn Fn(&[Day; 2]) -> bool| {
            steps.len() > 1 && 4 * steps.iter().filter(|step| is_one(step)).count() >= 3 * steps.len()
        };
        let first_weekday = if self.calendar.never_closes() { 7 } else { 5 };
        let is_at_a_weeks_edge = |day: &Day| !(2..first_weekday).contains(&(day.since_monday() + 1));
        let is_at_a_months_edge = |day: &Day| !(5..day.date().days_in_month() - 3).contains(&day.date().day());
        if most(&|step| (6..=8).contains(&days(step)) && step.iter().any(is_at_a_weeks_edge)) {
            return Some(Interval::Week);
        }
        most(&|step| (26..=35).contains(&days(step)) && step.iter().all(is_at_a_months_edge)).then_some(Interval::Month)
    }

    /// Refuses other bars of more than a day.
    fn check_daily(&self, is_timed: bool) -> Result<(), String> {
        let steps = Vec::from_iter(self.dates(is_timed));
        let is_one_day = |step: &&[Day; 2]| {
            days(step) <= 1 || self.calendar.days_after(step[0].date()).nth(1) > Some(step[1].date())
        };
        let shares_a_week = |step: &[Day; 2]| days(step) + step[0].since_monday() < 7;
        let is_weekly = steps.iter().any(|step| days(step) >= 5 && !is_one_day(&step))
            && steps.iter().all(|step| !shares_a_week(step) || days(step) >= 5);
        // The calendar is asked only if the days that simply follow each other are too few.
        let is_sparse = 3 * steps.iter().filter(|step| days(step) <= 1).count() < steps.len()
            && 3 * steps.iter().filter(is_one_day).count() < steps.len()
            && (steps.len() > 1 || self.calendar.never_closes());
        if !is_weekly && !is_sparse {
            return Ok(());
        }
        let mut lengths: Vec<_> = steps.iter().map(days).collect();
        lengths.sort_unstable();
        let usual = lengths[lengths.len() / 2];
        let is_even =
            4 * lengths.iter().filter(|days| days.abs_diff(usual) <= usual as u64 / 5).count() >= 3 * lengths.len();
        let mend = if is_even && (is_weekly || lengths.len() > 2) {
            ""
        } else {
            ", or if these are such with gaps between them, pass --bar 1d"
        };
        Err(format!(
            "its bars are mostly {usual} days apart, and bars longer than a day must be calendar weeks or months; \
             pass --bar 1w or --bar 1mo if they are, or export daily bars{mend}"
        ))
    }
}

/// A date in UTC, counted from 1970.
#[derive(Clone, Copy)]
struct Day(i64);

impl Day {
    fn of(stamp: Timestamp) -> Self {
        Self(stamp.0.div_euclid(Duration::DAY.0))
    }

    fn since_monday(self) -> i64 {
        (self.0 + 3).rem_euclid(7)
    }

    fn date(self) -> Date {
        Zone::UTC.date(Timestamp(self.0 * Duration::DAY.0))
    }
}

fn days([a, b]: &[Day; 2]) -> i64 {
    b.0 - a.0
}
