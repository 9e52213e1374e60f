//! What all the files of a tape share: the options, the numbering of symbols and the counts behind the receipts.

use std::cell::RefCell;
use std::rc::Rc;

use indexmap::{IndexMap, IndexSet};

use super::TapeOptions;
use crate::market::{Receipt, Symbol, SymbolId, SymbolTable};

const MAX_SYMBOLS: usize = 2_000_000;

pub struct Ledger {
    pub options: TapeOptions,
    symbols: RefCell<SymbolTable>,
    /// How often each remark was made, and where first.
    remarks: RefCell<IndexMap<Remark, (u64, String)>>,
    notes: RefCell<Notes>,
}

/// For each file, the layout in which it was read and each thing that was assumed of it.
pub type Notes = IndexMap<String, IndexSet<String>>;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Remark {
    EmptyRows,
    DuplicateDropped,
    ZoneAssumed,
}

impl Ledger {
    pub fn new(options: TapeOptions) -> Rc<Self> {
        Rc::new(Self { options, symbols: RefCell::default(), remarks: RefCell::default(), notes: RefCell::default() })
    }

    pub fn intern(&self, symbol: &Symbol) -> Result<SymbolId, String> {
        let id = self.symbols.borrow_mut().intern(symbol);
        if id.index() >= MAX_SYMBOLS {
            return Err("the tapes hold more than 2,000,000 symbols, which is the limit".into());
        }
        Ok(id)
    }

    pub fn name(&self, id: SymbolId) -> Symbol {
        self.symbols.borrow().name(id).clone()
    }

    pub fn symbols_from(&self, first: usize) -> Vec<Symbol> {
        (first..self.symbols.borrow().len()).map(|index| self.name(SymbolId(index as u32))).collect()
    }

    pub fn remark(&self, remark: Remark, count: u64, place: impl FnOnce() -> String) {
        if count > 0 {
            self.remarks.borrow_mut().entry(remark).or_insert_with(|| (0, place())).0 += count;
        }
    }

    /// Says something of a file for `tape info`. Each pass over the file may say it again.
    pub fn note(&self, file: &str, note: impl Into<String>) {
        self.notes.borrow_mut().entry(file.to_owned()).or_default().insert(note.into());
    }

    pub fn take_notes(&self) -> Notes {
        self.notes.take()
    }

    pub fn receipts(&self) -> Vec<Receipt> {
        let zone = self.options.calendar.zone();
        let receipt = |(remark, (count, place))| {
            let (kind, message) = match remark {
                Remark::EmptyRows => ("empty_rows", format!("rows without prices were dropped, the first in {place}")),
                Remark::DuplicateDropped => {
                    ("duplicate_dropped", format!("repeated bars were dropped, the first in {place}"))
                }
                Remark::ZoneAssumed => {
                    ("zone_assumed", format!("times in {place} name no zone and were read as {zone}; --tz sets it"))
                }
            };
            Receipt { kind: kind.into(), count, message }
        };
        self.remarks.take().sorted_by(|a, _, b, _| a.cmp(b)).map(receipt).collect()
    }
}
