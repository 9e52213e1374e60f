//! Which symbol a row is about.

use std::rc::Rc;

use indexmap::IndexMap;

use super::error::{Fault, quoted};
use super::ledger::{Ledger, Remark};
use super::source::Source;
use crate::diagnostic::spreadsheet_safe;
use crate::market::{Contract, Symbol, SymbolId};

const MAX_SYMBOL_BYTES: usize = 128;

/// The symbols of one pass over a file.
pub struct Names {
    ledger: Rc<Ledger>,
    file: String,
    /// From `SYMBOL=path`, and the one symbol in the file that it replaces.
    renamed: Option<(Symbol, Option<Symbol>)>,
    /// The symbol of rows that name none.
    implied: Option<Symbol>,
    /// What the file is named after, if that is not the symbol which it is taken for.
    other_ticker: Option<String>,
    /// A row named no symbol, and none is implied.
    pub is_nameless: bool,
    /// Small letters mean something, as they do at Polygon.
    pub has_suffixes: bool,
    /// The file lists its symbols' splits, or its prices allow for them.
    pub knows_splits: bool,
    spellings: IndexMap<Box<[u8]>, SymbolId>,
    last_spelling: usize,
    /// That of the empty spelling, which then needs no visit to other memory.
    of_unnamed: Option<SymbolId>,
}

impl Names {
    pub fn new(source: &Source, ledger: Rc<Ledger>) -> Self {
        let options = &ledger.options;
        let own = source.stem().and_then(|stem| ledger.needed_by_name(stem));
        let is_a_ticker = |stem: &&str| (1..=5).contains(&stem.len()) && stem.bytes().all(|it| it.is_ascii_uppercase());
        let is_named = source.symbol.is_some() || own.is_some() || options.needs.symbols.is_empty();
        let other_ticker = source.stem().filter(|_| !is_named).filter(is_a_ticker).map(String::from);
        let implied = source.symbol.clone().or(own).or_else(|| match options.needs.symbols.as_slice() {
            _ if source.is_beside_named => None,
            _ if options.unnamed.is_some() => options.unnamed.clone(),
            [] => Some(Symbol::new(source.stem().unwrap_or("X"))),
            [only] => Some(only.clone()),
            _ => None,
        });
        Self {
            file: source.name.clone(),
            renamed: source.symbol.clone().map(|symbol| (symbol, None)),
            implied,
            other_ticker,
            is_nameless: false,
            has_suffixes: false,
            knows_splits: false,
            spellings: IndexMap::new(),
            last_spelling: 0,
            of_unnamed: None,
            ledger,
        }
    }

    /// Takes the symbol that a file names outside its rows, as the document spells it.
    pub fn assume(&mut self, name: &str, whence: &str) {
        if self.renamed.is_none() && name.len() <= MAX_SYMBOL_BYTES && !name.contains(char::is_control) {
            self.ledger.note(&self.file, format!("the symbol is from {whence}"));
            self.other_ticker = None;
            self.implied = Some(self.ledger.needed(name).cloned().unwrap_or_else(|| Symbol::new(name)));
        }
    }

    /// The symbol of a row, given its text, which is empty if the row names none.
    #[inline(always)]
    pub fn id(&mut self, spelling: &[u8]) -> Result<SymbolId, Fault> {
        if let (Some(id), []) = (self.of_unnamed, spelling) {
            return Ok(id);
        }
        match self.spellings.get_index(self.last_spelling) {
            Some((last, id)) if last.len() == spelling.len() && last.iter().eq(spelling) => Ok(*id),
            _ => self.other_id(spelling),
        }
    }

    fn other_id(&mut self, spelling: &[u8]) -> Result<SymbolId, Fault> {
        // A chain is mostly quoted in the same order each time, which spares the hashing.
        if let Some((_, id)) = self.spellings.get_index(self.last_spelling + 1).filter(|(next, _)| ***next == *spelling)
        {
            self.last_spelling += 1;
            return Ok(*id);
        }
        if let Some((index, _, id)) = self.spellings.get_full(spelling) {
            self.last_spelling = index;
            return Ok(*id);
        }
        let symbol = normalized(self.resolve(&String::from_utf8_lossy(spelling))?)?;
        let id = self.ledger.intern(&symbol)?;
        if self.knows_splits {
            self.ledger.book.borrow_mut().splits_known.insert(symbol);
        }
        self.last_spelling = self.spellings.insert_full(spelling.into(), id).0;
        self.of_unnamed = self.of_unnamed.or(spelling.is_empty().then_some(id));
        Ok(id)
    }

