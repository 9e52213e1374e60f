//! The records of a run's Buses that wait to be written and hashed, so that a thread which does not trade can do it.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use sha2::{Digest, Sha256};

use super::line::{Drafts, Text};

/// With more pieces waiting, the thread that trades works them off too.
const MOST_PIECES: usize = 64;
const LONG_PIECE: usize = 32 << 10;

#[derive(Clone, Default)]
pub struct Backlog(Arc<(Mutex<Pieces>, Mutex<Hashed>)>);

#[derive(Default)]
struct Pieces {
    /// Each with whether it ends its Bus.
    waiting: VecDeque<(Drafts, bool)>,
    spare: Vec<Drafts>,
}

#[derive(Default)]
struct Hashed {
    ids: Vec<String>,
    next: Sha256,
    lines: Text,
}

impl Backlog {
    /// Adds records to a piece, and takes that once it is long or ends its Bus.
    pub(super) fn add(&self, piece: &mut Drafts, more: &mut Drafts, is_end: bool) {
        piece.append(more);
        if !is_end && piece.size() < LONG_PIECE {
            return;
        }
        let mut pieces = lock(&self.0.0);
        let spare = pieces.spare.pop().unwrap_or_default();
        pieces.waiting.push_back((std::mem::replace(piece, spare), is_end));
        if pieces.waiting.len() > MOST_PIECES {
            drop(pieces);
            self.work_off();
        }
    }

    pub fn work_off(&self) {
        let (mut hashed, next) = (lock(&self.0.1), || lock(&self.0.0).waiting.pop_front());
        while let Some((mut piece, is_end)) = next() {
            let Hashed { next, lines, .. } = &mut *hashed;
            piece.write(lines);
            next.update(lines.take());
            lock(&self.0.0).spare.push(piece);
            if is_end {
                let id = super::hex(std::mem::take(&mut hashed.next));
                hashed.ids.push(id);
            }
        }
    }

    /// Those of the Buses that have ended, in order.
    pub fn take_ids(&self) -> Vec<String> {
        self.work_off();
        std::mem::take(&mut lock(&self.0.1).ids)
    }
}

fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::market::Timestamp;
    use crate::session::log::{Log, Record};

    #[test]
    fn it_gives_the_ids_that_each_bus_would_have_of_itself() {
        let id_of = |records: u32, log: &mut Log| {
            log.open(false, None);
            (0..records).for_each(|id| log.write(Record::Cancel { time: Timestamp(0), id, why: "close" }));
            log.finish().0.sim_run_id.to_string()
        };
        let (backlog, lengths) = (Backlog::default(), [0, 3, 40_000, 1]);
        let mut log = Log::hashed_in(backlog.clone());
        lengths.iter().for_each(|records| assert_eq!(id_of(*records, &mut log), ""));
        assert!(lock(&backlog.0.0).waiting.len() <= MOST_PIECES);
        assert_eq!(backlog.take_ids(), lengths.map(|records| id_of(records, &mut Log::default())));
    }
}
