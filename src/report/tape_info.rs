//! What a tape holds and how it was read, for people.

use indexmap::IndexMap;
use serde::Serialize;

use super::{counted, table};
use crate::diagnostic::printable;
use crate::instance::{Holding, Profile};
use crate::market::{Calendar, Ratio, Receipt, Symbol, grouped};
use crate::tape::SymbolChange;

const MAX_ROWS: usize = 12;
const MAX_EXAMPLES: usize = 3;

#[derive(Serialize)]
pub struct TapeInfo {
    pub calendar: Calendar,
    pub readings: Vec<Reading>,
    #[serde(flatten)]
    pub profile: Profile,
    pub symbol_changes: Vec<Renaming>,
    pub receipts: Vec<Receipt>,
}

#[derive(Serialize)]
pub struct Renaming {
    date: String,
    symbol: Symbol,
    to: Symbol,
}

impl From<&SymbolChange> for Renaming {
    fn from(change: &SymbolChange) -> Self {
        Self { date: change.date.to_string(), symbol: change.from.clone(), to: change.to.clone() }
    }
}

/// Files that were read in the same way.
#[derive(Serialize)]
pub struct Reading {
    files: Vec<String>,
    notes: Vec<String>,
}

impl TapeInfo {
    pub fn text(&self) -> String {
        let mut sections = vec![self.readings(), self.contents(), self.symbols()];
        sections.extend(self.actions().into_iter().chain([self.findings()]));
        if self.profile.skips_weekends {
            sections
                .push("The prices run through weekends, when the NYSE is closed. For coins, pass --crypto.\n".into());
        } else if self.profile.sessions == 0 && self.calendar == Calendar::Nyse {
            sections.push("No event falls in a Session of the NYSE. For coins, pass --crypto; else see --tz.\n".into());
        }
        printable(&sections.join("\n"))
    }

    fn readings(&self) -> String {
        let reading = |Reading { files, notes }: &Reading| {
            let others =
                if files.len() > 1 { format!(" and {}", counted(files.len() - 1, "other file")) } else { "".into() };
            format!("{}{others}\n", files[0]) + &notes.iter().map(|note| format!("  {note}\n")).collect::<String>()
        };
        let shown: String = self.readings.iter().take(MAX_ROWS).map(reading).collect();
        shown + &rest(self.readings.len(), "reading")
    }

    fn contents(&self) -> String {
        let Profile { events, first, last, bar_lengths, sessions, first_session, last_session, .. } = &self.profile;
        let counts = [events.bars, events.quotes, events.trades, events.regimes, events.clocks];
        let kinds = counts.into_iter().zip(["bar", "quote", "trade", "regime tag", "clock event"]);
        let kinds: Vec<_> = kinds.filter(|(count, _)| *count > 0).map(|(count, kind)| counted(count, kind)).collect();
        let days =
            first_session.as_ref().zip(last_session.as_ref()).map(|(first, last)| format!(", {first} to {last}"));
        let calendar = self.calendar.row().name;
        let rows = [
            ("Events", kinds.join(", ")),
            ("Bar length", some_of(bar_lengths, bar_lengths.len() as u64)),
            ("Span", first.zip(*last).map(|(first, last)| format!("{first} to {last}")).unwrap_or_default()),
            (
                "Sessions",
                format!("{} on the {calendar} calendar{}", grouped((*sessions).into()), days.unwrap_or_default()),
            ),
        ];
        let rows =
            rows.into_iter().filter(|(_, value)| !value.is_empty()).map(|(name, value)| vec![name.into(), value]);
        format!("Contents\n{}", table("ll", &rows.collect::<Vec<_>>()))
    }

    fn symbols(&self) -> String {
        let symbols = &self.profile.symbols;
        let rows: Vec<_> = symbols.iter().take(MAX_ROWS).map(symbol_row).collect();
        format!("Symbols\n{}{}", table("lrl", &rows), rest(symbols.len(), "symbol"))
    }

