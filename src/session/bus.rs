//! A Session's log: JSON Lines in one canonical form, whose SHA-256 is its `SimRunId`.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use sha2::{Digest, Sha256};

use super::blotter::{Blotter, Fill, HeldPosition, OpenBlotter, Wake};
use super::carry::CarryRecord;
use super::inbox::News;
use super::line::LineWriter;
use super::plan::Activity;
use super::revision::Decision;
use crate::check::typed::Side;
use crate::market::{Money, Price, Quantity, Symbol, Timestamp};

/// The version of the Bus, and of the files of a saved run.
pub const FORMAT: u32 = 1;

/// Why an order was sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Reason {
    /// A `DO` or an `ALSO`.
    Entry,
    /// A `RELOAD`.
    Reload,
    /// A `TP`.
    Tp,
    /// A `STOP`.
    Stop,
    /// An `EXIT`.
    Exit,
    /// The end of a window, or an author's order.
    Flatten,
    /// `RISK day-loss`.
    Halt,
    /// An option settled.
    Expiry,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Record<'a> {
    Session {
        format: u32,
        ordinal: u32,
        date: &'a str,
        open: Timestamp,
        close: Timestamp,
        settings: &'a RawValue,
        document: &'a RawValue,
        #[serde(skip_serializing_if = "<[_]>::is_empty")]
        imports: &'a [String],
    },
    /// A ticket was sent. Without a limit, it is at the market.
    Order {
        time: Timestamp,
        id: u32,
        plan: PlanInstance<'a>,
        reason: Reason,
        side: Side,
        legs: &'a [(&'a Symbol, Quantity)],
        #[serde(skip_serializing_if = "Option::is_none")]
        limit: Option<Price>,
    },
    Amend {
        time: Timestamp,
        id: u32,
        limit: Option<Price>,
    },
    Cancel {
        time: Timestamp,
        id: u32,
        why: &'a str,
    },
    /// A position's resting stop and targets were placed or read anew.
    Levels {
        time: Timestamp,
        plan: PlanInstance<'a>,
        stop: Option<Price>,
        targets: Vec<Price>,
    },
    Fill(Fill),
    /// A round trip ended.
    Trade {
        time: Timestamp,
        plan: &'a Arc<str>,
        pnl: Money,
    },
    Receipt {
        time: Timestamp,
        kind: &'a str,
        count: u64,
        message: &'a str,
    },
    Wake(Wake),
    /// An answer to the wake before it that changed something.
    Answer(AnswerRecord<'a>),
    Settle(&'a Settlement),
    Carry(&'a CarryRecord<'a>),
}

#[derive(Serialize)]
pub struct AnswerRecord<'a> {
    time: Timestamp,
    document: Option<&'a str>,
    imports: &'a [String],
    flatten: bool,
    stand_down: Option<&'a str>,
}

impl<'a> AnswerRecord<'a> {
    pub fn new(time: Timestamp, decision: &'a Decision) -> Self {
        let document = decision.document.as_deref();
        Self {
            time,
            document: document.map(|document| document.canonical.as_str()),
            imports: document.map_or(&[], |document| &document.imports),
            flatten: decision.flatten,
            stand_down: decision.stand_down.as_deref(),
        }
    }
}

/// A plan's name with its Session, as `name@d3`.
pub struct PlanInstance<'a>(pub &'a str, pub u32);

impl Serialize for PlanInstance<'_> {
    fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_str(&format_args!("{}@d{}", self.0, self.1))
    }
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Settlement {
    pub events: u64,
    pub events_sha256: String,
    pub equity: EquityRange,
    pub gap_pnl: Money,
    /// The first and last price of each symbol of the baseline that printed.
    pub baseline: Vec<(Symbol, Price, Price)>,
    pub positions: Vec<HeldPosition>,
    /// Counts for the reader, which follow from the rest and enter no id.
    #[serde(skip)]
    pub activity: Vec<(Arc<str>, Activity)>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct EquityRange {
    pub open: Money,
    pub high: Money,
    pub low: Money,
    pub close: Money,
    pub drawdown: Money,
}

/// Hashes each record, and folds it into the Blotter.
#[derive(Default)]
pub struct Bus {
    hash: Sha256,
    unread: LineWriter,
    /// Whether the bytes are kept until someone takes them.
    is_read: bool,
    pub open: OpenBlotter,
    /// Kept only for an author.
    pub inbox: Option<News>,
}

impl Bus {
    /// Lines that nobody reads are hashed in pieces of this size.
    const CHUNK: usize = 2048;

    pub fn new(is_read: bool, inbox: Option<News>) -> Self {
        Self { is_read, inbox, ..Self::default() }
    }

    #[inline(always)]
    pub fn write(&mut self, record: Record) {
        self.log(&record);
        self.open.absorb(record);
    }

    #[inline(never)]
    fn log(&mut self, record: &Record) {
        self.unread.write(record);
        if !self.is_read && self.unread.length() > Self::CHUNK {
            self.hash.update(self.unread.take());
        }
        if let Some(inbox) = &mut self.inbox {
            inbox.absorb(record, self.open.ordinal);
        }
    }

    /// The lines written since the last call.
    pub fn take_lines(&mut self) -> Vec<u8> {
        let lines = self.unread.take();
        self.hash.update(lines);
        if self.is_read { lines.to_vec() } else { Vec::new() }
    }

    pub fn finish(mut self) -> (Blotter, Vec<u8>) {
        let lines = self.take_lines();
        (self.open.close(format!("{:x}", self.hash.finalize())), lines)
    }
}
