//! The records of a run's Buses that wait to be written, hashed and listed, so that a thread which does not trade can do it.

use std::collections::VecDeque;
use std::mem::take;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use sha2::{Digest, Sha256};

use super::Blotter;
use super::line::{Drafts, Writer};
use super::lists::{Lister, Lists, Thinner};

/// With more pieces waiting, the thread that trades works them off too.
const MOST_PIECES: usize = 64;

#[derive(Clone)]
pub struct Backlog(Arc<(Mutex<Pieces>, Mutex<Done>)>);

#[derive(Default)]
struct Pieces {
    /// Each with whether it ends its Bus.
    waiting: VecDeque<(Drafts, bool)>,
    spare: Vec<Drafts>,
}

#[derive(Default)]
struct Done {
    /// Those of the Buses that have ended.
    ids: Vec<String>,
    lists: Vec<Lists>,
    hash: Sha256,
    writer: Writer,
    lister: Lister,
    thinner: Option<Thinner>,
}

impl Backlog {
    /// One that `is_for_summary` keeps only the last fills.
    pub fn new(is_for_summary: bool) -> Self {
        let done = Done { thinner: is_for_summary.then(Thinner::default), ..Done::default() };
        Self(Arc::new((Mutex::default(), Mutex::new(done))))
    }

    /// Takes records, which may be the last of their Bus.
    pub(super) fn add(&self, drafts: &mut Drafts, is_end: bool) {
        // To write them one by one into memory that another core has just read is slower than to copy them all.
        let mut piece = lock(&self.0.0).spare.pop().unwrap_or_default();
        piece.append(drafts);
        let mut pieces = lock(&self.0.0);
        pieces.waiting.push_back((piece, is_end));
        if pieces.waiting.len() > MOST_PIECES {
            drop(pieces);
            self.work_off();
        }
    }

    pub fn work_off(&self) {
        let (mut done, next) = (lock(&self.0.1), || lock(&self.0.0).waiting.pop_front());
        let Done { ids, lists, hash, writer, lister, thinner } = &mut *done;
        while let Some((mut piece, is_end)) = next() {
            writer.write(
                &mut piece,
                #[inline(always)]
                |record| lister.absorb(record),
            );
            hash.update(writer.lines.take());
            lock(&self.0.0).spare.push(piece);
            if is_end {
                ids.push(super::hex(take(hash)));
                lists.push(lister.close());
                thinner.iter_mut().for_each(|thinner| thinner.thin(lists));
            }
        }
    }

    /// Gives all the run's Blotters their ids and their lists.
    pub fn complete(&self, blotters: &mut [Blotter]) {
        self.work_off();
        let Done { ids, lists, .. } = take(&mut *lock(&self.0.1));
        for ((blotter, id), lists) in blotters.iter_mut().zip(ids).zip(lists) {
            blotter.sim_run_id = id.into();
            lists.give_to(blotter);
        }
    }
}

fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::market::{Money, Price, Quantity, Side, Symbol, SymbolId, Timestamp};
    use crate::session::PlanId;
    use crate::session::log::{FillRecord, Log, Name, Reason, Record};

    /// Every other fill ends a round trip and wakes the author.
    fn blotter_of(fills: u32, log: &mut Log) -> Blotter {
        log.open(false, None);
        let (plans, symbol) = (["plain", "needs \"escapes\""].map(Arc::from), Symbol::new("A"));
        for order in 0..fills {
            let (time, place) = (Timestamp(order.into()), order / 2 % 2);
            let (plan, symbol) =
                (Name::of_plan(PlanId(place), &plans[place as usize]), Name::of_symbol(SymbolId(0), &symbol));
            let (side, qty, price, fee) = (Side::Buy, Quantity::whole(2), Price::whole(3), Money::whole(4));
            log.write(Record::Fill(FillRecord {
                time,
                plan,
                symbol,
                side,
                qty,
                price,
                fee,
                reason: Reason::Tp,
                order,
            }));
            log.write(Record::Cancel { time, id: order, why: "close" });
            if order % 2 == 1 {
                log.write(Record::Trade { time, plan, pnl: fee, best: fee + fee, worst: -fee });
                log.write(Record::Wake { time, names: if order == 3 { "own\nfill" } else { "fill" } });
            }
        }
        log.finish().0
    }

    fn through(backlog: Backlog, counts: [u32; 4]) -> [Blotter; 4] {
        let mut log = Log::written_in(backlog.clone());
        let mut blotters = counts.map(|fills| blotter_of(fills, &mut log));
        assert!(lock(&backlog.0.0).waiting.len() <= MOST_PIECES);
        assert!(blotters.iter().all(|blotter| blotter.sim_run_id.is_empty() && blotter.fills.is_empty()));
        backlog.complete(&mut blotters);
        blotters
    }

    #[test]
    fn it_gives_the_blotters_that_each_log_would_make_of_itself() {
        let counts = [0, 5, 15_000, 1];
        let own = counts.map(|fills| blotter_of(fills, &mut Log::default()));
        assert!(format!("{:?}", through(Backlog::new(false), counts)) == format!("{own:?}"));
        assert_eq!(
            (own[1].fills.len(), &*own[1].trades[1].plan, own[1].trades[1].fills_before),
            (5, "needs \"escapes\"", 4)
        );
        assert_eq!(own[1].wakes[1].names.join(" "), "own fill");
    }

    #[test]
    fn for_a_summary_it_keeps_the_sessions_of_the_last_six_fills_and_one_authored_wake_of_the_others() {
        let blotters = through(Backlog::new(true), [8, 2, 4, 2]);
        let counts = blotters.map(|it| (it.fills.len(), it.thinned, it.trades.len(), it.wakes.len()));
        assert_eq!(counts, [(0, 8, 0, 1), (0, 2, 0, 0), (4, 0, 2, 2), (2, 0, 1, 1)]);
    }
}