    /// Dividends are the most by far, so they come last.
    fn actions(&self) -> Option<String> {
        let row = |date: &String, symbol: &Symbol, what| vec![date.clone(), symbol.to_string(), what];
        let of_kind = |kind| self.profile.actions.iter().filter(move |action| action.kind == kind);
        let changes = self
            .symbol_changes
            .iter()
            .map(|change| row(&change.date, &change.symbol, format!("becomes {}", change.to)));
        let splits = of_kind("split")
            .filter_map(|split| Some(row(&split.date, &split.symbol, format!("split of {}", Ratio::of(split.value)?))));
        let dividends =
            of_kind("dividend").map(|paid| row(&paid.date, &paid.symbol, format!("dividend of {}", paid.value)));
        let rows: Vec<_> = changes.chain(splits).chain(dividends).take(MAX_ROWS).collect();
        let count = self.symbol_changes.len() + self.profile.actions.len();
        (count > 0).then(|| format!("Actions\n{}{}", table("lll", &rows), rest(count, "action")))
    }

    fn findings(&self) -> String {
        let findings = [
            ("missing_session", &self.profile.missing_session, "trading days without events"),
            ("outside_session", &self.profile.outside_session, "events that a run skips"),
            (
                "straddles_open",
                &self.profile.straddles_open,
                "bars from before the open, of which a run uses the close",
            ),
            ("crossed_quote", &self.profile.crossed_quote, "bids above the ask, which a run drops"),
            ("suspected_split", &self.profile.suspected_split, "moves overnight that may need adjusted prices"),
        ];
        let row = |kind: &str, count: u64, message| vec![kind.into(), format!("{}×", grouped(count.into())), message];
        let found = findings.into_iter().filter(|(_, finding, _)| finding.count > 0).map(|(kind, finding, what)| {
            row(kind, finding.count, format!("{what}: {}", some_of(&finding.examples, finding.count)))
        });
        // The zone already stands among the notes of each file.
        let receipts = self.receipts.iter().filter(|receipt| receipt.kind != "zone_assumed");
        let rows: Vec<_> =
            found.chain(receipts.map(|receipt| row(&receipt.kind, receipt.count, receipt.message.clone()))).collect();
        if rows.is_empty() {
            return "No missing days or hours, events outside Sessions, crossed quotes or suspected splits.\n".into();
        }
        format!("Findings\n{}", table("lrl", &rows))
    }
}

impl Reading {
    /// Groups files by their notes, of which the layout goes first.
    pub fn of(files: impl IntoIterator<Item = (String, impl IntoIterator<Item = String>)>) -> Vec<Self> {
        let mut groups: IndexMap<Vec<String>, Vec<String>> = IndexMap::new();
        for (file, notes) in files {
            let mut notes = Vec::from_iter(notes);
            notes.sort_by_key(|note| !note.starts_with("layout"));
            groups.entry(notes).or_default().push(file);
        }
        groups.into_iter().map(|(notes, files)| Self { files, notes }).collect()
    }
}

fn symbol_row((symbol, holding): (&Symbol, &Holding)) -> Vec<String> {
    let expiries = match (holding.expiries.first(), holding.expiries.last()) {
        (Some(first), Some(last)) if first != last => format!("{} expiries, {first} to {last}", holding.expiries.len()),
        (Some(only), _) => format!("expiring {only}"),
        _ => return vec![symbol.to_string(), counted(holding.events, "event")],
    };
    let (events, contracts) = (counted(holding.option_events, "event"), counted(holding.contracts, "contract"));
    vec![symbol.to_string(), counted(holding.events, "event"), format!("options: {events}, {contracts}, {expiries}")]
}

fn some_of(examples: &[String], count: u64) -> String {
    let shown: Vec<_> = examples.chunk_by(PartialEq::eq).map(|alike| alike[0].as_str()).take(MAX_EXAMPLES).collect();
    shown.join(", ") + if count > MAX_EXAMPLES as u64 { ", …" } else { "" }
}

fn rest(count: usize, noun: &str) -> String {
    match count.saturating_sub(MAX_ROWS) {
        0 => String::new(),
        more => format!("  and {}; --json lists them all\n", counted(more, &format!("other {noun}"))),
    }
}
