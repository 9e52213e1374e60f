//! What plans have taken of a Session's 1R and of its cash. Every entry is tested against the sum over all plans,
//! so a round of the plans keeps that sum, and a tick at which they all enter costs no more for each.

use super::core::SessionCore;
use super::plan::Plan;
use crate::market::{Money, Overflow};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Commitment {
    pub risk: Money,
    pub collateral: Money,
}

impl Commitment {
    fn of(plan: &Plan) -> Result<Self, Overflow> {
        let collateral = plan.position.as_ref().map_or(Money::ZERO, |position| position.collateral);
        Ok(Self { risk: plan.risk_in_use()?, collateral })
    }

    fn plus(self, other: Self) -> Self {
        Self { risk: self.risk + other.risk, collateral: self.collateral + other.collateral }
    }

    fn minus(self, other: Self) -> Self {
        Self { risk: self.risk - other.risk, collateral: self.collateral - other.collateral }
    }
}

impl SessionCore {
    /// Gives each plan a turn, by priority. Entries are sent and filled only here, and a turn changes what no other
    /// plan has committed.
    #[inline(always)]
    pub(super) fn round_of_entries(
        &mut self,
        mut turn: impl FnMut(&mut Self, usize) -> Result<(), Overflow>,
    ) -> Result<(), Overflow> {
        self.committed_by_others = None;
        for place in 0..self.by_priority.len() {
            let plan = self.by_priority[place];
            if self.committed_by_others.is_some() {
                self.pass_turn(self.by_priority[place - 1], plan)?;
            }
            turn(self, plan)?;
        }
        self.committed_by_others = None;
        Ok(())
    }

    #[inline(never)]
    fn pass_turn(&mut self, from: usize, to: usize) -> Result<(), Overflow> {
        let (from, to) = (Commitment::of(&self.desk.plans[from])?, Commitment::of(&self.desk.plans[to])?);
        self.committed_by_others = self.committed_by_others.map(|others| others.plus(from).minus(to));
        Ok(())
    }

    /// That of all but the plan whose turn it is.
    pub(super) fn committed_beside(&mut self, plan: usize) -> Result<Commitment, Overflow> {
        let count = || {
            let mut others = self.desk.plans.iter().enumerate().filter(|(place, _)| *place != plan);
            others.try_fold(Commitment::default(), |sum, (_, other)| Ok(sum.plus(Commitment::of(other)?)))
        };
        let others = self.committed_by_others.map_or_else(count, Ok)?;
        debug_assert!(self.desk.plans.len() > 100 || count() == Ok(others));
        Ok(*self.committed_by_others.insert(others))
    }
}
