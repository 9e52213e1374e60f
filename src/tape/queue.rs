//! Hands batches from the thread that reads to the one that takes them.
//!
//! A chore, such as hashing, can be shared by the two: each does it when it would otherwise wait for the other. Waking
//! a thread costs as much as some hundreds of events, so each sleeps until there are several batches to go on with.

use std::collections::VecDeque;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use crate::market::Batch;

pub struct Chore {
    /// Sees every batch, in order, before it is taken.
    pub see: Box<dyn FnMut(&Batch) + Send>,
    /// Does what the taker has left for later. It follows each `see`, and fills the reader's time after its last batch.
    pub catch_up: Box<dyn FnMut() + Send>,
}

/// The reader is at most so many batches ahead, and has time for the chore once it is half as many. Few stay in the
/// cache, so it is four more only each time that the taker has had to wait, as it does while Parquet is unpacked.
const DEPTHS: (usize, usize) = (16, 48);
/// So many wake the taker.
const FEW: usize = 3;
/// Room for so many wakes the reader.
const ROOM: usize = 8;

#[derive(Default)]
pub struct Queue {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    /// Those that the chore has seen, and the later ones.
    seen: VecDeque<Batch>,
    unseen: VecDeque<Batch>,
    spent: Vec<Batch>,
    chore: Option<Chore>,
    /// Whether a thread has the chore, and the batch between the two lists.
    is_at_chore: bool,
    is_reader_asleep: bool,
    is_taker_asleep: bool,
    waits: usize,
    is_closed: bool,
}

type Locked<'a> = MutexGuard<'a, State>;

impl Queue {
    /// It must come before the first batch is taken.
    pub fn share(&self, chore: Chore) {
        self.lock().chore = Some(chore);
    }

    /// Gives a spent batch to fill, unless the queue is closed. One that `is_urgent` wakes the taker at once.
    pub fn put(&self, batch: Batch, is_urgent: bool) -> Option<Batch> {
        let mut state = self.lock();
        state.unseen.push_back(batch);
        while !state.is_closed {
            if (is_urgent || state.len() >= FEW) && std::mem::take(&mut state.is_taker_asleep) {
                self.changed.notify_all();
            }
            if state.len() >= state.depth() / 2 && state.has_chore_to_do() {
                state = self.do_chore(state);
            } else if state.len() < state.depth() {
                return Some(state.spent.pop().unwrap_or_default());
            } else {
                state = self.let_reader_sleep(state);
            }
        }
        None
    }

    /// After its last batch, the reader has time for the chore until that batch is taken.
    pub fn finish_chore(&self) {
        let mut state = self.lock();
        while !state.is_closed && state.len() > 0 && (state.chore.is_some() || state.is_at_chore) {
            if !state.is_at_chore {
                state = self.do_chore(state);
            }
            if std::mem::take(&mut state.is_taker_asleep) {
                self.changed.notify_all();
            }
            if !state.is_closed && state.len() > 0 && !state.has_chore_to_do() {
                state = self.let_reader_sleep(state);
            }
        }
    }

    /// Replaces `batch` with the next, unless the queue is closed and empty.
    pub fn take(&self, batch: &mut Batch) -> bool {
        let mut state = self.lock();
        loop {
            let has_no_chore = state.chore.is_none() && !state.is_at_chore;
            if let Some(next) = if has_no_chore { state.unseen.pop_front() } else { state.seen.pop_front() } {
                state.spent.push(std::mem::replace(batch, next));
                if state.len() + ROOM <= state.depth() && std::mem::take(&mut state.is_reader_asleep) {
                    drop(state);
                    self.changed.notify_all();
                }
                return true;
            } else if state.has_chore_to_do() {
                state = self.do_chore(state);
            } else if state.is_closed {
                return false;
            } else {
                (state.is_taker_asleep, state.waits) = (true, state.waits + 1);
                state = self.changed.wait(state).unwrap_or_else(PoisonError::into_inner);
            }
        }
    }

    /// Either thread closes it as it ends.
    pub fn close(&self) {
        self.lock().is_closed = true;
        self.changed.notify_all();
    }

    fn do_chore<'a>(&'a self, mut state: Locked<'a>) -> Locked<'a> {
        let Some(mut chore) = state.chore.take() else { return state };
        let batch = state.unseen.pop_front();
        state.is_at_chore = true;
        drop(state);
        batch.iter().for_each(&mut chore.see);
        (chore.catch_up)();
        let mut state = self.lock();
        (state.chore, state.is_at_chore) = (Some(chore), false);
        state.seen.extend(batch);
        state
    }

    fn let_reader_sleep<'a>(&'a self, mut state: Locked<'a>) -> Locked<'a> {
        state.is_reader_asleep = true;
        self.changed.wait(state).unwrap_or_else(PoisonError::into_inner)
    }

    fn lock(&self) -> Locked<'_> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl State {
    fn len(&self) -> usize {
        self.seen.len() + self.unseen.len()
    }

    fn depth(&self) -> usize {
        DEPTHS.1.min(DEPTHS.0 + 4 * self.waits)
    }

    fn has_chore_to_do(&self) -> bool {
        self.chore.is_some() && !self.unseen.is_empty()
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;
    use std::sync::atomic::AtomicUsize;
    use std::sync::atomic::Ordering::SeqCst;
    use std::thread;

    use super::*;
    use crate::market::{Event, EventKind, SymbolId, Timestamp};

    fn numbered(number: usize) -> Batch {
        let event = Event { time: Timestamp(number as i64), symbol: SymbolId(0), kind: EventKind::Clock };
        Batch { events: vec![event], ..Batch::default() }
    }

    #[test]
    fn the_chore_sees_each_batch_in_order_before_it_is_taken_whichever_thread_is_slower() {
        for slow in ["reader", "chore", "taker"] {
            let dawdle = move |who| (0..if who == slow { 20 } else { 0 }).for_each(|_| thread::yield_now());
            let (queue, seen) = (Queue::default(), Arc::new(AtomicUsize::new(0)));
            thread::scope(|scope| {
                scope.spawn(|| {
                    (0..500).for_each(|number| queue.put(numbered(number), false).map_or((), |_| dawdle("reader")));
                    queue.finish_chore();
                    queue.close();
                });
                let counted = seen.clone();
                let see = Box::new(move |batch: &Batch| {
                    dawdle("chore");
                    let _ = counted.compare_exchange(
                        batch.events[0].time.0 as usize,
                        batch.events[0].time.0 as usize + 1,
                        SeqCst,
                        SeqCst,
                    );
                });
                queue.share(Chore { see, catch_up: Box::new(move || dawdle("chore")) });
                let (mut batch, mut taken) = (Batch::default(), Vec::new());
                while queue.take(&mut batch) {
                    taken.push((batch.events[0].time.0 as usize, seen.load(SeqCst) > taken.len()));
                    dawdle("taker");
                }
                assert_eq!(taken, Vec::from_iter((0..500).map(|number| (number, true))), "{slow}");
            });
        }
    }

    #[test]
    fn a_reader_that_is_far_ahead_ends_when_the_taker_does() {
        let queue = Queue::default();
        thread::scope(|scope| {
            let reader =
                scope.spawn(|| (0..).take_while(|number| queue.put(numbered(*number), true).is_some()).count());
            assert!(queue.take(&mut Batch::default()));
            queue.close();
            assert!(reader.join().unwrap() <= DEPTHS.1);
        });
    }
}
