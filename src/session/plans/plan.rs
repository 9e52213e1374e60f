//! The state of one plan: what it has done today, its entries on their way, and the exits of its position.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::bytecode::ClauseId;
use crate::check::typed::LevelKind;
use crate::market::{Money, Price, Quantity, Timestamp};
use crate::series::Value;
use crate::session::log::Reason;
use crate::session::risk::Commitment;
use crate::venue::{Arrival, OrderId};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Plan {
    pub(super) name: Arc<str>,
    /// In the standing program.
    pub(super) index: usize,
    /// Its priority when it last competed, negated so that the lowest goes first.
    pub(super) rank: i64,
    pub(super) is_dropped: bool,
    /// Copied from its `PlanCode`, down to `may_move`.
    pub(super) repeat: u32,
    pub(super) starts_dormant: bool,
    pub(super) is_retired: bool,
    pub(super) holds: bool,
    /// Whether any of its prices or levels may have to be worked out again.
    pub(super) may_move: bool,
    pub(super) life: Life,
    pub(super) today: Today,
    pub(super) entries: Vec<Entry>,
    pub(super) exits: Exits,
    pub(super) commitment: Commitment,
    pub(super) activity: Activity,
    /// The evaluations that `activity` has counted.
    pub(super) counted: u64,
    /// Empty if it was not ready at its last turn, or else whether its `WHEN` was known. Later evaluations count alike.
    pub(super) ready_and_known: Option<bool>,
    pub(super) is_touched: bool,
    pub(super) is_dirty: bool,
    pub(super) is_stale: bool,
}

/// What `once` and `for` count.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Life {
    /// The session of the market in which it was first evaluated.
    pub first_session: Option<u32>,
    pub has_used_once: bool,
    pub is_over: bool,
}

/// What is new at each open.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Today {
    /// Empty for a plan that is dormant, or that the open armed.
    pub armed: Option<Timestamp>,
    /// When its `ttl` ends.
    pub deadline: Option<Timestamp>,
    /// Whether its `ttl` has passed or an `INVALIDATE` has been true.
    pub is_barred: bool,
    pub entries_filled: u32,
    /// Whether `WHEN` has stayed true since the last attempt.
    pub awaits_reset: bool,
    pub has_fired: bool,
    pub has_filled: bool,
    /// When a `moc` entry was decided on, which is sent once the exit before it has filled.
    pub next_entry: Option<Arrival>,
    /// The units that `hold` last had to buy, and whether they have yet to be sent.
    pub purchase: Quantity,
    pub is_buying: bool,
    pub has_told_of_size: bool,
    pub has_written: bool,
    /// The `ROLL` that has acted.
    pub roll: Option<usize>,
    /// The `RELOAD`s whose triggers were true at the last evaluation.
    pub true_reloads: SmallVec<[usize; 2]>,
    /// The P&L that it has realised, from entry prices and net of fees.
    pub realized: Money,
}

/// How far a plan came towards trading, which tells why it did not.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Activity {
    pub evaluations: u64,
    /// Of the evaluations, those at which it was armed, flat and free to enter.
    pub ready: u64,
    /// Of those, the ones at which `WHEN` was unknown.
    pub unknown: u64,
    pub triggered: u64,
    pub wrong_regime: u64,
    pub stop_unknown: u64,
    pub refused: u64,
    pub sent: u64,
    pub filled: u64,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Entry {
    pub clause: ClauseId,
    /// Empty while it waits for the first quote of its chain, or for exits.
    pub sent: Option<Sent>,
    pub awaits_exits: bool,
    pub arrival: Arrival,
    /// What it adds to the plan's risk.
    pub risk: Money,
    /// The stop as read when it was sent, which stands in if the level is unknown at the fill.
    pub stop: Option<Price>,
}

/// An order whose price `peg` and `esc` may move.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Sent {
    pub id: OrderId,
    pub time: Timestamp,
    /// The clause that prices it, and the step of that pricing which is in force.
    pub clause: Option<ClauseId>,
    pub step: usize,
    /// Whether its latest price may still be on its way.
    pub is_amended: bool,
}

