//! Several streams as one, by time, with ties in the order of the streams.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

use super::TapeError;
use super::stream::{BATCH_EVENTS, Pending, Place, Rows, Stream};
use crate::market::{EVENTS_AHEAD, Timestamp, prefetch};

/// `is_live` if one of the streams may be long in answering.
pub fn merged(streams: Vec<Pending>, is_live: bool) -> Box<dyn Stream> {
    match <[Pending; 1]>::try_from(streams) {
        Ok([only]) => Box::new(only),
        Err(streams) => {
            let mut turns = Turns::default();
            streams.iter().enumerate().for_each(|(index, stream)| turns.push(Turn::new(stream.not_before, index)));
            let cursor = |stream| Cursor { stream, rows: Rows::default(), next: 0, first_place: None };
            let cursors = streams.into_iter().map(cursor).collect();
            Box::new(Merge { cursors, turns, is_live, fault: None })
        }
    }
}

struct Merge {
    cursors: Vec<Cursor>,
    turns: Turns,
    is_live: bool,
    /// Kept until the events before it have gone.
    fault: Option<TapeError>,
}

struct Cursor {
    stream: Pending,
    rows: Rows,
    next: usize,
    /// The first row's, if the rows are on consecutive lines. The list of places then need not stay in the cache.
    first_place: Option<Place>,
}

impl Cursor {
    fn refill(&mut self) -> Result<bool, TapeError> {
        let has_more = self.stream.refill(&mut self.rows)?;
        let places = &self.rows.places;
        let is_in_line = |first: &Place| (first.line..).zip(places).all(|(line, it)| *it == Place { line, ..*first });
        (self.next, self.first_place) = (0, places.first().copied().filter(is_in_line));
        Ok(has_more)
    }

    #[inline(always)]
    fn next_place(&self) -> Place {
        match self.first_place {
            Some(first) => Place { line: first.line + self.next as u64, ..first },
            None => self.rows.places[self.next],
        }
    }
}

/// A time that a cursor's next event does not precede, and the cursor: one number, which compares without a branch.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Turn(i128);

impl Turn {
    #[inline(always)]
    fn new(time: Timestamp, cursor: usize) -> Self {
        Self(i128::from(time.0) << 64 | cursor as i128)
    }

    #[inline(always)]
    fn parts(self) -> (Timestamp, usize) {
        (Timestamp((self.0 >> 64) as i64), self.0 as usize)
    }
}

/// One for each unfinished cursor. Files of bars take their turns in a ring, which a queue serves with no search.
#[derive(Default)]
struct Turns {
    in_order: VecDeque<Turn>,
    overtaken: BinaryHeap<Reverse<Turn>>,
}

impl Turns {
    #[inline]
    fn push(&mut self, turn: Turn) {
        while let Some(later) = self.in_order.pop_back_if(|last| *last > turn) {
            self.overtaken.push(Reverse(later));
        }
        self.in_order.push_back(turn);
    }

    #[inline]
    fn first(&self) -> Turn {
        let first = self.in_order.front().copied().unwrap_or(Turn(i128::MAX));
        self.overtaken.peek().map_or(first, |other| first.min(other.0))
    }

    #[inline]
    fn pop(&mut self) -> Option<Turn> {
        let is_first = |turn: &mut Turn| self.overtaken.peek().is_none_or(|other| *turn < other.0);
        self.in_order.pop_front_if(is_first).or_else(|| Some(self.overtaken.pop()?.0))
    }
}

