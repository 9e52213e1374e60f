//! The parts of a `WHEN`, and the registers that already hold them. Adds no code.

use super::lower_expr::{ExprLowering, Place};
use super::op::Register;
use crate::check::typed::{ExprId, ExprKind, Exprs, Type};
use crate::diagnostic::Span;

/// Past this many parts, an `AND` or `OR` is left whole.
const MOST_PARTS: usize = 32;

/// Each operand of the top-level `AND`s, followed by its branches if it is an `OR`.
#[derive(Default)]
pub struct Conditions(pub Vec<Condition>);

pub struct Condition {
    pub span: Span,
    pub is_branch: bool,
    pub truth: Register,
    /// The two sides of a comparison or a cross.
    pub sides: Option<[(Register, Type); 2]>,
}

/// Says nothing, so that where a condition was written is no part of a plan's essence.
impl std::fmt::Debug for Conditions {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("Conditions").finish_non_exhaustive()
    }
}

impl ExprLowering<'_> {
    /// `when` must have been lowered at `place`.
    pub fn conditions(&mut self, when: ExprId, place: Place) -> Conditions {
        let (exprs, mut conditions) = (&self.document.exprs, Vec::new());
        for operand in parts(exprs, when, |kind| matches!(kind, ExprKind::And(..))) {
            conditions.push(self.condition(operand, place, false));
            let branches = parts(exprs, operand, |kind| matches!(kind, ExprKind::Or(..)));
            if branches.len() > 1 {
                conditions.extend(branches.into_iter().map(|branch| self.condition(branch, place, true)));
            }
        }
        Conditions(conditions)
    }

    fn condition(&mut self, id: ExprId, place: Place, is_branch: bool) -> Condition {
        let exprs = &self.document.exprs;
        let sides = match exprs[id].kind {
            ExprKind::Compare(_, a, b) | ExprKind::CrossesAbove(a, b) | ExprKind::CrossesBelow(a, b) => {
                Some([a, b].map(|side| (self.expr(side, place), exprs[side].ty)))
            }
            _ => None,
        };
        Condition { span: exprs[id].span, is_branch, truth: self.expr(id, place), sides }
    }
}

fn parts(exprs: &Exprs, root: ExprId, splits: fn(&ExprKind) -> bool) -> Vec<ExprId> {
    let (mut parts, mut waiting) = (Vec::new(), vec![root]);
    while let Some(id) = waiting.pop() {
        match exprs[id].kind {
            ExprKind::And(a, b) | ExprKind::Or(a, b)
                if splits(&exprs[id].kind) && parts.len() + waiting.len() + 1 < MOST_PARTS =>
            {
                waiting.extend([b, a]);
            }
            _ => parts.push(id),
        }
    }
    parts
}
