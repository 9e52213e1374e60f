//! Rows of cells under headings, and what they mean. Delimited text, JSON and Parquet all come through here.

mod action_row;
mod columns;
mod habits;
mod inputs;
mod layouts;
mod mark;
mod option_row;
mod parts;
mod reader;
mod record;

pub use action_row::{ActionReader, Figures};
pub use columns::{Columns, Field, letters, same_name};
pub use layouts::Layout;
pub use mark::DecimalMark;
pub use parts::pair_heading;
pub use reader::TableReader;
pub use record::{Kind, LEAST_SAFE_PRICE, Record, exact_price};

use super::decoder::Shape;
use super::error::quoted;
use super::ledger::Ledger;
use columns::LAST_RANK;
use layouts::{BY_HEADER, Habit};
use parts::Part;

pub const LAYOUTS: &str = "bars need time,open,high,low,close, quotes time,bid,ask and trades time,price";

/// The headings and the index that were last read, and their table. Most files of a folder have the same.
pub type LastTable = Option<((Vec<String>, Option<usize>), Table)>;

#[derive(Clone)]
pub struct Table {
    /// As written; empty if the columns were given by their places.
    pub headings: Vec<String>,
    pub layout: &'static Layout,
    /// By column, the fields that all of a row's parts share.
    pub fields: Vec<Option<Field>>,
    /// Empty unless a row holds several symbols side by side.
    parts: Vec<Part>,
    /// What the lines above the header say of every row.
    titled: Vec<(Field, String)>,
    /// The one symbol that the header names.
    pub ticker: Option<String>,
    /// The columns that the document reads with `INPUT`, each with its name there.
    pub inputs: Vec<(usize, String)>,
}

impl Table {
    /// The column `index` holds the time if none is named for it.
    pub fn of(headings: Vec<String>, index: Option<usize>, ledger: &Ledger) -> Self {
        let (mut last, header) = (ledger.last_table.borrow_mut(), (headings, index));
        last.take_if(|(known, _)| *known != header);
        last.get_or_insert_with(|| (header.clone(), Self::work_out(header.0, index, ledger))).1.clone()
    }

    fn work_out(mut headings: Vec<String>, index: Option<usize>, ledger: &Ledger) -> Self {
        let tickers = parts::take_tickers(&mut headings);
        let (layout, columns) = (Layout::of_header(&headings), ledger.options.columns.as_ref());
        // The user's word comes first, then the layout's, then the usual meaning.
        let meaning = |heading: &String| {
            let own = layout.headings.iter().find(|(_, name)| same_name(name, heading)).map(|(field, _)| (*field, 1));
            match Field::named(heading, columns) {
                given @ Some((_, 0)) => given,
                usual => own.or(usual.map(|(field, rank)| (field, rank + 1))),
            }
        };
        let named: Vec<_> = headings.iter().map(meaning).collect();
        let mut best = [usize::MAX; Field::COUNT];
        named.iter().flatten().for_each(|&(field, rank)| best[field as usize] = best[field as usize].min(rank));
        let winner = |named: Option<(Field, usize)>| {
            let (field, rank) = named.filter(|(field, rank)| best[*field as usize] == *rank)?;
            best[field as usize] -= usize::from(rank > LAST_RANK);
            Some(field)
        };
        let mut table =
            Self { fields: named.into_iter().map(winner).collect(), headings, ..Self::by_place(layout, &[], 0) };
        if let Some(index) = index.filter(|index| !table.has_time() && table.fields[*index].is_none()) {
            table.fields[index] = Some(Field::Time);
        }
        table.find_parts(tickers, ledger);
        table.find_close();
        table.drop_summaries();
        table.find_actions();
        let wanted = ledger.options.needs.inputs.iter();
        table.inputs = wanted.filter_map(|name| Some((table.column_headed(name)?, name.clone()))).collect();
        table
    }

    /// For rows of `width` cells under no header.
    pub fn by_place(layout: &'static Layout, places: &[Option<Field>], width: usize) -> Self {
        let mut fields = places.to_vec();
        fields.resize(width.max(places.len()), None);
        Self {
            headings: Vec::new(),
            layout,
            fields,
            parts: Vec::new(),
            titled: Vec::new(),
            ticker: None,
            inputs: Vec::new(),
        }
    }

    /// For rows whose columns `--columns` lists in order.
    pub fn as_listed(places: &[Option<Field>], width: usize) -> Self {
        Self::by_place(&BY_HEADER, places, width)
    }

    /// Beside an open, a high and a low, the price or the last is the close.
    fn find_close(&mut self) {
        let is_bar = [Field::Open, Field::High, Field::Low].iter().all(|field| self.fields.contains(&Some(*field)));
        let close = ["price", "last", "last_price"].into_iter().find_map(|name| self.column_headed(name));
        if let Some(close) = close.filter(|_| is_bar && !self.has(Field::Close) && !self.has(Field::Kind)) {
            self.fields[close] = Some(Field::Close);
        }
    }

    /// Leaves out prices that tell of earlier trades, or of none, and so are no events of their row's time.
    fn drop_summaries(&mut self) {
        let is_quoted_chain = self.has(Field::Bid) && self.is_chain();
        let lacks_action = self.has(Field::RecordType) && !self.has(Field::Action);
        for held in &mut self.fields {
            held.take_if(|field| {
                (is_quoted_chain && Field::SUMMARIES.contains(field)) || (lacks_action && *field == Field::Price)
            });
        }
    }

