//! Writes records as lines of JSON. The frequent ones are written by hand, to the same bytes as serde's and several
//! times as fast, since they would otherwise be half of what a trade or a quiet Session costs.

mod brief;
mod frequent;
#[cfg(test)]
mod tests;
mod text;

use std::sync::Arc;

use brief::Brief;
use text::{Pen, Text};

use super::{CarryRecord, EquityRange, Name, Note, OwedEvaluation, PlanRecord, PositionRecord, Record, Settlement};
use crate::market::{List, Timestamp, prefetch, rarely};

/// So many stay in the cache.
const FEW_NAMES: usize = 64;

/// Records that wait to be written. That is quicker for many together, and another thread can do it.
#[derive(Default)]
pub struct Drafts {
    briefs: Vec<Brief>,
    /// What those keep apart, in order: names, and whole lines.
    names: String,
    text: Text,
    /// By number, whether a name has been set down, here or in earlier drafts.
    is_named: Vec<bool>,
}

/// Turns a run's drafts into its lines.
#[derive(Default)]
pub struct Writer {
    pub lines: Text,
    /// By number. They are its own, since a count of references is slow to share between cores.
    names: Vec<Arc<str>>,
}

impl Drafts {
    /// Adds a frequent record, and gives whether it was one.
    #[inline(always)]
    pub fn add_brief(&mut self, record: &Record) -> bool {
        let Some(brief) = Brief::of(
            record,
            #[inline(always)]
            |name| {
                if self.is_named.get(name.number as usize) != Some(&true) {
                    self.add_name(name);
                }
                name.number
            },
        ) else {
            return false;
        };
        if let Record::Wake { names, .. } = record {
            self.names.push_str(names);
        }
        self.briefs.push_new(|| brief);
        true
    }

    #[cold]
    fn add_name(&mut self, Name { number, text }: Name) {
        *self.is_named.grown_to(number as usize) = true;
        self.names.push_str(text);
        self.briefs.push(Brief::Name(number, text.len()));
    }

    /// Each name is then set down again when it next comes.
    pub fn forget_names(&mut self) {
        self.is_named.clear();
    }

    /// Adds any other record, as its whole line.
    pub fn add_line(&mut self, record: &Record) {
        let start = self.text.length;
        if once_a_session(record, &mut self.text).is_none() {
            self.text.length = start;
            write_by_serde(record, &mut self.text);
        }
        self.briefs.push(Brief::Written(self.text.length - start));
    }

    /// The bytes that they take as they are.
    #[inline(always)]
    pub fn size(&self) -> usize {
        size_of_val(&self.briefs[..]) + self.names.len() + self.text.length
    }

    /// Takes the other's after its own.
    pub fn append(&mut self, other: &mut Self) {
        self.briefs.append(&mut other.briefs);
        self.names.push_str(&other.names);
        other.names.clear();
        self.text.extend(other.text.take());
    }
}

impl Writer {
    /// Empties the drafts into its lines, and shows `see` the frequent records.
    #[inline(never)]
    pub fn write(&mut self, drafts: &mut Drafts, mut see: impl FnMut(&Record)) {
        if self.names.len() > FEW_NAMES {
            self.prefetch_names(&drafts.briefs);
        }
        let (mut names, mut text, lines) = (&drafts.names[..], drafts.text.take(), &mut self.lines);
        for brief in drafts.briefs.drain(..) {
            let name;
            (name, names) =
                names.split_at(if let Brief::Wake(_, length) | Brief::Name(_, length) = brief { length } else { 0 });
            match brief {
                Brief::Written(length) => lines.extend(text.split_off(..length).unwrap_or_default()),
                Brief::Name(number, _) => *self.names.grown_to(number as usize) = name.into(),
                _ => brief.as_record(
                    &self.names,
                    name,
                    #[inline(always)]
                    |record| {
                        see(&record);
                        lines.add_frequent(&record).unwrap_or_else(|| rarely(|| write_by_serde(&{ record }, lines)));
                    },
                ),
            }
        }
        drafts.names.clear();
    }

    /// One of many plans trades too seldom to stay in the cache. Asked for together, they wait for the memory once.
    fn prefetch_names(&self, briefs: &[Brief]) {
        let names = || briefs.iter().filter_map(Brief::names).flatten().filter_map(|it| self.names.get(it as usize));
        names().for_each(prefetch);
        names().for_each(|name| prefetch(&**name));
    }
}

fn write_by_serde(record: &Record, text: &mut Text) {
    serde_json::to_writer(&mut *text, record).expect("records hold only text and numbers");
    text.extend(b"\n");
}