    pub fn contract_id(&mut self, contract: &Contract) -> Result<SymbolId, Fault> {
        self.ledger.intern(&normalized(contract.symbol())?)
    }

    /// For a chain, `SYMBOL=path` names the underlier or else the one contract.
    pub fn renamed(&mut self, contract: Contract) -> Result<Contract, Fault> {
        Ok(match self.renamed.as_ref().map(|(given, _)| (given, Contract::parse(given))) {
            Some((_, Some(given))) => self.resolve(contract.symbol().as_str()).map(|_| given)?,
            Some((given, None)) if *given != contract.underlier() => {
                Contract { root: self.resolve(contract.root.as_str())?, ..contract }
            }
            _ => contract,
        })
    }

    /// The symbol that is written so.
    pub fn spelled(&self, name: &str) -> Result<Symbol, Fault> {
        if name.len() > MAX_SYMBOL_BYTES || name.contains(char::is_control) {
            let cause = format!("{} is not a symbol: the limit is {MAX_SYMBOL_BYTES} printable bytes", quoted(name));
            return Err(cause.into());
        }
        Ok(self.respelled(name.trim()))
    }

    /// The symbol that a name stands for in this file.
    pub fn resolve(&mut self, name: &str) -> Result<Symbol, Fault> {
        let written = self.spelled(name)?;
        if written.as_str().is_empty() {
            if let Some((ticker, symbol)) = self.other_ticker.take().zip(self.implied.as_ref()) {
                let mend = format!("if it holds {ticker}, write that in USING");
                let message = || format!("{} names no symbol, and was read as {symbol}; {mend}", self.file);
                self.ledger.remark(Remark::SymbolAssumed, 1, message);
            }
            self.is_nameless = self.implied.is_none() && self.spellings.is_empty();
            return self.implied.clone().ok_or_else(|| {
                let (first, file) = (&self.ledger.options.needs.symbols[0], &self.file);
                match self.is_nameless {
                    true => Fault::OfFile(format!(
                        "the rows name no symbol, and the document has several; \
                         name the file after its symbol, or say which it holds, as in {first}={file}"
                    )),
                    false => Fault::OfRow("this row names no symbol".into()),
                }
            });
        }
        let Some((given, replaced)) = &mut self.renamed else { return Ok(written) };
        let written = Contract::normalize(written.clone()).unwrap_or(written);
        match replaced.get_or_insert(written.clone()) {
            first if *first == written => Ok(given.clone()),
            first => {
                Err(Fault::OfFile(format!("the file holds both {first} and {written}; give it without `{given}=`")))
            }
        }
    }

    /// Without the guard against formulas, and in one spelling for all vendors: `I:SPX` is `SPX`, `BCpC` is `BC.PRC`.
    fn respelled(&self, name: &str) -> Symbol {
        let name = name.strip_prefix('\'').filter(|bare| spreadsheet_safe(bare) == name).unwrap_or(name);
        let is_needed = |name| self.ledger.options.needs.symbols.contains(&Symbol::new(name));
        if let Some(index) = name.strip_prefix("I:").filter(|_| !is_needed(name)) {
            return Symbol::new(index);
        }
        let is_preferred = |[a, p, b]: &[u8; 3]| a.is_ascii_uppercase() && *p == b'p' && b.is_ascii_uppercase();
        let has_suffixes = self.has_suffixes || name.as_bytes().array_windows().any(is_preferred);
        let stem = name.trim_start_matches(|c: char| !c.is_lowercase());
        if !has_suffixes || stem == name || stem.contains(|c: char| c.is_lowercase() && !"prw".contains(c)) {
            return Symbol::new(name);
        }
        Symbol::new(&name.replace('p', ".PR").replace('r', ".RT").replace('w', ".WI"))
    }
}

fn normalized(symbol: Symbol) -> Result<Symbol, String> {
    Contract::normalize(symbol.clone()).map_err(|cause| {
        let name = quoted(symbol.as_str());
        format!("{name} is not an option's symbol: {cause}; the 510 call of 2024-03-04 is SPY240304C00510000")
    })
}
