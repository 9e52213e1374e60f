//! Lowers `rank` and `total`. The first symbol to need one lowers its operands for the whole watchlist.

use super::lower_expr::{ExprLowering, Place};
use super::maps::IndexMap;
use super::op::{Op, Register};
use crate::check::typed::ExprId;
use crate::market::SymbolId;
use crate::series::Value;

/// A group's place in `Program::groups`, and each symbol's among its members.
pub type Roster = (u32, IndexMap<SymbolId, u32>);

impl ExprLowering<'_> {
    /// Unknown for a symbol that is not on the watchlist.
    pub fn rank(&mut self, id: ExprId, value: ExprId, among: Option<ExprId>, place: Place) -> Register {
        let (group, members) = self.roster(id, value, among, place);
        let op =
            members.get(&place.symbol).map_or(Op::Const(Value::UNKNOWN), |&member| Op::Rank { group: *group, member });
        self.emit(op)
    }

    pub fn total(&mut self, id: ExprId, value: ExprId, place: Place) -> Register {
        let group = self.roster(id, value, None, place).0;
        self.emit(Op::Total(group))
    }

    /// Each use of a `LET` has nodes of its own, so a node stands in one plan and under one `USING`.
    fn roster(&mut self, id: ExprId, value: ExprId, among: Option<ExprId>, place: Place) -> &Roster {
        if !self.rosters.contains_key(&id) {
            let (mut members, mut symbols) = (Vec::new(), IndexMap::default());
            for (member, place) in (0..).zip(self.watchlist(place)) {
                let value = self.expr(value, place);
                let is_ranked = match among {
                    Some(among) => self.expr(among, place),
                    None => self.builder.constant(true),
                };
                members.push([value, is_ranked]);
                symbols.extend([(place.symbol, member), (place.exec, member)]);
            }
            self.rosters.insert(id, (self.builder.group(members.into()), symbols));
        }
        &self.rosters[&id]
    }

    /// The same place on each symbol of its watchlist.
    fn watchlist(&mut self, place: Place) -> Vec<Place> {
        let place = Place { has_every_bar: false, ..place };
        if self.is_alone {
            return vec![place];
        }
        let plan = place.written.map(|plan| &self.document.plans[plan as usize]);
        let copies = plan.and_then(|plan| self.instances.get(&plan.name));
        let places = plan.map_or(&self.document.using, |plan| &plan.using).pairs.iter().map(|pair| {
            let (symbol, exec) = (self.market.intern(&pair.signal), self.market.intern(&pair.exec));
            Place { symbol, exec, plan: copies.and_then(|copies| copies.get(&exec).copied()), ..place }
        });
        places.collect()
    }
}