/// Gives up on a record that is rare, long or in need of escapes.
fn once_a_session(record: &Record, text: &mut Text) -> Option<()> {
    match record {
        Record::Session { format, ordinal, date, open, close, header } => text.add(|pen| {
            let [settings, document] = header.only_hashes()?;
            let pen = pen.raw(r#"{"type":"session","format":"#).count(*format).raw(r#","ordinal":"#).count(*ordinal);
            let pen = pen.raw(r#","date":""#).name(date)?.raw(r#"","open":""#).time(*open);
            let pen = pen.raw(r#"","close":""#).time(*close).raw(r#"","settings_sha256":""#).raw(settings);
            Some(pen.raw(r#"","document_sha256":""#).raw(document).raw("\"}\n"))
        }),
        Record::Receipt { time, count, note: note @ (Note::NoCosts | Note::OptimisticFills) } => text.add(|pen| {
            let pen = pen.receipt(*time, *count);
            Some(
                pen.raw(r#","kind":""#)
                    .either(matches!(note, Note::NoCosts), "no_costs", "optimistic_fills")
                    .raw("\"}\n"),
            )
        }),
        Record::Receipt { time, count, note: Note::WakeDropped { wakes, spacing } } => text.add(|pen| {
            let pen = pen.receipt(*time, *count);
            let pen = pen.raw(r#","kind":"wake_dropped","wakes":"#).count(*wakes).raw(r#","spacing":""#);
            let (spacing, unit) = spacing.in_largest_unit();
            Some(pen.count(u64::try_from(spacing).ok()?).name(unit)?.raw("\"}\n"))
        }),
        Record::Settle(settlement) => settle(settlement, text),
        Record::Carry(record) => carry(record, text),
        _ => None,
    }
}

fn settle(
    Settlement { events, events_sha256, equity, gap_pnl, positions, .. }: &Settlement,
    text: &mut Text,
) -> Option<()> {
    let EquityRange { open, high, low, close, drawdown } = equity;
    text.add(|pen| {
        let pen =
            pen.raw(r#"{"type":"settle","events":"#).count(*events).raw(r#","events_sha256":""#).raw(events_sha256);
        let pen = pen.raw(r#"","equity":{"open":""#).decimal(open.0).raw(r#"","high":""#).decimal(high.0);
        let pen = pen.raw(r#"","low":""#).decimal(low.0).raw(r#"","close":""#).decimal(close.0);
        let pen = pen.raw(r#"","drawdown":""#).decimal(drawdown.0).raw(r#""},"gap_pnl":""#).decimal(gap_pnl.0);
        Some(pen.raw(r#"","positions":["#))
    })?;
    for (index, held) in positions.iter().enumerate() {
        text.add(|pen| {
            let pen = pen.either(index > 0, r#",{"plan":""#, r#"{"plan":""#).name(&held.plan)?;
            let pen = pen.raw(r#"","symbol":""#).name(held.symbol.as_str())?.raw(r#"","qty":""#).decimal(held.qty.0);
            Some(pen.raw(r#"","mark":""#).decimal(held.mark.billionths()).raw("\"}"))
        })?;
    }
    text.add(|pen| Some(pen.raw("]}\n")))
}

fn carry(record: &CarryRecord, text: &mut Text) -> Option<()> {
    let CarryRecord {
        cash,
        realized,
        plans,
        window: None,
        is_halted: false,
        owed_evaluation,
        wakes_due,
        pending,
        is_stood_down: false,
    } = record
    else {
        return None;
    };
    (wakes_due.is_empty() && pending.is_empty()).then_some(())?;
    text.add(|pen| {
        let pen = pen.raw(r#"{"type":"carry","cash":""#).decimal(cash.0).raw(r#"","realized":""#).decimal(realized.0);
        Some(pen.raw(r#"","plans":["#))
    })?;
    for (index, PlanRecord { plan, entries_filled, position }) in plans.iter().enumerate() {
        text.add(|pen| {
            let pen = pen.either(index > 0, r#",{"plan":""#, r#"{"plan":""#).name(plan)?;
            let pen = pen.raw(r#"","entries_filled":"#).count(*entries_filled).raw(r#","position":"#);
            match position {
                Some(position) => Some(pen.position(position)?.raw("}")),
                None => Some(pen.raw("null}")),
            }
        })?;
    }
    text.add(|pen| match *owed_evaluation {
        OwedEvaluation::None => Some(pen.raw("],\"owed_evaluation\":\"none\"}\n")),
        OwedEvaluation::ClosingTick { is_due: true, is_daily } => {
            let pen = pen.raw(r#"],"owed_evaluation":{"closing_tick":{"is_due":true,"is_daily":"#);
            Some(pen.either(is_daily, "true}}}\n", "false}}}\n"))
        }
        _ => None,
    })
}

impl Pen<'_> {
    /// The fields that every receipt starts with.
    fn receipt(self, time: Timestamp, count: u64) -> Self {
        self.raw(r#"{"type":"receipt","time":""#).time(time).raw(r#"","count":"#).count(count)
    }

    /// One of shares or coins, with at most a stop.
    fn position(self, position: &PositionRecord) -> Option<Self> {
        let PositionRecord { legs, entered, opened, fills, realized, stop, peak, .. } = position;
        let PositionRecord { trails, targets, parts, owed_exit, reloads, rolls, next_ticket, .. } = position;
        let lists = trails.len() + targets.len() + parts.len() + reloads.len() + rolls.len();
        let ([(symbol, qty, cost)], 0, None, None) = (&legs[..], lists, owed_exit, next_ticket) else { return None };
        let pen = self.raw(r#"{"legs":[[""#).name(symbol.as_str())?.raw(r#"",""#).decimal(qty.0).raw(r#"",""#);
        let pen = pen.decimal(cost.0).raw(r#""]],"entered":""#).decimal(entered.0).raw(r#"","opened":""#).time(*opened);
        let mut pen = pen.raw(r#"","fills":"#).count(*fills).raw(r#","realized":""#).decimal(realized.0);
        if let Some(stop) = stop {
            pen = pen.raw(r#"","stop":""#).decimal(stop.billionths());
        }
        Some(pen.raw(r#"","peak":""#).decimal(peak.billionths()).raw("\"}"))
    }
}
