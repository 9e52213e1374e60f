//! The `tape` pane: a symbol's latest bars, as moves from an anchor.

use super::fit::Block;
use super::head::{clock, moment};
use super::panes::days;
use crate::market::{Duration, Price, Quantity, SymbolId, Timeframe, Timestamp};
use crate::series::{MinuteBar, PastSession, Print, Ring, bar_end};
use crate::session::Situation;
use crate::wording::number::{price, push_rounded, rough, scale_of};

const DEFAULT_ROWS: u32 = 12;
const MAX_ROWS: u32 = 500;
const MINUTE: Duration = Duration::minutes(1);

#[derive(Clone, Copy)]
pub struct Row {
    /// The Session in which it starts; negative in the warm-up.
    pub day: i64,
    pub start: Timestamp,
    pub end: Timestamp,
    pub bar: Print,
}

pub fn block<'a>(now: &'a Situation, symbol: SymbolId, wanted: Timeframe, count: Option<u32>) -> Block<'a> {
    let (timeframe, rows) = rows(now, symbol, wanted, count);
    let title = move || format!("tape {timeframe} of {}", now.market.name(symbol));
    let instrument = &now.market[symbol];
    let anchor = days(instrument).0.map(|today| today.open).or(instrument.spot).filter(|anchor| *anchor > Price::ZERO);
    let Some(anchor) = anchor.filter(|_| !rows.is_empty()) else {
        return Block::line("tape", title() + ": no bars yet");
    };
    Block::new("tape", rows.len(), move |kept| title() + &table(now, &rows[rows.len() - kept..], timeframe, anchor))
}

/// Oldest first, in the timeframe nearest to the one wanted that the tape can give.
pub fn rows(now: &Situation, symbol: SymbolId, wanted: Timeframe, count: Option<u32>) -> (Timeframe, Vec<Row>) {
    let Some(recent) = now.history.recent.get(symbol.index()) else { return (wanted, Vec::new()) };
    let timeframe = match wanted {
        Timeframe::Sessions(_) | Timeframe::Calendar(_) => wanted,
        _ if recent.grain >= Duration::DAY => Timeframe::Sessions(1),
        _ if recent.grain == Duration::ZERO => wanted,
        Timeframe::Intraday(length) => {
            Timeframe::Intraday(Duration((length.0 + recent.grain.0 - 1) / recent.grain.0 * recent.grain.0))
        }
        Timeframe::Tick => Timeframe::Intraday(recent.grain),
    };
    let count = count.unwrap_or(DEFAULT_ROWS).min(MAX_ROWS) as usize;
    let mut rows = match timeframe {
        Timeframe::Sessions(length) => of_days(now, symbol, length, count),
        Timeframe::Intraday(length) if length.is_multiple_of(MINUTE) || recent.grain >= MINUTE => {
            let minutes = now.history.sessions.iter().rev().flat_map(|session| {
                let print = |minute: &MinuteBar| Print { length: minute.bar.length.max(MINUTE), ..minute.bar };
                session.minutes_of(symbol).map(move |minute| (session, minute.end, print(minute)))
            });
            // The oldest row may lack its beginning, and is one more than is shown.
            let latest = Vec::from_iter(minutes.take((count + 1) * (length.0 / MINUTE.0 + 1) as usize));
            gather(now, latest.into_iter().rev(), timeframe)
        }
        Timeframe::Intraday(length) if length.is_multiple_of(Duration::seconds(1)) => {
            of_ring(now, &recent.seconds, timeframe)
        }
        _ => of_ring(now, &recent.prints, timeframe),
    };
    rows.drain(..rows.len().saturating_sub(count));
    (timeframe, rows)
}

fn of_days(now: &Situation, symbol: SymbolId, length: u32, count: usize) -> Vec<Row> {
    let (mut rows, mut group) = (Vec::<Row>::new(), None);
    let bars = now.history.sessions.iter().rev().filter_map(|session| {
        let closed = || session.days.iter().find(|(its, _)| *its == symbol).map(|(_, day)| *day);
        Some((session, if session.number == now.market.session { days(&now.market[symbol]).0 } else { closed() }?))
    });
    for (session, bar) in Vec::from_iter(bars.take((count + 1) * length as usize)).into_iter().rev() {
        let is_open = session.number / length == now.market.session / length;
        let end = if is_open { Timestamp::NEVER } else { session.hours.close };
        let goes_on = group.replace(session.number / length) == group;
        match rows.last_mut().filter(|_| goes_on) {
            Some(row) => row.bar.extend(&bar),
            None => rows.push(Row { day: day_of(now, session), start: session.hours.open, end, bar }),
        }
    }
    rows
}

