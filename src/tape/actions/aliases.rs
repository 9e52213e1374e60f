//! Gives a company that changed its symbol the one name that the document has for it.

use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

use indexmap::{IndexMap, IndexSet};

use crate::market::{Contract, Date, Symbol, SymbolId, TimeOfDay, Timestamp};
use crate::tape::TapeError;
use crate::tape::error::Fault;
use crate::tape::ledger::{Ledger, Remark};
use crate::tape::stream::Rows;

/// For each name, the days on which it stands for one of the document's, or else for a company that is not wanted.
type Spans = IndexMap<Symbol, Vec<(Range<Date>, Option<Symbol>)>>;
/// For each name, the other name in each of its changes.
type Links<'a> = BTreeMap<(&'a Symbol, Date), &'a Symbol>;
type Renumbering = Vec<(Range<Timestamp>, Option<SymbolId>)>;

pub struct Aliases {
    ledger: Rc<Ledger>,
    spans: Spans,
    /// How many changes the spans were made from. A live tape may bring more.
    changes: Option<usize>,
    /// By symbol, once it has had an event.
    renumberings: Vec<Option<Renumbering>>,
}

impl Aliases {
    pub fn new(ledger: Rc<Ledger>) -> Self {
        Self { ledger, spans: Spans::new(), changes: None, renumberings: Vec::new() }
    }

    /// Renames events, and drops those of another company that once had one of the document's names.
    pub fn apply(&mut self, rows: &mut Rows) -> Result<(), TapeError> {
        let changes = self.ledger.book.borrow().changes.len();
        if self.changes.replace(changes) != Some(changes) {
            (self.spans, self.renumberings) = (spans(&self.ledger), Vec::new());
        }
        if self.spans.is_empty() {
            return Ok(());
        }
        let mut kept = 0;
        for row in 0..rows.events.len() {
            let mut event = rows.events[row];
            let span = self.renumbering(event.symbol)?.iter().find(|(span, _)| span.contains(&event.start()));
            match span.filter(|_| event.has_prices()).map(|(_, symbol)| *symbol) {
                Some(None) => {
                    self.ledger.remark(Remark::OtherCompany, 1, || self.ledger.name(event.symbol).to_string());
                    continue;
                }
                Some(Some(symbol)) => event.symbol = symbol,
                None => {}
            }
            (rows.events[kept], rows.places[kept]) = (event, rows.places[row]);
            kept += 1;
        }
        rows.truncate(kept);
        Ok(())
    }

    /// What a name of that date is delivered as, if at all.
    pub fn name_on(&self, name: Symbol, date: Date) -> Option<Symbol> {
        let span = self.spans.get(&name).into_iter().flatten().find(|(span, _)| span.contains(&date));
        span.map_or(Some(name), |(_, given)| given.clone())
    }

    /// The name, and the others that its company has had.
    pub fn names_of<'a>(&'a self, name: &'a Symbol) -> impl Iterator<Item = &'a Symbol> {
        let others =
            self.spans.iter().filter(move |(_, spans)| spans.iter().any(|(_, given)| given.as_ref() == Some(name)));
        others.map(|(other, _)| other).chain([name])
    }

    fn renumbering(&mut self, id: SymbolId) -> Result<&Renumbering, TapeError> {
        if self.renumberings.len() <= id.index() {
            self.renumberings.resize(id.index() + 1, None);
        }
        if self.renumberings[id.index()].is_none() {
            self.renumberings[id.index()] = Some(self.look_up(id)?);
        }
        Ok(self.renumberings[id.index()].get_or_insert_default())
    }

    /// An option follows its root.
    fn look_up(&self, id: SymbolId) -> Result<Renumbering, TapeError> {
        let (name, zone) = (self.ledger.name(id), self.ledger.options.needs.calendar.zone());
        let contract = Contract::parse(&name);
        let midnight = |date| match date {
            Date::MIN => Timestamp::EARLIEST,
            Date::MAX => Timestamp::NEVER,
            _ => zone.instant(date, TimeOfDay::MIDNIGHT),
        };
        let number = |given: &Symbol| {
            let option = contract.clone().map(|contract| Contract { root: given.clone(), ..contract }.symbol());
            let id = self.ledger.intern(option.as_ref().unwrap_or(given));
            id.map_err(|(Fault::OfFile(cause) | Fault::OfRow(cause))| TapeError::new(cause))
        };
        let spans = self.spans.get(contract.as_ref().map_or(&name, |contract| &contract.root)).into_iter().flatten();
        spans
            .map(|(days, given)| {
                Ok((midnight(days.start)..midnight(days.end), given.as_ref().map(number).transpose()?))
            })
            .collect()
    }
}

/// Follows each of the document's symbols through its changes. Two names that it has both are left apart.
fn spans(ledger: &Ledger) -> Spans {
    let (book, mut spans) = (ledger.book.borrow(), Spans::new());
    let needed: IndexSet<_> = ledger.options.needs.symbols.iter().collect();
    let next: Links = book.changes.iter().map(|((date, from), (to, _))| ((from, *date), to)).collect();
    let previous: Links = book.changes.iter().map(|((date, from), (to, _))| ((to, *date), from)).collect();
    for &own in &needed {
        let mut add = |name: &Symbol, days: Range<Date>| {
            if !needed.contains(name) {
                spans.entry(name.clone()).or_default().push((days, Some(own.clone())));
            }
        };
        // A name that several companies have had means the last of them.
        let (taken, left) = (latest(&previous, own, Date::MAX), latest(&next, own, Date::MAX));
        let mut later = left.filter(|(left, _)| taken.is_none_or(|(taken, _)| taken < *left));
        while let Some((since, name)) = later {
            later = next
                .range((name, since)..(name, Date::MAX))
                .map(|((_, date), to)| (*date, *to))
                .find(|(date, _)| *date > since);
            add(name, since..later.map_or(Date::MAX, |(until, _)| until));
        }
        let mut earlier = taken;
        while let Some((until, name)) = earlier {
            earlier = latest(&previous, name, until);
            let first = book.first_days.get(name).copied().unwrap_or(Date::MIN);
            add(name, earlier.map_or(first, |(since, _)| since)..until);
        }
        if let Some(first) = book.first_days.get(own) {
            spans.entry(own.clone()).or_default().push((Date::MIN..*first, None));
        }
    }
    spans
}

fn latest<'a>(links: &Links<'a>, name: &'a Symbol, before: Date) -> Option<(Date, &'a Symbol)> {
    links.range((name, Date::MIN)..(name, before)).next_back().map(|((_, date), other)| (*date, *other))
}
