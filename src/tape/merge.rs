//! Several streams as one, by time, with ties in the order of the streams.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

use super::TapeError;
use super::stream::{BATCH_EVENTS, Pending, Rows, Stream};
use crate::market::{EVENTS_AHEAD, Timestamp, prefetch};

/// `is_live` if one of the streams may be long in answering.
pub fn merged(streams: Vec<Pending>, is_live: bool) -> Box<dyn Stream> {
    match <[Pending; 1]>::try_from(streams) {
        Ok([only]) => Box::new(only),
        Err(streams) => {
            let mut turns = Turns::default();
            streams.iter().enumerate().for_each(|(index, stream)| turns.push(Turn::new(stream.not_before, index)));
            let cursors = streams.into_iter().map(|stream| Cursor { stream, rows: Rows::default(), next: 0 }).collect();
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
    #[inline(always)]
    fn go_round(&mut self, rows: &mut Rows) -> bool {
        let Turns { in_order, overtaken } = &mut self.turns;
        let Some(mut last) = in_order.back().copied() else { return false };
        let (ring, mut count) = (in_order.as_mut_slices().0, 0);
        let other = overtaken.peek().map_or(Turn(i128::MAX), |other| other.0);
        while let Some(&turn) = ring.get(count).filter(|turn| **turn < other) {
            if let Some(Cursor { rows, next, .. }) =
                ring.get(count + EVENTS_AHEAD).map(|it| &self.cursors[it.parts().1])
            {
                prefetch(rows.events.get(*next..*next + 2).unwrap_or_default());
                prefetch(rows.places.get(*next..*next + 1).unwrap_or_default());
            }
            let index = turn.parts().1;
            let cursor = &mut self.cursors[index];
            let [event, next, ..] = &cursor.rows.events[cursor.next..] else { break };
            if Turn::new(next.time, index) <= last {
                break;
            }
            rows.push(*event, cursor.rows.places[cursor.next]);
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
            if self.go_round(rows) {
                continue;
            }
            let Some((time, index)) = self.turns.pop().map(Turn::parts) else { break };
            let cursor = &mut self.cursors[index];
            let ready = cursor.rows.events[cursor.next..].iter().take(full - rows.events.len());
            let other = self.turns.first();
            let due = ready.take_while(|event| event.time <= time || Turn::new(event.time, index) < other).count();
            rows.extend(&cursor.rows, cursor.next..cursor.next + due);
            cursor.next += due;
            if cursor.next == cursor.rows.events.len() {
                // What is ready goes before a live stream is waited for.
                if self.is_live && rows.events.len() > first {
                    self.turns.push(Turn::new(time, index));
                    break;
                }
                match cursor.stream.refill(&mut cursor.rows) {
                    Ok(true) => cursor.next = 0,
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