impl Merge {
    /// Takes one row from each stream of the ring, for as long as its next row belongs at the ring's end. Gives whether
    /// it took any.
    #[inline(never)]
    fn go_round(&mut self, rows: &mut Rows) -> bool {
        let Turns { in_order, overtaken } = &mut self.turns;
        let Some(mut last) = in_order.back().copied() else { return false };
        let (ring, mut count) = (in_order.as_mut_slices().0, 0);
        let other = overtaken.peek().map_or(Turn(i128::MAX), |other| other.0);
        let cursors = &mut self.cursors[..];
        while let Some(&turn) = ring.get(count).filter(|turn| **turn < other) {
            if let Some(Cursor { rows, next, .. }) = ring.get(count + EVENTS_AHEAD).map(|it| &cursors[it.parts().1]) {
                rows.events[*next..].first_chunk::<2>().into_iter().for_each(prefetch);
            }
            let index = turn.parts().1;
            let cursor = &mut cursors[index];
            let Some([event, next]) = cursor.rows.events[cursor.next..].first_chunk() else { break };
            if Turn::new(next.time, index) <= last {
                break;
            }
            rows.push_copy(event, cursor.next_place());
            last = Turn::new(next.time, index);
            (ring[count], cursor.next, count) = (last, cursor.next + 1, count + 1);
        }
        in_order.rotate_left(count);
        count > 0
    }
}

impl Stream for Merge {
    fn append(&mut self, rows: &mut Rows) -> Result<bool, TapeError> {
        // A tick that lies across batches must be copied.
        let count = (2 * self.turns.in_order.len()).clamp(BATCH_EVENTS, 4 * BATCH_EVENTS);
        let (first, full) = (rows.events.len(), rows.events.len() + count);
        while self.fault.is_none() && rows.events.len() < full {
            // A stream that is alone in the ring gives many rows at once, below.
            if self.turns.in_order.len() > 1 && self.go_round(rows) {
                continue;
            }
            let Some((time, index)) = self.turns.pop().map(Turn::parts) else { break };
            let cursor = &mut self.cursors[index];
            let ready = cursor.rows.events[cursor.next..].iter().take(full - rows.events.len());
            let other = self.turns.first();
            let due = ready.take_while(|event| event.time <= time || Turn::new(event.time, index) < other).count();
            match due {
                // A call to copy one row takes longer than the copy.
                1 => rows.push_copy(&cursor.rows.events[cursor.next], cursor.next_place()),
                _ => rows.extend(&cursor.rows, cursor.next..cursor.next + due),
            }
            cursor.next += due;
            if cursor.next == cursor.rows.events.len() {
                // What is ready goes before a live stream is waited for.
                if self.is_live && rows.events.len() > first {
                    self.turns.push(Turn::new(time, index));
                    break;
                }
                match cursor.refill() {
                    Ok(true) => {}
                    ended => {
                        (cursor.rows, self.fault) = (Rows::default(), ended.err());
                        continue;
                    }
                }
            }
            self.turns.push(Turn::new(cursor.rows.events[cursor.next].time, index));
        }
        if rows.events.len() == first { self.fault.take().map_or(Ok(false), Err) } else { Ok(true) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::market::{Event, EventKind, SymbolId};

    /// Gives a row for each line, four at a time, at the times 0, 1, 2 and so on.
    struct Listed(u32, std::iter::Zip<std::ops::RangeFrom<i64>, std::vec::IntoIter<u64>>);

    impl Stream for Listed {
        fn append(&mut self, rows: &mut Rows) -> Result<bool, TapeError> {
            let Self(file, lines) = self;
            for (time, line) in lines.take(4) {
                let event = Event { time: Timestamp(time), symbol: SymbolId(*file), kind: EventKind::Clock };
                rows.push(event, Place { file: *file, line });
            }
            Ok(!rows.events.is_empty())
        }
    }

    #[test]
    fn each_row_keeps_its_line_though_a_file_skips_repeats_or_reorders_some() {
        let files = [[2, 3, 4, 5, 6, 7, 8, 9], [2, 4, 5, 6, 7, 7, 8, 9], [1, 3, 2, 4, 9, 8, 7, 6]];
        let pending = |(file, lines): (u32, [u64; 8])| {
            Pending::new(Timestamp(0), move || Ok(Box::new(Listed(file, (0..).zip(Vec::from(lines))))))
        };
        let (mut stream, mut rows) = (merged((0..).zip(files).map(pending).collect(), false), Rows::default());
        while stream.append(&mut rows).unwrap() {}
        let wanted = (0..8).flat_map(|row| (0..).zip(files).map(move |(file, lines)| Place { file, line: lines[row] }));
        assert_eq!(rows.places, Vec::from_iter(wanted));
    }
}
