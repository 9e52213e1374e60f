//! The parts of a `WHEN`, and the registers that already hold them. Adds no code.

use super::lower_expr::{ExprLowering, Place};
use super::op::Register;
use crate::check::typed::{ExprId, ExprKind, Exprs, Type};
use crate::diagnostic::Span;
use crate::market::Duration;

/// Past this many parts, an `AND` or `OR` is left whole.
const MAX_PARTS: usize = 32;
/// The most nodes of one condition in which a near miss is looked for.
const MAX_PROBES: usize = 128;

/// Each operand of the top-level `AND`s, followed by its branches if it is an `OR`.
#[derive(Debug, Default)]
pub struct Conditions(pub Vec<Condition>);

#[derive(Debug)]
pub struct Condition {
    pub span: Span,
    pub is_branch: bool,
    pub truth: Register,
    /// Its logic, each node before its operands. A branch has none of its own.
    pub probes: Vec<Probe>,
}

#[derive(Debug)]
pub struct Probe {
    pub span: Span,
    pub truth: Register,
    /// False under an odd number of `NOT`s.
    pub wanted: bool,
    pub kind: ProbeKind,
    /// The place of the first probe that is not inside this one.
    pub end: usize,
}

#[derive(Clone, Copy, Debug)]
pub enum ProbeKind {
    /// Of a comparison or a cross.
    Sides([(Register, Type); 2]),
    Held(Register, Duration),
    Within(Register, Duration),
    Other,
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
        let mut probes = Vec::new();
        if !is_branch {
            self.probe(id, place, true, &mut probes);
        }
        Condition { span: self.document.exprs[id].span, is_branch, truth: self.expr(id, place), probes }
    }

    fn probe(&mut self, id: ExprId, place: Place, wanted: bool, probes: &mut Vec<Probe>) {
        let (exprs, at) = (&self.document.exprs, probes.len());
        if at == MAX_PROBES {
            return;
        }
        let kind = match exprs[id].kind {
            ExprKind::Compare(_, a, b) | ExprKind::CrossesAbove(a, b) | ExprKind::CrossesBelow(a, b) => {
                ProbeKind::Sides([a, b].map(|side| (self.expr(side, place), exprs[side].ty)))
            }
            ExprKind::Held(operand, length) => ProbeKind::Held(self.expr(operand, place), length),
            ExprKind::Within(operand, length) => ProbeKind::Within(self.expr(operand, place), length),
            _ => ProbeKind::Other,
        };
        probes.push(Probe { span: exprs[id].span, truth: self.expr(id, place), wanted, kind, end: at });
        match exprs[id].kind {
            ExprKind::And(a, b) | ExprKind::Or(a, b) => {
                self.probe(a, place, wanted, probes);
                self.probe(b, place, wanted, probes);
            }
            ExprKind::Not(operand) => self.probe(operand, place, !wanted, probes),
            ExprKind::Held(operand, _) | ExprKind::Within(operand, _) => self.probe(operand, place, wanted, probes),
            ExprKind::Of(operand, ref symbol) => {
                let symbol = self.market.intern(symbol);
                self.probe(operand, Place { symbol, ..place }, wanted, probes);
            }
            _ => {}
        }
        probes[at].end = probes.len();
    }
}

fn parts(exprs: &Exprs, root: ExprId, splits: fn(&ExprKind) -> bool) -> Vec<ExprId> {
    let (mut parts, mut waiting) = (Vec::new(), vec![root]);
    while let Some(id) = waiting.pop() {
        match exprs[id].kind {
            ExprKind::And(a, b) | ExprKind::Or(a, b)
                if splits(&exprs[id].kind) && parts.len() + waiting.len() + 1 < MAX_PARTS =>
            {
                waiting.extend([b, a]);
            }
            _ => parts.push(id),
        }
    }
    parts
}