fn of_ring(now: &Situation, ring: &Ring, timeframe: Timeframe) -> Vec<Row> {
    let prints = ring.items.iter().filter_map(|&(time, print)| {
        let has_opened = |session: &&PastSession| session.hours.open + Duration(print.is_bar().into()) <= time;
        Some((now.history.sessions.iter().rfind(has_opened)?, time, print))
    });
    let mut rows = gather(now, prints, timeframe);
    // The oldest may have lost its beginning.
    rows.drain(..usize::from(ring.has_forgotten && rows.len() > 1));
    rows
}

fn gather<'a>(
    now: &Situation,
    prints: impl Iterator<Item = (&'a PastSession, Timestamp, Print)>,
    timeframe: Timeframe,
) -> Vec<Row> {
    let mut rows: Vec<Row> = Vec::new();
    for (session, time, bar) in prints {
        let (hours, day) = (&session.hours, day_of(now, session));
        let Timeframe::Intraday(length) = timeframe else {
            rows.push(Row { day, start: time, end: time, bar });
            continue;
        };
        let end = bar_end(timeframe, hours, session.number, time, bar.length);
        match rows.last_mut().filter(|row| row.end == end) {
            Some(row) => row.bar.extend(&bar),
            None => {
                let start = hours.open + Duration(((end - hours.open).0 - 1) / length.0 * length.0);
                rows.push(Row { day, start, end, bar });
            }
        }
    }
    rows
}

fn day_of(now: &Situation, session: &PastSession) -> i64 {
    i64::from(now.day) + i64::from(session.number) - i64::from(now.market.session)
}

/// A time is written only where a row does not follow straight on from the one before. The same goes
/// for the open, as long as every other bar opens where the last one closed.
fn table(now: &Situation, rows: &[Row], timeframe: Timeframe, anchor: Price) -> String {
    let points = |length: Price| length.to_f64() / anchor.to_f64() * 1e4;
    let largest = |of: &dyn Fn(&Print) -> f64| rows.iter().map(|row| of(&row.bar)).fold(0.0, f64::max);
    let (places, step) = match largest(&|bar| points(bar.high - bar.low)) {
        5.0.. => (0, 1.0),
        0.5.. => (1, 0.1),
        _ => (2, 0.01),
    };
    let push_move = |text: &mut String, before: &str, price: Price| {
        text.push_str(before);
        push_rounded(text, points(price - anchor), places);
    };
    let befores = || [None].into_iter().chain(rows.iter().copied().map(Some));
    let starts: Vec<_> =
        rows.iter().zip(befores()).map(|(row, before)| start_of(now, row, before, timeframe)).collect();
    let gaps = |pair: &[Row]| points(pair[1].bar.open - pair[0].bar.close).abs() > step;
    let has_gaps = rows.windows(2).zip(&starts[1..]).any(|(pair, start)| start.is_none() && gaps(pair));
    let (columns, skipped) = match timeframe {
        Timeframe::Tick => ("spot", 3),
        Timeframe::Intraday(_) if !has_gaps => ("high low close", 1),
        _ => ("open high low close", 0),
    };
    let volume = largest(&|bar| bar.volume.known().map_or(0.0, Quantity::to_f64));
    let (scale, unit) = scale_of(volume / 10.0);
    let mut text = format!(" in bp from {}: {columns}", price(anchor));
    text.extend((volume > 0.0).then(|| if unit.is_empty() { " volume".into() } else { format!(" volume({unit})") }));
    for (Row { bar, .. }, start) in rows.iter().zip(&starts) {
        if let Some(start) = start {
            text.extend(["\nfrom ", start]);
            if skipped == 1 {
                push_move(&mut text, " open ", bar.open);
            }
        }
        for (before, price) in
            ["\n", " ", " ", " "].into_iter().zip(&[bar.open, bar.high, bar.low, bar.close][skipped..])
        {
            push_move(&mut text, before, *price);
        }
        if volume > 0.0 {
            text.push(' ');
            match bar.volume.known().map(|traded| traded.to_f64() / scale) {
                Some(traded) if traded < 1.0 || volume < 10.0 => text += &rough(traded),
                Some(traded) => push_rounded(&mut text, traded, 0),
                None => text.push('?'),
            }
        }
    }
    text + if rows.last().is_some_and(|row| row.end > now.time) { " forming" } else { "" }
}

fn start_of(now: &Situation, row: &Row, before: Option<Row>, timeframe: Timeframe) -> Option<String> {
    let follows = before.is_some_and(|before| match timeframe {
        Timeframe::Sessions(length) => row.day - before.day <= length.into(),
        Timeframe::Intraday(_) | Timeframe::Calendar(_) => before.end == row.start,
        Timeframe::Tick => before.day == row.day && before.start.0 / MINUTE.0 == row.start.0 / MINUTE.0,
    });
    (!follows).then(|| match timeframe {
        Timeframe::Sessions(_) => format!("d{}", row.day),
        _ => moment(now, row.day, &clock(now, row.start)),
    })
}