    /// Finds the fields of rows that are actions, and leaves out the actions that Yahoo's prices allow for.
    fn find_actions(&mut self) {
        for field in [Field::Ratio, Field::Amount, Field::To] {
            if let Some(column) = self.column_headed(field.name()).filter(|_| self.has(Field::Kind)) {
                self.fields[column].get_or_insert(field);
            }
        }
        let allowed_for: &[Field] = match self.habit() {
            Habit::Yahoo if self.has(Field::AdjustedClose) => &[Field::Split],
            Habit::Yahoo => &[Field::Split, Field::Dividend, Field::CapitalGain],
            _ => return,
        };
        self.fields.iter_mut().for_each(|held| _ = held.take_if(|field| allowed_for.contains(field)));
        self.parts.iter_mut().for_each(|part| part.columns.retain(|(_, field)| !allowed_for.contains(field)));
    }

    pub fn has_action_columns(&self) -> bool {
        [Field::Split, Field::Dividend, Field::AdjustedClose].iter().any(|field| self.has(*field))
    }

    /// Takes a chain's time and its underlier's price from the cells above its header, as Cboe writes them.
    pub fn read_titles(&mut self, titles: &[String]) {
        if self.has_time() || !self.is_chain() {
            return;
        }
        let time = |cell: &String| {
            let time = cell.trim_start_matches("Date:").replace(" at ", " ").replace('@', " ");
            (time.contains(':') && super::stamp::StampReader::new(None).read(time.trim(), 0).is_ok()).then_some(time)
        };
        let labelled = titles.iter().find_map(|cell| cell.strip_prefix("Last:"));
        let price = labelled.or(titles.get(1).map(String::as_str)).filter(|price| price.trim().parse::<f64>().is_ok());
        self.titled.extend(titles.iter().find_map(time).map(|time| (Field::Time, time)));
        self.titled.extend(price.map(|price| (Field::UnderlierPrice, price.to_owned())));
    }

    pub fn has(&self, field: Field) -> bool {
        self.fields.contains(&Some(field))
            || self.parts.first().is_some_and(|part| part.has(field))
            || self.titled.iter().any(|(titled, _)| *titled == field)
    }

    pub fn has_only_inputs(&self) -> bool {
        let tells_more =
            || Field::PRICES.iter().chain(&Field::OF_ACTIONS).chain([&Field::Kind]).any(|field| self.has(*field));
        !self.inputs.is_empty() && !tells_more()
    }

    pub fn has_time(&self) -> bool {
        self.has(Field::Time) || self.has(Field::Date)
    }

    pub fn is_chain(&self) -> bool {
        Field::OF_CHAINS.iter().any(|field| self.has(*field))
    }

    fn column_headed(&self, name: &str) -> Option<usize> {
        self.headings.iter().position(|heading| same_name(heading, name))
    }

    /// Each column that is read, with its field.
    pub fn read_columns(&self) -> impl Iterator<Item = (usize, Field)> {
        let shared = self.fields.iter().enumerate().filter_map(|(column, field)| Some((column, (*field)?)));
        shared.chain(self.parts.iter().flat_map(|part| part.columns.iter().copied()))
    }

    /// What every row holds, unless each says so itself.
    pub fn kind(&self) -> Option<Kind> {
        Kind::of(|field| self.has(field)).ok().filter(|_| !self.has(Field::Kind))
    }

    pub fn shape(&self) -> Shape {
        Shape {
            names_symbols: self.has(Field::Symbol) || self.is_chain(),
            mixes_kinds: self.has(Field::Kind),
            lists_actions: self.has_action_columns(),
        }
    }

    /// Whether the column of symbols alone tells which there are.
    pub fn has_plain_symbols(&self) -> bool {
        self.parts.is_empty() && !self.is_chain()
    }

    pub fn lacks(&self) -> Option<Field> {
        match () {
            () if !self.has_time() => Some(Field::Time),
            () if self.has(Field::Kind) || self.has_only_inputs() => None,
            () => Kind::of(|field| self.has(field)).err(),
        }
    }

    /// Why these are not the headings of a tape.
    pub fn fault(&self, columns: Option<&Columns>) -> Option<String> {
        let headings = || quoted(&self.headings.join(","));
        if let Some(absent) = columns.and_then(|columns| columns.absent_from(&self.headings)) {
            return Some(format!("--columns names `{absent}`, but the headings are {}", headings()));
        }
        if let Some(name) = self.lacks().map(Field::name) {
            let mend = match name {
                "price" => {
                    "name a column of closes with --columns close=HEADING, or one of trades with price=HEADING".into()
                }
                _ => format!("if another heading means it, pass --columns {name}=HEADING"),
            };
            return Some(format!("the headings {} have no `{name}`: {LAYOUTS}; {mend}", headings()));
        }
        let name = self.repeated()?.name();
        Some(format!("two columns are headed `{name}`; name them in order, as in --columns time,_,price"))
    }

    pub fn repeated(&self) -> Option<Field> {
        let mut seen = [false; Field::COUNT];
        self.fields.iter().flatten().copied().find(|field| std::mem::replace(&mut seen[*field as usize], true))
    }

    fn habit(&self) -> Habit {
        self.layout.habit
    }
}
