//! Several streams as one, by time, with ties in the order of the streams.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;

use super::TapeError;
use super::stream::{BATCH_EVENTS, Pending, Rows, Stream};
use crate::market::Timestamp;

pub fn merged(streams: Vec<Pending>) -> Box<dyn Stream> {
    match <[Pending; 1]>::try_from(streams) {
        Ok([only]) => Box::new(only),
        Err(streams) => Box::new(Merge {
            turns: streams.iter().enumerate().map(|(index, stream)| Reverse((stream.not_before, index))).collect(),
            cursors: streams.into_iter().map(|stream| Cursor { stream, rows: Rows::default(), next: 0 }).collect(),
        }),
    }
}

struct Merge {
    cursors: Vec<Cursor>,
    /// For each unfinished cursor, a time that its next event does not precede.
    turns: BinaryHeap<Reverse<(Timestamp, usize)>>,
}

struct Cursor {
    stream: Pending,
    rows: Rows,
    next: usize,
}

impl Stream for Merge {
    fn refill(&mut self, rows: &mut Rows) -> Result<bool, TapeError> {
        rows.clear();
        while rows.events.len() < BATCH_EVENTS
            && let Some(mut turn) = self.turns.peek_mut()
        {
            let cursor = &mut self.cursors[turn.0.1];
            if let Some(event) = cursor.rows.events.get(cursor.next) {
                rows.push(*event, cursor.rows.places[cursor.next]);
                cursor.next += 1;
            } else if !rows.events.is_empty() {
                // A live stream may be long in answering, so what is ready goes first.
                break;
            } else if cursor.stream.refill(&mut cursor.rows)? {
                cursor.next = 0;
            } else {
                cursor.rows = Rows::default();
                PeekMut::pop(turn);
                continue;
            }
            if let Some(event) = cursor.rows.events.get(cursor.next) {
                turn.0.0 = event.time;
            }
        }
        Ok(!rows.events.is_empty())
    }
}
