//! Names of instruments, and the indices that stand for them on the tick path.

use std::cmp::Ordering;
use std::fmt;
use std::sync::Arc;

use indexmap::IndexSet;

use serde::{Deserialize, Serialize};

use super::Calendar;

/// The name of an instrument, in capitals.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Symbol(Arc<str>);

impl Symbol {
    /// The symbol written so, in any letter case.
    pub fn new(name: &str) -> Self {
        Self(name.trim().to_uppercase().into())
    }

    /// Its text, in the form that a plan's name has too.
    pub(crate) fn shared(&self) -> &Arc<str> {
        &self.0
    }

    /// The reverse of `shared`. The text must be a symbol's, since it is not trimmed or put in capitals.
    pub(crate) fn from_shared(name: Arc<str>) -> Self {
        Self(name)
    }

    /// What the values of one of its columns go by. No symbol of a tape has such a character.
    pub(crate) fn input(&self, column: &str) -> Self {
        Self::new(&format!("{self}\t{column}"))
    }

    /// The symbol's text.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Symbol {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&self.0)
    }
}

/// What a document asks of tapes.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Needs {
    pub calendar: Calendar,
    /// Those that the tapes must hold.
    pub symbols: Vec<Symbol>,
    /// Those among them that it trades.
    pub traded: Vec<Symbol>,
    /// The further columns that it reads.
    pub inputs: Vec<String>,
}

impl From<Calendar> for Needs {
    fn from(calendar: Calendar) -> Self {
        Self { calendar, ..Self::default() }
    }
}

/// A symbol's place in a `SymbolTable`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct SymbolId(pub u32);

impl SymbolId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Numbers symbols in the order in which they are first met.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct SymbolTable {
    names: IndexSet<Symbol, foldhash::fast::RandomState>,
    /// Each name's first bytes as a number, which nearly always settles their order.
    heads: Vec<u128>,
}

impl SymbolTable {
    pub fn intern(&mut self, symbol: &Symbol) -> SymbolId {
        let (place, is_new) = self.names.insert_full(symbol.clone());
        if is_new {
            let bytes = symbol.0.as_bytes();
            self.heads.push(u128::from_be_bytes(std::array::from_fn(|place| bytes.get(place).copied().unwrap_or(0))));
        }
        SymbolId(place as u32)
    }

    pub fn find(&self, symbol: &Symbol) -> Option<SymbolId> {
        self.names.get_index_of(symbol).map(|index| SymbolId(index as u32))
    }

    pub fn name(&self, id: SymbolId) -> &Symbol {
        &self.names[id.index()]
    }

    /// A name that is followed by at least one zero, and its length. It is quicker to reach than the text.
    #[inline(always)]
    pub fn short_name(&self, id: SymbolId) -> Option<([u8; 16], usize)> {
        let head = self.heads[id.index()];
        (head as u8 == 0).then(|| (head.to_be_bytes(), 16 - head.trailing_zeros() as usize / 8))
    }

    /// The order of two symbols' names.
    #[inline(always)]
    pub fn order(&self, a: SymbolId, b: SymbolId) -> Ordering {
        match self.heads[a.index()].cmp(&self.heads[b.index()]) {
            Ordering::Equal if a != b => self.name(a).cmp(self.name(b)),
            order => order,
        }
    }

    pub fn len(&self) -> usize {
        self.names.len()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_order_of_ids_is_that_of_their_names() {
        let names =
            ["SYN10", "SYN1", "SYN2", "É", "A", "GOOG151224C00602500", "GOOG151224C00602000", "GOOG151224C00602"];
        let mut table = SymbolTable::default();
        let ids = names.map(|name| table.intern(&Symbol::new(name)));
        for (a, a_name) in ids.into_iter().zip(names) {
            assert_eq!(ids.map(|b| table.order(a, b)), names.map(|b_name| a_name.cmp(b_name)), "{a_name}");
        }
    }
}
