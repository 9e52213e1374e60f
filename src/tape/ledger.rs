//! What all the files of a tape share: the options, the numbering of symbols, the actions and the counts behind the receipts.

use std::cell::RefCell;
use std::rc::Rc;

use indexmap::{IndexMap, IndexSet};

use super::actions::Book;
use super::error::Fault;
use super::hours::KnownHours;
use super::table::{LastTable, letters};
use super::{TapeError, TapeOptions};
use crate::market::{Calendar, Receipt, Root, Symbol, SymbolId, SymbolTable};

const MAX_SYMBOLS: usize = 2_000_000;
/// This many bad rows, if they are half of a file, show that it is misread.
const TELLING_BAD_ROWS: i64 = 10;

#[derive(Default)]
pub struct Ledger {
    pub options: Rc<TapeOptions>,
    pub book: RefCell<Book>,
    pub hours: Rc<KnownHours>,
    pub last_table: Rc<RefCell<LastTable>>,
    /// The document's symbols, by their own spelling and by their letters alone.
    needed: Rc<IndexMap<String, Symbol>>,
    symbols: RefCell<SymbolTable>,
    /// How often each remark was made, and where first.
    remarks: RefCell<IndexMap<Remark, (u64, String)>>,
    notes: RefCell<Notes>,
    /// By file.
    skips: RefCell<IndexMap<u32, Skips>>,
}

#[derive(Default)]
struct Skips {
    kept: i64,
    skipped: i64,
    first: Option<TapeError>,
}

/// For each file, the layout in which it was read and each thing that was assumed of it.
pub type Notes = IndexMap<String, IndexSet<String>>;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Remark {
    EmptyRows,
    BadRowsSkipped,
    RangeWidened,
    DuplicateDropped,
    CoarserDropped,
    ZoneAssumed,
    SymbolAssumed,
    FilesPassedOver,
    MissingDays,
    MissingHours,
    OtherCompany,
    UnappliedSplit,
    SplitWithoutMove,
}

impl Ledger {
    pub fn new(options: TapeOptions) -> Rc<Self> {
        let symbols = options.needs.symbols.iter();
        let loosely = symbols.clone().map(|symbol| (letters(symbol.as_str()).collect(), symbol.clone()));
        let needed = loosely.chain(symbols.map(|symbol| (symbol.to_string(), symbol.clone()))).collect();
        Rc::new(Self { options: Rc::new(options), needed: Rc::new(needed), ..Self::default() })
    }

    /// One for a pass whose counts are thrown away.
    pub fn scratch(&self) -> Rc<Self> {
        let (options, needed, hours) = (self.options.clone(), self.needed.clone(), self.hours.clone());
        Rc::new(Self { options, needed, hours, last_table: self.last_table.clone(), ..Self::default() })
    }

    /// The document's symbol of this name, or failing that of these letters: `BTCUSDT` is `BTC/USDT`.
    pub fn needed(&self, name: &str) -> Option<&Symbol> {
        self.needed.get(Symbol::new(name).as_str()).or_else(|| self.needed.get(&letters(name).collect::<String>()))
    }

    /// The same for a file's name, which may also be that of a contract of one of its roots.
    pub fn needed_by_name(&self, stem: &str) -> Option<Symbol> {
        let own = Symbol::new(stem);
        let is_of_a_root = |needed: &Symbol| Root::name_in(needed) == Root::name_in(&own);
        let is_a_contract =
            || self.options.needs.calendar == Calendar::Futures && self.options.needs.symbols.iter().any(is_of_a_root);
        self.needed(stem).cloned().or_else(|| is_a_contract().then(|| own.clone()))
    }

    pub fn intern(&self, symbol: &Symbol) -> Result<SymbolId, Fault> {
        let id = self.symbols.borrow_mut().intern(symbol);
        if id.index() >= MAX_SYMBOLS {
            return Err(Fault::OfFile("the tapes hold more than 2,000,000 symbols, which is the limit".into()));
        }
        Ok(id)
    }

    pub fn find(&self, symbol: &Symbol) -> Option<SymbolId> {
        self.symbols.borrow().find(symbol)
    }

    pub fn has_one_symbol(&self) -> bool {
        self.symbols.borrow().len() == 1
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

    /// Drops a bad row if that is allowed, and otherwise gives its refusal.
    pub fn skip(&self, file: u32, refusal: TapeError) -> Result<(), TapeError> {
        if !self.options.skip_bad_rows {
            return Err(refusal);
        }
        self.remark(Remark::BadRowsSkipped, 1, || refusal.to_string());
        let mut skips = self.skips.borrow_mut();
        let skips = skips.entry(file).or_default();
        skips.skipped += 1;
        skips.first.get_or_insert(refusal);
        Ok(())
    }

    pub fn count_kept(&self, file: u32, events: i64) {
        if self.options.skip_bad_rows {
            self.skips.borrow_mut().entry(file).or_default().kept += events;
        }
    }

    /// Refuses a file of which too little is left.
    pub fn check_skips(&self) -> Result<(), TapeError> {
        let skips = self.skips.borrow();
        let is_misread = |skips: &&Skips| skips.skipped >= skips.kept.max(TELLING_BAD_ROWS);
        let refusal = skips.values().filter(is_misread).find_map(|skips| skips.first.as_ref());
        refusal.map_or(Ok(()), |first| Err(TapeError::new(format!("{first}; most rows are bad, so none is skipped"))))
    }

    /// Says something of a file for `tape info`. Each pass over the file may say it again.
    pub fn note(&self, file: &str, note: impl Into<String>) {
        self.notes.borrow_mut().entry(file.to_owned()).or_default().insert(note.into());
    }

    pub fn take_notes(&self) -> Notes {
        self.notes.take()
    }

    pub fn receipts(&self) -> Vec<Receipt> {
        use Remark::*;
        let zone = self.options.needs.calendar.zone();
        let receipt = |(remark, (count, place))| {
            let (kind, message) = match remark {
                EmptyRows => ("empty_rows", format!("rows without prices were dropped, the first in {place}")),
                BadRowsSkipped => ("bad_rows_skipped", format!("bad rows were dropped, the first in {place}")),
                RangeWidened => {
                    ("range_widened", format!("bars were widened to hold their open and close, the first in {place}"))
                }
                DuplicateDropped => ("duplicate_dropped", format!("repeated bars were dropped, the first in {place}")),
                CoarserDropped => ("coarser_dropped", format!("bars gave way to finer ones, the first in {place}")),
                ZoneAssumed => {
                    ("zone_assumed", format!("times in {place} name no zone and were read as {zone}; --tz sets it"))
                }
                FilesPassedOver => (
                    "files_passed_over",
                    format!(
                        "files that are named after no symbol of the document were not read, the first being {place}"
                    ),
                ),
                SymbolAssumed => ("symbol_assumed", place),
                MissingDays => ("missing_days", place),
                MissingHours => ("missing_hours", place),
                OtherCompany => (
                    "other_company",
                    format!("prices from before the company had its symbol were dropped, the first of {place}"),
                ),
                UnappliedSplit => ("unapplied_split", place),
                SplitWithoutMove => ("split_without_move", place),
            };
            Receipt { kind: kind.into(), count, message }
        };
        self.remarks.take().sorted_by(|a, _, b, _| a.cmp(b)).map(receipt).collect()
    }
}