/// Its prices are signed net prices of the position, so a higher one is always better.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Exits {
    /// The tightest so far.
    pub stop: Option<Price>,
    /// The first since the entry, from which `stop_distance` is measured.
    pub first_stop: Option<Price>,
    pub stop_order: Option<OrderId>,
    pub trails: Vec<Trail>,
    /// The best price since the entry, which trailing stops follow.
    pub peak: Price,
    pub is_peak_watched: bool,
    pub targets: Vec<Target>,
    /// Each `EXIT … frac` that has been true, or a `hold` that reduces, and how far its order has come.
    pub parts: Vec<(ClauseId, Target)>,
    /// The units that `hold` last had to sell.
    pub reduction: Quantity,
    /// The units that have filled for each clause whose order filled in part.
    pub done: Vec<(ClauseId, Quantity)>,
    /// An order that closes all of it.
    pub exit: Option<Sent>,
    /// Why one was working at the last close.
    pub owed_exit: Option<Reason>,
    /// Whether a window has ended that flattens it.
    pub must_flatten: bool,
    /// Whether its levels were prices of an option that has become shares.
    pub has_no_levels: bool,
    /// The clause of each `RELOAD` and `ROLL` that has filled.
    pub uses: SmallVec<[ClauseId; 2]>,
    /// The `ALSO` that is due to be sent, and whether an earlier Session sent it.
    pub next_ticket: Option<(usize, bool)>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Trail {
    pub kind: LevelKind,
    pub amount: Value,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Target {
    /// Its level could not be read yet.
    Unknown,
    /// An order waits at this level: a limit, or for `TP … @ price` one that tells when it is reached.
    Waiting(OrderId, Price),
    /// Its order is sent once the tick's series are up to date, or at the next open.
    Reached,
    Sent(Sent),
    Done,
}

impl Plan {
    pub(super) fn armed(&self, open: Timestamp) -> Option<Timestamp> {
        self.today.armed.or((!self.starts_dormant).then_some(open))
    }

    pub(super) fn is_armed(&self) -> bool {
        self.today.armed.is_some() || !self.starts_dormant
    }

    pub(super) fn is_barred(&self) -> bool {
        self.today.is_barred || self.is_retired || self.life.is_over
    }

    pub(super) fn entries_left(&self) -> u32 {
        if self.is_barred() || self.life.has_used_once {
            0
        } else {
            self.repeat.saturating_sub(self.today.entries_filled)
        }
    }

    /// Its orders that have a clause's price, or may have.
    pub(super) fn sent(&self) -> impl Iterator<Item = &Sent> {
        let targets = self
            .exits
            .tiers()
            .map(|(_, tier)| tier)
            .filter_map(|it| if let Target::Sent(sent) = it { Some(sent) } else { None });
        self.entries.iter().filter_map(|entry| entry.sent.as_ref()).chain(&self.exits.exit).chain(targets)
    }

    pub(super) fn sent_mut(&mut self) -> impl Iterator<Item = &mut Sent> {
        let Exits { exit, targets, parts, .. } = &mut self.exits;
        let targets = targets
            .iter_mut()
            .chain(parts.iter_mut().map(|(_, part)| part))
            .filter_map(|it| if let Target::Sent(sent) = it { Some(sent) } else { None });
        self.entries.iter_mut().filter_map(|entry| entry.sent.as_mut()).chain(exit).chain(targets)
    }

    pub(super) fn entry_of(&self, order: OrderId) -> Option<usize> {
        self.entries.iter().position(|entry| entry.sent.is_some_and(|sent| sent.id == order))
    }

    /// With the evaluations that passed it by, up to that many in all.
    #[inline(always)]
    pub(super) fn activity_after(&self, evaluations: u64) -> Activity {
        let passed = if self.is_dropped { 0 } else { evaluations - self.counted };
        let Activity { evaluations, ready, unknown, .. } = self.activity;
        Activity {
            evaluations: evaluations + passed,
            ready: ready + if self.ready_and_known.is_some() { passed } else { 0 },
            unknown: unknown + if self.ready_and_known == Some(false) { passed } else { 0 },
            ..self.activity
        }
    }

    #[inline(always)]
    pub(super) fn count_up_to(&mut self, evaluations: u64) {
        let Activity { evaluations: count, ready, unknown, .. } = self.activity_after(evaluations);
        (self.activity.evaluations, self.activity.ready, self.activity.unknown) = (count, ready, unknown);
        self.counted = evaluations;
    }
}

impl Sent {
    pub fn new(id: OrderId, time: Timestamp, clause: Option<ClauseId>) -> Self {
        Self { id, time, clause, step: 0, is_amended: false }
    }
}

impl Exits {
    /// What closes a share of the position: its targets and its parts.
    pub fn tiers(&self) -> impl Iterator<Item = (ClauseId, &Target)> {
        let targets = self.targets.iter().enumerate().map(|(index, target)| (ClauseId::Target(index), target));
        targets.chain(self.parts.iter().map(|(clause, part)| (*clause, part)))
    }

    pub fn set_tier(&mut self, clause: ClauseId, tier: Target) {
        match clause {
            ClauseId::Target(index) => self.targets[index] = tier,
            _ => {
                self.parts.retain(|(own, _)| *own != clause);
                self.parts.push((clause, tier));
            }
        }
    }

    pub fn done_of(&self, clause: ClauseId) -> Quantity {
        self.done.iter().filter(|(own, _)| *own == clause).map(|(_, units)| *units).sum()
    }

    pub fn add_done(&mut self, clause: ClauseId, units: Quantity) {
        let sum = self.done_of(clause) + units;
        self.done.retain(|(own, _)| *own != clause);
        self.done.push((clause, sum));
    }

    pub fn uses_of(&self, clause: ClauseId) -> u32 {
        self.uses.iter().filter(|used| **used == clause).count() as u32
    }
}

impl Entry {
    pub fn unsent(clause: ClauseId, arrival: Arrival) -> Self {
        Self { clause, sent: None, awaits_exits: false, arrival, risk: Money::ZERO, stop: None }
    }
}

impl Target {
    pub fn order(&self) -> Option<OrderId> {
        match *self {
            Self::Waiting(id, _) | Self::Sent(Sent { id, .. }) => Some(id),
            _ => None,
        }
    }

    pub fn level(&self) -> Option<Price> {
        if let Self::Waiting(_, level) = *self { Some(level) } else { None }
    }
}

impl std::ops::AddAssign for Activity {
    fn add_assign(&mut self, other: Self) {
        self.evaluations += other.evaluations;
        self.ready += other.ready;
        self.unknown += other.unknown;
        self.triggered += other.triggered;
        self.wrong_regime += other.wrong_regime;
        self.stop_unknown += other.stop_unknown;
        self.refused += other.refused;
        self.sent += other.sent;
        self.filled += other.filled;
    }
}
