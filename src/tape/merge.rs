//! Several streams as one, by time, with ties in the order of the streams.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};
use std::iter;

use super::TapeError;
use super::stream::{BATCH_EVENTS, Pending, Rows, Stream};
use crate::market::Timestamp;

/// More streams than this are merged in groups first. To take a row from each of hundreds in turn misses every cache.
const MAX_STREAMS: usize = 48;
const GROUP_STREAMS: usize = 16;

/// `is_live` if one of the streams may be long in answering.
pub fn merged(streams: Vec<Pending>, is_live: bool) -> Box<dyn Stream> {
    match <[Pending; 1]>::try_from(streams) {
        Ok([only]) => Box::new(only),
        Err(streams) if streams.len() > MAX_STREAMS && !is_live => merged(grouped(streams), false),
        Err(streams) => {
            let mut turns = Turns::default();
            streams.iter().enumerate().for_each(|(index, stream)| turns.push(Turn::new(stream.not_before, index)));
            let cursors = streams.into_iter().map(|stream| Cursor { stream, rows: Rows::default(), next: 0 }).collect();
            Box::new(Merge { cursors, turns, is_live, fault: None })
        }
    }
}

fn grouped(streams: Vec<Pending>) -> Vec<Pending> {
    let mut streams = streams.into_iter();
    let next = || {
        let group = Vec::from_iter(streams.by_ref().take(GROUP_STREAMS));
        let not_before = group.iter().map(|stream| stream.not_before).min()?;
        Some(Pending::new(not_before, || Ok(merged(group, false))))
    };
    iter::from_fn(next).collect()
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

impl Stream for Merge {
    fn append(&mut self, rows: &mut Rows) -> Result<bool, TapeError> {
        let (first, full) = (rows.events.len(), rows.events.len() + BATCH_EVENTS);
        while self.fault.is_none()
            && rows.events.len() < full
            && let Some((time, index)) = self.turns.pop().map(Turn::parts)
        {
            let cursor = &mut self.cursors[index];
            let ready = cursor.rows.events[cursor.next..].iter().take(full - rows.events.len());
            let other = self.turns.first();
            let due = ready.take_while(|event| event.time <= time || Turn::new(event.time, index) < other).count();
            rows.extend(&cursor.rows, cursor.next..cursor.next + due);
            cursor.next += due;
            // A group gives about as many rows at each turn.
            if (2..=GROUP_STREAMS).contains(&due) {
                cursor.rows.prefetch(cursor.next..cursor.next + due + 1);
            }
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
