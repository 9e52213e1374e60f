//! The rule that matters most: whatever a vendor's habits, no close is known before its true end.

use std::cell::{Cell, RefCell};

use jiff::civil::{Date, date};
use jiff::{SignedDuration, ToSpan};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{RngSeed, TestRunner};

use super::*;

const DAY: i64 = 24 * 60;

/// Its stamp, and the true end of its trading.
type Bar = (Timestamp, Timestamp);

#[derive(Clone, Debug)]
struct Habits {
    /// In minutes.
    length: i64,
    is_coin: bool,
    has_extended_hours: bool,
    /// Bars follow the clock, and not the open.
    is_on_the_clock: bool,
    /// The bar that holds the open is stamped there, and is short.
    has_short_first: bool,
    is_stamped_at_end: bool,
    zone: &'static str,
    names_zone: bool,
    /// Of every hundred bars.
    missing: u8,
    late: u8,
    first_day: Date,
    /// A draw for each bar.
    dice: Vec<(u8, u8)>,
    form: usize,
}

fn habits() -> impl Strategy<Value = Habits> {
    let length = select(&[1, 5, 15, 30, 60, 60, 120, 240, DAY, DAY, 3 * DAY, 7 * DAY][..]);
    let zone = select(&["America/New_York", "UTC", "America/Chicago", "Europe/Berlin", "Asia/Tokyo"][..]);
    // Among these weeks are both changes of the clocks and a half day.
    let first_day = select(vec![date(2024, 3, 4), date(2024, 6, 3), date(2024, 10, 28), date(2024, 11, 25)]);
    let dice = prop::collection::vec((0..100u8, 0..100u8), 251);
    let rates = (select(&[0, 10, 30][..]), select(&[0, 0, 5][..]));
    (length, any::<[bool; 5]>(), 0..4u8, zone, rates, first_day, dice, 0..5usize).prop_map(
        |(
            length,
            [is_coin, has_extended_hours, is_on_the_clock, has_short_first, is_stamped_at_end],
            naming,
            zone,
            (missing, late),
            first_day,
            dice,
            form,
        )| Habits {
            length,
            is_coin,
            has_extended_hours,
            is_on_the_clock,
            has_short_first,
            is_stamped_at_end,
            zone,
            names_zone: naming > 0,
            missing,
            late,
            first_day,
            dice,
            form,
        },
    )
}

impl Habits {
    fn at(day: Date, minutes: i64, zone: &str) -> Timestamp {
        (day.at(0, 0, 0, 0) + minutes.minutes()).in_tz(zone).unwrap().timestamp()
    }

    fn bars(&self) -> Vec<Bar> {
        let is_open = |day: &Date| {
            day.weekday().to_monday_zero_offset() < 5 && ![date(2024, 3, 29), date(2024, 11, 28)].contains(day)
        };
        let close = |day| if day == date(2024, 11, 29) { 780 } else { 960 };
        let new_york = |day, minutes| Self::at(day, minutes, "America/New_York");
        let stamped = |start, end| (if self.is_stamped_at_end { end } else { start }, end);
        if self.is_coin {
            let (first, length) = (Self::at(self.first_day, 0, self.zone), SignedDuration::from_mins(self.length));
            return (0..if self.length < DAY { 400 } else { 12 })
                .map(|bar| stamped(first + length * bar, first + length * (bar + 1)))
                .collect();
        }
        if self.length >= DAY {
            let days = if self.length == DAY { 1 } else { 7 };
            let last = |first: Date| (first + (days - 1).days()).series(-1.day()).find(is_open).unwrap();
            let firsts = self.first_day.series(days.days()).filter(is_open).take(12);
            return firsts.map(|day| (Self::at(day, 0, self.zone), new_york(last(day), close(last(day))))).collect();
        }
        let of_day = |day: Date| {
            let (first, last) = if self.has_extended_hours { (240, 1200) } else { (570, close(day)) };
            let origin = if self.is_on_the_clock { 0 } else { 570 % self.length };
            let starts = (origin..last).step_by(self.length as usize).filter(move |start| start + self.length > first);
            starts.map(move |start| {
                let from = if self.has_short_first { start.max(first) } else { start };
                stamped(new_york(day, from), new_york(day, (start + self.length).min(last)))
            })
        };
        self.first_day
            .series(1.day())
            .filter(is_open)
            .take(if self.length < 15 { 2 } else { 8 })
            .flat_map(of_day)
            .collect()
    }

    /// The file, in which each bar's price is its place from 1.
    fn csv(&self, bars: &[Bar]) -> String {
        let row = |(place, ((stamp, end), (absence, lateness))): (usize, (&Bar, &(u8, u8)))| {
            let is_late = *lateness < self.late && self.length < DAY && !self.is_stamped_at_end;
            let delay = SignedDuration::from_mins(if is_late {
                i64::from(*absence) % stamp.duration_until(*end).as_mins()
            } else {
                0
            });
            let time = (*stamp + delay).in_tz(self.zone).unwrap();
            // Long bars that are stamped at their end in Chicago can have the very stamps of a sound file from New York.
            let passes_for_new_york = self.zone == "America/Chicago" && self.is_stamped_at_end && self.length >= 60;
            let time = match (self.names_zone || self.is_coin || self.length >= DAY || passes_for_new_york, self.form) {
                (false, _) => time.strftime("%F %T").to_string(),
                // Parquet keeps the instant alone.
                (true, 4) => time.timestamp().to_string(),
                (true, _) => time.strftime("%FT%T%:z").to_string(),
            };
            let price = place + 1;
            (*absence >= self.missing).then(|| format!("{time},{price},{price},{price},{price}\n"))
        };
        let rows = bars.iter().zip(self.dice.iter().cycle()).enumerate().filter_map(row);
        format!("time,open,high,low,close\n{}", rows.collect::<String>())
    }
}

#[test]
fn no_close_is_known_before_its_true_end() {
    let cases = if std::env::var_os("KESTREL_THOROUGH").is_some() { 1500 } else { 250 };
    let config = ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(13),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..Default::default()
    };
    let (read, early) = (Cell::new(0), RefCell::new(Vec::new()));
    let outcome = TestRunner::new(config).run(&habits(), |habits| {
        let bars = habits.bars();
        let csv = habits.csv(&bars);
        let content = if habits.form == 0 { csv.clone().into_bytes() } else { forms(&csv)[habits.form].clone() };
        let outcome =
            Visit::new().file("X", content).run(if habits.is_coin { "eval spot X --crypto" } else { "eval spot X" });
        prop_assert!(outcome.status == 0 || outcome.status == 3, "{}", outcome.stderr);
        read.set(read.get() + u32::from(outcome.status == 0));
        for (time, price) in outcome.stdout.lines().skip(1).filter_map(|line| line.split_once(',')) {
            let end = bars[price.parse::<usize>().unwrap() - 1].1;
            let habits = Habits { dice: Vec::new(), ..habits.clone() };
            if time.parse::<Timestamp>().unwrap() < end {
                early.borrow_mut().push(format!("bar {price} ends at {end}, and is known at {time}: {habits:?}"));
                break;
            }
        }
        Ok(())
    });
    assert!(outcome.is_ok() && early.borrow().is_empty(), "{outcome:?}\n{}", early.borrow().join("\n"));
    assert!(2 * read.get() > cases, "only {} of {cases} files were read", read.get());
}
