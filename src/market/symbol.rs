//! Names of instruments, and the indices that stand for them on the tick path.

use std::fmt;
use std::sync::Arc;

use indexmap::IndexSet;
use serde::{Deserialize, Serialize};

/// The name of an instrument, in capitals.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Symbol(Arc<str>);

impl Symbol {
    /// The symbol written so, in any letter case.
    pub fn new(name: &str) -> Self {
        Self(name.trim().to_uppercase().into())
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
pub struct SymbolTable(IndexSet<Symbol>);

impl SymbolTable {
    pub fn intern(&mut self, symbol: &Symbol) -> SymbolId {
        SymbolId(self.0.insert_full(symbol.clone()).0 as u32)
    }

    pub fn find(&self, symbol: &Symbol) -> Option<SymbolId> {
        self.0.get_index_of(symbol).map(|index| SymbolId(index as u32))
    }

    pub fn name(&self, id: SymbolId) -> &Symbol {
        &self.0[id.index()]
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }
}
