//! Puts a stream in time order in bounded memory: long ones are sorted in runs, which wait in a temporary file.

use std::fs::File;
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::rc::Rc;
use std::vec;

use super::TapeError;
use super::merge::merged;
use super::stream::{BATCH_EVENTS, Pending, Place, Rows, Stream};
use crate::market::{
    Bar, Duration, Event, EventKind, Interval, Price, Quantity, Quote, SymbolId, Timestamp, Trade, Volume,
};

pub const RUN_EVENTS: usize = 100_000;
/// How many events are read back from a run at once.
const REFILL_EVENTS: u64 = 256;

type Row = (Event, Place);
/// A row as it waits on disk. The word for its kind holds the interval of a bar, negated.
type Words = [i64; 12];
const ROW_BYTES: u64 = size_of::<Words>() as u64;

/// Events of one time keep their order, or if `newest_first`, take the opposite one.
pub fn sorted(stream: &mut dyn Stream, newest_first: bool, run_events: usize) -> Result<Box<dyn Stream>, TapeError> {
    let (mut rows, mut run, mut runs) = (Rows::default(), Vec::new(), Vec::new());
    let mut file = None;
    loop {
        let more = stream.refill(&mut rows)?;
        if more {
            run.extend(rows.iter().map(|(event, place)| (*event, place)));
            if run.len() < run_events {
                continue;
            }
        }
        if newest_first {
            run.reverse();
        }
        run.sort_by_key(|(event, _)| event.time);
        if !more {
            break;
        }
        runs.push(spill(&run, &mut file).map_err(no_room)?);
        run.clear();
    }
    runs.push(Pending::new(Timestamp::EARLIEST, || Ok(Box::new(run.into_iter()))));
    if newest_first {
        runs.reverse();
    }
    Ok(merged(runs, false))
}

impl Stream for vec::IntoIter<Row> {
    fn append(&mut self, rows: &mut Rows) -> Result<bool, TapeError> {
        Ok(self.take(BATCH_EVENTS).map(|(event, place)| rows.push(event, place)).count() > 0)
    }
}

fn spill(run: &[Row], file: &mut Option<Rc<File>>) -> io::Result<Pending> {
    let file = match file {
        Some(file) => file.clone(),
        None => file.insert(Rc::new(tempfile::tempfile()?)).clone(),
    };
    let start = (&*file).stream_position()?;
    let mut writer = BufWriter::with_capacity(1 << 16, &*file);
    for row in run {
        writer.write_all(encode(row).map(i64::to_le_bytes).as_flattened())?;
    }
    writer.into_inner()?;
    let unread = start..start + run.len() as u64 * ROW_BYTES;
    Ok(Pending::new(run[0].0.time, || Ok(Box::new(SpilledRun { file, unread }))))
}

struct SpilledRun {
    file: Rc<File>,
    unread: Range<u64>,
}

impl Stream for SpilledRun {
    fn append(&mut self, rows: &mut Rows) -> Result<bool, TapeError> {
        let mut bytes = vec![0; (self.unread.end - self.unread.start).min(REFILL_EVENTS * ROW_BYTES) as usize];
        let mut file = &*self.file;
        file.seek(SeekFrom::Start(self.unread.start)).and_then(|_| file.read_exact(&mut bytes)).map_err(no_room)?;
        self.unread.start += bytes.len() as u64;
        for words in bytes.as_chunks().0.as_chunks().0 {
            let (event, place) = decode(words.map(i64::from_le_bytes));
            rows.push(event, place);
        }
        Ok(!bytes.is_empty())
    }
}

fn no_room(error: io::Error) -> TapeError {
    TapeError::new(format!("cannot sort in a temporary file: {error}; set TMPDIR to a folder with room"))
}

fn encode((event, place): &Row) -> Words {
    let halves = |size: Quantity| ((size.0 >> 64) as i64, size.0 as i64);
    let (tag, [a, b, c, d, e], size) = match event.kind {
        EventKind::Bar(bar) => (
            -bar.interval.length().0,
            [bar.start.0, bar.open.0, bar.high.0, bar.low.0, bar.close.0],
            Quantity(bar.volume.0),
        ),
        EventKind::Quote(quote) => {
            let (high, low) = halves(quote.bid_size);
            (2, [quote.bid.0, quote.ask.0, high, low, 0], quote.ask_size)
        }
        EventKind::Trade(trade) => (3, [trade.price.0, 0, 0, 0, 0], trade.size),
        EventKind::Regime(tag) => (4, [tag.0.into(), 0, 0, 0, 0], Quantity::ZERO),
        EventKind::Action(_) => unreachable!("actions join the stream after it is sorted"),
        EventKind::Input(value) => (6, [value.is_some().into(), 0, 0, 0, 0], Quantity(value.unwrap_or_default().0)),
        EventKind::Clock => (5, [0; 5], Quantity::ZERO),
    };
    let (high, low) = halves(size);
    [place.file.into(), place.line as i64, event.time.0, event.symbol.0.into(), tag, a, b, c, d, e, high, low]
}

fn decode([file, line, time, symbol, tag, a, b, c, d, e, high, low]: Words) -> Row {
    let whole = |high: i64, low: i64| Quantity(i128::from(high) << 64 | i128::from(low as u64));
    let size = whole(high, low);
    let kind = match tag {
        ..0 => {
            let [open, high, low, close] = [b, c, d, e].map(Price);
            EventKind::Bar(Bar {
                start: Timestamp(a),
                open,
                high,
                low,
                close,
                volume: Volume(size.0),
                interval: Interval::of(Duration(-tag)),
            })
        }
        2 => EventKind::Quote(Quote { bid: Price(a), ask: Price(b), bid_size: whole(c, d), ask_size: size }),
        3 => EventKind::Trade(Trade { price: Price(a), size }),
        4 => EventKind::Regime(SymbolId(a as u32)),
        6 => EventKind::Input((a == 1).then_some(crate::market::Number(size.0))),
        _ => EventKind::Clock,
    };
    let event = Event { time: Timestamp(time), symbol: SymbolId(symbol as u32), kind };
    (event, Place { file: file as u32, line: line as u64 })
}
