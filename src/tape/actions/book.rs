//! The actions that the files list, by date, whether or not there are prices for them.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::fmt;
use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};

use crate::market::{Action, Date, Number, Price, Ratio, Symbol};
use crate::tape::TapeError;
use crate::tape::lean::Shelved;

pub const MAX_ACTIONS: usize = 2_000_000;

#[derive(Clone, Default)]
pub struct Book {
    /// The key's last part puts a split before a dividend.
    actions: BTreeMap<(Date, Symbol, bool), Listed>,
    /// By date and the earlier name.
    pub(super) changes: BTreeMap<(Date, Symbol), (Symbol, Origin)>,
    /// The symbols whose splits are listed, or allowed for in their prices.
    pub splits_known: IndexSet<Symbol>,
    /// Before this date, a name was another company's.
    pub first_days: IndexMap<Symbol, Date>,
    /// The stocks whose actions are in Lean's own files.
    pub shelved: IndexSet<Shelved>,
    /// The latest Session to have opened.
    pub(super) opened: Option<Date>,
}

#[derive(Clone)]
pub struct Listed {
    pub action: Action,
    pub origin: Origin,
    /// It comes from the source of the prices.
    pub is_own: bool,
}

/// A file and a line.
#[derive(Clone)]
pub struct Origin(pub Arc<str>, pub u64);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SymbolChange {
    /// The first day under the new name.
    pub date: Date,
    pub from: Symbol,
    pub to: Symbol,
}

/// What the files list, as far as a writer must know it before the first event.
#[derive(Clone, Debug, Default)]
pub struct Announced {
    pub has_splits: bool,
    pub has_dividends: bool,
    pub changes: Vec<SymbolChange>,
}

impl Book {
    pub fn split(&mut self, date: Date, symbol: Symbol, ratio: Number, origin: Origin) -> Result<(), TapeError> {
        let Some(ratio) = Ratio::of(ratio) else {
            return Err(origin.refusal(format!(
                "a split's ratio is the new shares for each old, from 0.0001 to 10000, and not {ratio}; \
                 if there was no split, leave it out"
            )));
        };
        self.add(date, symbol, Listed { action: Action::Split(ratio), origin, is_own: true })
    }

    /// A dividend of nothing is none.
    pub fn dividend(&mut self, date: Date, symbol: Symbol, amount: Price, origin: Origin) -> Result<(), TapeError> {
        match amount {
            Price::ZERO => Ok(()),
            _ if amount < Price::ZERO => {
                Err(origin.refusal(format!("the dividend, {amount}, is negative; write the cash paid for each share")))
            }
            _ => self.add(date, symbol, Listed { action: Action::Dividend(amount), origin, is_own: true }),
        }
    }

    fn add(&mut self, date: Date, symbol: Symbol, listed: Listed) -> Result<(), TapeError> {
        let is_dividend = matches!(listed.action, Action::Dividend(_));
        let room = self.room_for(date, &listed.origin);
        match self.actions.entry((date, symbol.clone(), is_dividend)) {
            Entry::Occupied(mut known) => known.get_mut().confirm(&listed, &symbol, date),
            Entry::Vacant(free) => {
                room?;
                self.splits_known.extend((!is_dividend).then_some(symbol));
                free.insert(listed);
                Ok(())
            }
        }
    }

    pub fn change(&mut self, SymbolChange { date, from, to }: SymbolChange, origin: Origin) -> Result<(), TapeError> {
        match self.changes.get(&(date, from.clone())) {
            Some((known, other)) if *known != to => {
                Err(origin
                    .refusal(format!("{from} becomes {to} on {date}, but {known} in {other}; remove one of them")))
            }
            None if from != to => {
                self.room_for(date, &origin)?;
                self.changes.insert((date, from), (to, origin));
                Ok(())
            }
            _ => Ok(()),
        }
    }

    pub fn count(&self) -> usize {
        self.actions.len() + self.changes.len()
    }

    fn room_for(&self, date: Date, origin: &Origin) -> Result<(), TapeError> {
        if self.count() >= MAX_ACTIONS {
            return Err(origin.refusal("the tapes list more than 2,000,000 actions, which is the limit"));
        }
        match self.opened.filter(|opened| date <= *opened) {
            Some(opened) => Err(origin.refusal(format!(
                "this action is of {date}, and the Session of {opened} has opened; a live tape must give it before that"
            ))),
            None => Ok(()),
        }
    }

    /// Takes in what the survey of one file found.
    pub fn absorb(&mut self, file: Self, has_prices: bool) -> Result<(), TapeError> {
        self.splits_known.extend(file.splits_known);
        self.shelved.extend(file.shelved);
        for ((date, symbol, _), listed) in file.actions {
            self.add(date, symbol, Listed { is_own: has_prices, ..listed })?;
        }
        let mut changes = file.changes.into_iter();
        changes.try_for_each(|((date, from), (to, origin))| self.change(SymbolChange { date, from, to }, origin))
    }

    /// The actions that are dated after the latest Session and up to the next, which then is the latest.
    pub(super) fn open(&mut self, date: Date) -> Vec<(Date, Symbol, Listed)> {
        let first = self.opened.replace(date).map_or(Date::MIN, |last| last.tomorrow().unwrap_or(last));
        if self.actions.is_empty() {
            return Vec::new();
        }
        let due = self.actions.range((first, Symbol::new(""), false)..).take_while(|((day, ..), _)| *day <= date);
        due.map(|((day, symbol, _), listed)| (*day, symbol.clone(), listed.clone())).collect()
    }

    /// `has_actions` is false if they are all skipped.
    pub fn announced(&self, has_actions: bool) -> Announced {
        let has = |dividends| has_actions && self.actions.keys().any(|(.., is_dividend)| *is_dividend == dividends);
        let changes = self.changes.iter();
        let changes =
            changes.map(|((date, from), (to, _))| SymbolChange { date: *date, from: from.clone(), to: to.clone() });
        Announced { has_splits: has(false), has_dividends: has(true), changes: changes.collect() }
    }
}

impl Listed {
    /// Takes another listing of the same kind of action for the same day.
    pub(super) fn confirm(&mut self, other: &Self, symbol: &Symbol, date: Date) -> Result<(), TapeError> {
        self.is_own |= other.is_own;
        if self.action == other.action {
            return Ok(());
        }
        let (kind, this, that) = (self.action.name(), other.action.figure(), self.action.figure());
        Err(other.origin.refusal(format!(
            "the {kind} of {symbol} on {date} is {this} here, but {that} in {}; give one row with the whole of it",
            self.origin
        )))
    }
}

impl Origin {
    pub fn refusal(&self, cause: impl AsRef<str>) -> TapeError {
        TapeError::at(&self.0, self.1, cause)
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}, line {}", self.0, self.1)
    }
}
