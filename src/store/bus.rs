//! Reads the records that every format of the Bus has in common.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::folder::lines;
use crate::market::{Money, Timestamp};
use crate::session::{Fill, RoundTrip};

/// A record with the number of its line.
pub type Numbered<T> = (usize, T);

#[derive(Default)]
pub struct SavedBus {
    /// The SHA-256 of its bytes.
    pub(super) id: String,
    pub(super) header: Header,
    pub(super) fills: Vec<Numbered<Fill>>,
    pub(super) trades: Vec<Numbered<Trade>>,
    pub(super) wakes: Vec<(Timestamp, Option<Numbered<Answer>>)>,
    pub(super) late_answers: Vec<Numbered<Answer>>,
    pub(super) settle: Numbered<Settle>,
}

#[derive(Default, Deserialize)]
pub struct Header {
    pub date: String,
    pub open: Timestamp,
}

#[derive(Serialize, Deserialize)]
pub struct Trade {
    pub time: Timestamp,
    pub plan: Arc<str>,
    pub pnl: Money,
    /// Format 1 has neither, so they are not compared.
    #[serde(default, skip_serializing)]
    best: Money,
    #[serde(default, skip_serializing)]
    worst: Money,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Answer {
    pub time: Timestamp,
    pub document: Option<String>,
    #[serde(default)]
    pub imports: Vec<String>,
    pub flatten: bool,
    pub stand_down: Option<String>,
    #[serde(default)]
    pub late: bool,
}

#[derive(Default, Deserialize)]
pub struct Settle {
    pub events: u64,
    pub events_sha256: String,
    pub equity: Equity,
}

#[derive(Default, Deserialize)]
pub struct Equity {
    pub open: Money,
    pub close: Money,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Record {
    Session(Header),
    Fill(Fill),
    Trade(Trade),
    Wake {
        time: Timestamp,
    },
    Answer(Answer),
    Settle(Settle),
    Carry {},
    #[serde(other)]
    Other,
}

/// The line at fault, and the cause.
type Fault = Numbered<&'static str>;

impl SavedBus {
    pub(super) fn parse(bytes: &[u8]) -> Result<Self, Fault> {
        match Self::parse_start(bytes)? {
            (bus, true) => Ok(bus),
            _ => Err((lines(bytes).count(), "it does not end with its `carry` record")),
        }
    }

    pub(super) fn round_trips(&self) -> Box<[RoundTrip]> {
        let round_trip = |(line, trade): &Numbered<Trade>| RoundTrip {
            fills_before: self.fills.partition_point(|fill| fill.0 < *line),
            time: trade.time,
            plan: trade.plan.clone(),
            pnl: trade.pnl,
            best: trade.best,
            worst: trade.worst,
        };
        self.trades.iter().map(round_trip).collect()
    }

    /// Reads a Bus that may still be open, and tells whether it is whole.
    pub(super) fn parse_start(bytes: &[u8]) -> Result<(Self, bool), Fault> {
        let (mut bus, mut is_whole) = (Self { id: format!("{:x}", Sha256::digest(bytes)), ..Self::default() }, false);
        for (line, text) in (1..).zip(lines(bytes)) {
            let record = serde_json::from_slice(text).map_err(|_| (line, "this is no Bus record"))?;
            is_whole = matches!(record, Record::Carry {});
            match record {
                Record::Session(header) => bus.header = header,
                Record::Fill(fill) => bus.fills.push((line, fill)),
                Record::Trade(trade) => bus.trades.push((line, trade)),
                Record::Wake { time } => bus.wakes.push((time, None)),
                Record::Answer(answer) if answer.late => bus.late_answers.push((line, answer)),
                Record::Answer(answer) => {
                    bus.wakes.last_mut().ok_or((line, "this answer follows no wake"))?.1 = Some((line, answer));
                }
                Record::Settle(settle) => bus.settle = (line, settle),
                Record::Carry {} | Record::Other => {}
            }
        }
        Ok((bus, is_whole))
    }
}
