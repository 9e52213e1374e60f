//! The money that a document will run with, which its text does not tell.

use super::typed::{Ceiling, DEFAULT_CASH, DEFAULT_R, Document, Plan};
use crate::market::{Calendar, Money, Number, Quantity, Root, Settlement, Terms};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Account {
    pub cash: Money,
    /// A 1R that overrules `RISK allowance`.
    pub r_usd: Option<Money>,
    pub leverage: Number,
    /// Without one, the calendar's.
    pub lot: Option<Quantity>,
    /// That of a root of futures which is not listed.
    pub multiplier: Option<u32>,
    /// For an author's document, the limits of the one that the run starts from.
    pub starting: Option<Limits>,
}

/// A document's `RISK` lines that bound one entry.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Limits {
    pub allowance: Option<Ceiling>,
    pub per_symbol: Option<Ceiling>,
    pub shorts: Option<Ceiling>,
}

/// What sets 1R.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Setter {
    Nothing,
    Document,
    Flag,
    StartingDocument,
}

impl Default for Account {
    fn default() -> Self {
        Self {
            cash: DEFAULT_CASH,
            r_usd: None,
            leverage: Number::whole(1),
            lot: None,
            multiplier: None,
            starting: None,
        }
    }
}

impl Limits {
    pub fn of(document: &Document) -> Self {
        Self { allowance: document.allowance, per_symbol: document.per_symbol, shorts: document.shorts }
    }
}

/// Amounts are in dollars, as they stand at the start of a run.
impl Account {
    pub(super) fn allowance(&self, document: &Document) -> (Ceiling, Setter) {
        let (usual, own) = (Ceiling::Dollars(DEFAULT_R), document.allowance.map(|own| (own, Setter::Document)));
        let run = match (self.r_usd, self.starting) {
            (Some(r), _) => (Ceiling::Dollars(r), Setter::Flag),
            (None, Some(starting)) => (starting.allowance.unwrap_or(usual), Setter::StartingDocument),
            (None, None) => return own.unwrap_or((usual, Setter::Nothing)),
        };
        // An author may only lower it.
        own.filter(|(own, _)| self.starting.is_some() && self.dollars(*own) < self.dollars(run.0)).unwrap_or(run)
    }

    pub(super) fn one_r(&self, document: &Document) -> Number {
        self.dollars(self.allowance(document).0)
    }

    pub(super) fn budget(&self, plan: &Plan, document: &Document) -> Number {
        let r = self.one_r(document);
        match plan.budget {
            Ceiling::InR(count) => r.times(count).unwrap_or(r),
            other => self.dollars(other).min(r),
        }
    }

    /// The money in a point, for a size of one, if that is known and the same for all of a plan's symbols.
    pub(super) fn point(&self, plan: &Plan, document: &Document) -> Option<Number> {
        if document.calendar.row().terms.settlement == Settlement::Outright {
            return Some(Number::whole(1));
        }
        let mut points = plan.using.pairs.iter().map(|pair| {
            let terms = Terms::of(&pair.exec, document.calendar, self.multiplier);
            let is_unlisted = document.calendar == Calendar::Futures && Root::of(&pair.exec).is_none();
            let is_known = terms.settlement != Settlement::InversePair && (!is_unlisted || self.multiplier.is_some());
            Some(Number::whole(terms.multiplier.try_into().ok()?)).filter(|_| is_known && plan.using.all.is_none())
        });
        points.next()?.filter(|first| points.all(|other| other == Some(*first)))
    }

    /// Futures take margin, and not their cost.
    pub(super) fn most_spent(&self, document: &Document) -> Option<Number> {
        (document.calendar != Calendar::Futures).then(|| self.buying_power())
    }

    fn buying_power(&self) -> Number {
        self.dollars(Ceiling::OfEquity(self.leverage))
    }

    /// The lower of one limit in the document and in the starting one.
    pub(super) fn limit(&self, document: &Document, pick: fn(Limits) -> Option<Ceiling>) -> Option<Number> {
        let both = [Some(Limits::of(document)), self.starting].into_iter().flatten();
        both.filter_map(pick).map(|ceiling| self.dollars(ceiling)).min()
    }

    /// For a ceiling that is not in R. One too large to hold limits nothing.
    pub(super) fn dollars(&self, ceiling: Ceiling) -> Number {
        Number(ceiling.in_dollars(DEFAULT_R, self.cash).map_or(Number::LIMIT, |amount| amount.0))
    }
}

/// `$1,500` or `$2.50`.
pub(super) fn dollars(amount: Number) -> String {
    Money(amount.0).dollars().trim_end_matches(".00").into()
}

pub(super) fn percent(share: Number) -> String {
    format!("{}%", Number(share.0 * 100))
}
