//! Databento's binary encoding: bars, trades and the top of the book.

use std::io::{self, Cursor, Read};

use dbn::decode::{DbnDecoder, DbnMetadata};
use dbn::{
    BboMsg, CbboMsg, Cmbp1Msg, Mbp1Msg, Mbp10Msg, Metadata, OhlcvMsg, PitSymbolMap, RType, Record, RecordRef, SType,
    Schema, TradeMsg, TsSymbolMap, UNDEF_PRICE, UNDEF_TIMESTAMP, VersionUpgradePolicy,
};

use super::builder::{Builder, Length};
use super::contain::contained;
use super::decoder::{Decoder, Shape};
use super::error::{Fault, quoted};
use super::ledger::Ledger;
use super::source::{Pass, Source, unreadable};
use super::stamp::{Stamp, Written};
use super::{BarStamp, TapeError};
use crate::market::{BILLION, Duration, Price, Quantity, Quote, Symbol, SymbolId, Timestamp, Trade};

const MAX_METADATA_BYTES: u64 = 1 << 29;
const SCHEMAS: &str = "ohlcv, trades, tbbo, tcbbo, bbo, cbbo, mbp-1, cmbp-1 or mbp-10";

/// `DBN` and a version, which no text has after those letters.
pub fn is_magic(start: &[u8]) -> bool {
    matches!(start, [b'D', b'B', b'N', 1..=8])
}

pub struct Dbn {
    name: String,
    decoder: DbnDecoder<Counted>,
    /// The bytes of the metadata and of the whole records so far.
    decoded: u64,
    symbols: Symbols,
    is_live: bool,
}

impl Dbn {
    pub fn open(source: &Source, pass: Pass, ledger: &Ledger) -> Result<Self, TapeError> {
        let (name, mut content) = (source.name.clone(), source.open(pass)?);
        let mut prelude = [0; 8];
        content.read_exact(&mut prelude).map_err(|error| unreadable(&name, &error))?;
        let [_, _, _, version, length @ ..] = prelude;
        let decoded = u64::from(u32::from_le_bytes(length)) + prelude.len() as u64;
        if version > 3 {
            return Err(TapeError::in_file(&name, format!("this is DBN version {version}, but only 1 to 3 are read")));
        }
        if decoded > MAX_METADATA_BYTES {
            return Err(damaged(&name, "its metadata is over the limit of 512 MiB"));
        }
        let content = Counted { inner: Box::new(Cursor::new(prelude).chain(content)), count: 0 };
        let decoder = contained(|| DbnDecoder::with_upgrade_policy(content, VersionUpgradePolicy::AsIs));
        let decoder = decoder.map_err(|cause| damaged(&name, &cause))?;
        let metadata = decoder.metadata();
        let assumed = assumed(metadata.schema).map_err(|cause| TapeError::in_file(&name, cause))?;
        let schema = metadata.schema.map_or("mixed schemas", |schema| schema.as_str());
        ledger.note(&name, format!("layout: Databento DBN version {version}, {schema}"));
        assumed.iter().for_each(|note| ledger.note(&name, *note));
        let symbols = contained(|| Symbols::of(metadata)).map_err(|cause| damaged(&name, &cause))?;
        if symbols.dated.is_empty() && symbols.only.is_none() {
            ledger.note(&name, "an instrument that no mapping record names goes by its number");
        }
        Ok(Self { name, decoder, decoded, symbols, is_live: source.is_live() })
    }
}

impl Decoder for Dbn {
    fn decode(&mut self, builder: &mut Builder) -> Result<bool, TapeError> {
        builder.vouch_for_stamps(BarStamp::Open);
        loop {
            let decoder = &mut self.decoder;
            let record = contained(move || { decoder }.decode_ref()).map_err(|cause| damaged(&self.name, &cause))?;
            let Some(record) = record else {
                // The library takes the end of the bytes for the end of the records, wherever it falls.
                let is_whole = self.decoder.get_ref().count == self.decoded;
                return if is_whole { Ok(false) } else { Err(damaged(&self.name, "it ends inside a record")) };
            };
            self.decoded += record.record_size() as u64;
            builder.place.line += 1;
            builder.row(|builder| self.symbols.build(record, Content::of(record)?, builder))?;
            if builder.is_full() || self.is_live {
                return Ok(true);
            }
        }
    }

    fn shape(&self) -> Shape {
        Shape { names_symbols: true, mixes_kinds: self.decoder.metadata().schema.is_none(), lists_actions: false }
    }

    fn rest_names_only(&mut self, _: &Symbol) -> Result<bool, TapeError> {
        Ok(self.decoder.metadata().mappings.len() == 1)
    }
}

/// What is taken for granted of a schema, or why it cannot be read.
fn assumed(schema: Option<Schema>) -> Result<&'static [&'static str], String> {
    use Schema::*;
    const RECEIVED: &str = "events count from `ts_recv`, when Databento received them";
    Ok(match schema {
        Some(Ohlcv1S | Ohlcv1M | Ohlcv1H) => &["bars are stamped at their start"],
        Some(Ohlcv1D) => &["a bar of a whole UTC day, extended hours included, stands for that date's session"],
        Some(OhlcvEod) => &["a bar stands for the session of its date in UTC"],
        Some(Trades) | None => &[RECEIVED],
        Some(Bbo1S | Bbo1M | Cbbo1S | Cbbo1M) => &[RECEIVED, "the last sale beside each quote is left out"],
        Some(Mbp1 | Cmbp1 | Tbbo | Tcbbo) => &[RECEIVED, "a trade comes after the quote in its record"],
        Some(Mbp10) => &[RECEIVED, "a trade comes after the quote in its record", "only the top of the book is read"],
        Some(other) => return Err(format!("Databento's `{other}` schema cannot be read as a tape; order {SCHEMAS}")),
    })
}

/// What a record says, in Databento's units.
enum Content<'a> {
    Bar(&'a OhlcvMsg, Duration),
    Tick { received: u64, top: Option<([i64; 2], [u32; 2])>, sale: Option<(i64, u32)> },
    Mapping,
    Nothing,
}

impl<'a> Content<'a> {
    fn of(record: RecordRef<'a>) -> Result<Self, Fault> {
        let unfit = |_| Fault::OfFile("this record is damaged; fetch the file again".into());
        // The records of the book share these fields, but no trait.
        macro_rules! book {
            ($message:ty, $is_sale:expr) => {{
                let message = record.try_get::<$message>().map_err(unfit)?;
                let (level, is_sale): (_, fn(&$message) -> bool) = (&message.levels[0], $is_sale);
                let top = Some(([level.bid_px, level.ask_px], [level.bid_sz, level.ask_sz]));
                let sale = is_sale(message).then_some((message.price, message.size));
                Self::Tick { received: message.ts_recv, top, sale }
            }};
        }
        let bar = |length| record.try_get().map(|bar| Self::Bar(bar, length)).map_err(unfit);
        Ok(match record.rtype().map_err(unfit)? {
            RType::Ohlcv1S => bar(Duration::seconds(1))?,
            RType::Ohlcv1M => bar(Duration::minutes(1))?,
            RType::Ohlcv1H => bar(Duration::minutes(60))?,
            RType::Ohlcv1D | RType::OhlcvEod => bar(Duration::DAY)?,
            RType::Mbp0 => {
                let trade = record.try_get::<TradeMsg>().map_err(unfit)?;
                Self::Tick { received: trade.ts_recv, top: None, sale: Some((trade.price, trade.size)) }
            }
            RType::Mbp1 | RType::Tbbo => book!(Mbp1Msg, |message| message.action as u8 == b'T'),
            RType::Mbp10 => book!(Mbp10Msg, |message| message.action as u8 == b'T'),
            RType::Cmbp1 | RType::Tcbbo => book!(Cmbp1Msg, |message| message.action as u8 == b'T'),
            RType::Bbo1S | RType::Bbo1M => book!(BboMsg, |_| false),
            RType::Cbbo1S | RType::Cbbo1M => book!(CbboMsg, |_| false),
            RType::SymbolMapping => Self::Mapping,
            RType::System | RType::InstrumentDef | RType::Status | RType::Statistics | RType::Imbalance => {
                Self::Nothing
            }
            RType::Error => {
                return Err(Fault::OfRow("Databento reported an error here, so data may be missing".into()));
            }
            other => {
                return Err(Fault::OfFile(format!(
                    "`{}` records cannot be read as a tape; order {SCHEMAS}",
                    other.as_str()
                )));
            }
        })
    }
}

/// The names of instruments, which records give by number.
struct Symbols {
    dated: TsSymbolMap,
    /// From the mapping records so far.
    announced: PitSymbolMap,
    /// The one symbol that was ordered.
    only: Option<String>,
}

impl Symbols {
    fn of(metadata: &Metadata) -> dbn::Result<Self> {
        let dated = if metadata.mappings.is_empty() { TsSymbolMap::new() } else { metadata.symbol_map()? };
        let only = match (&metadata.symbols[..], metadata.stype_in) {
            ([only], Some(SType::RawSymbol | SType::Continuous)) if only != "ALL_SYMBOLS" => Some(only.clone()),
            _ => None,
        };
        Ok(Self { dated, announced: PitSymbolMap::new(), only })
    }

    fn find(&self, instrument: u32, time: u64, builder: &mut Builder) -> Result<SymbolId, Fault> {
        let named = self.announced.get(instrument).or_else(|| self.dated.get_for_ts(time, instrument));
        match named.or(self.only.as_ref().filter(|_| self.dated.is_empty())) {
            Some(name) => builder.names.id(name.as_bytes()),
            None if self.dated.is_empty() => builder.names.id(instrument.to_string().as_bytes()),
            None => {
                Err(format!("the file has no symbol for instrument {instrument} on this date; fetch it again").into())
            }
        }
    }

    fn build(&mut self, record: RecordRef, content: Content, builder: &mut Builder) -> Result<(), Fault> {
        let instrument = record.header().instrument_id;
        let is_consolidated = matches!(record.rtype(), Ok(RType::Cmbp1 | RType::Tcbbo | RType::Cbbo1S | RType::Cbbo1M));
        builder.venue = (!is_consolidated).then_some(record.header().publisher_id);
        match content {
            Content::Bar(bar, length) => {
                let written = if length == Duration::DAY { Written::DateAlone } else { Written::Offset(0) };
                let stamp = stamp(bar.hd.ts_event, written)?;
                let symbol = self.find(instrument, bar.hd.ts_event, builder)?;
                match [price(bar.open)?, price(bar.high)?, price(bar.low)?, price(bar.close)?] {
                    [Some(open), Some(high), Some(low), Some(close)] => {
                        builder.bar(
                            stamp,
                            symbol,
                            [open, high, low, close],
                            quantity(bar.volume)?.into(),
                            Length::of(length),
                        )?;
                    }
                    _ => builder.empty_row(),
                }
            }
            Content::Tick { received: UNDEF_TIMESTAMP, .. } => builder.empty_row(),
            Content::Tick { received, top, sale } => {
                let stamp = stamp(received, Written::Offset(0))?;
                let symbol = self.find(instrument, received, builder)?;
                if let Some(([bid, ask], [bid_size, ask_size])) = top {
                    let ((bid, bid_size), (ask, ask_size)) = (side(bid, bid_size)?, side(ask, ask_size)?);
                    builder.quote(stamp, symbol, Quote { bid, ask, bid_size, ask_size })?;
                }
                if let Some((paid, size)) = sale {
                    match price(paid)? {
                        Some(price) => builder.trade(stamp, symbol, Trade { price, size: quantity(size.into())? })?,
                        None => builder.empty_row(),
                    }
                }
            }
            Content::Mapping => contained(|| self.announced.on_record(record)).map_err(Fault::OfFile)?,
            Content::Nothing => {}
        }
        Ok(())
    }
}

fn stamp(nanos: u64, written: Written) -> Result<Stamp, String> {
    let wall = i64::try_from(nanos).ok().filter(|wall| Timestamp(*wall).is_in_range());
    wall.map(|wall| Stamp { wall, written }).ok_or_else(|| "this time is outside the years 1900 to 2099".into())
}

fn price(billionths: i64) -> Result<Option<Price>, String> {
    match billionths {
        UNDEF_PRICE => Ok(None),
        _ if i128::from(billionths).abs() > Price::LIMIT => Err("a price is over the limit of 1,000,000,000".into()),
        _ => Ok(Some(Price(billionths))),
    }
}

fn quantity(count: u64) -> Result<Quantity, String> {
    let billionths = i128::from(count) * i128::from(BILLION);
    (billionths <= Quantity::LIMIT)
        .then_some(Quantity(billionths))
        .ok_or_else(|| format!("a size of {count} is too large"))
}

/// A side without a price has no size either.
fn side(billionths: i64, size: u32) -> Result<(Price, Quantity), String> {
    price(billionths)?.map_or(Ok(Default::default()), |price| Ok((price, quantity(size.into())?)))
}

fn damaged(name: &str, cause: &str) -> TapeError {
    TapeError::in_file(name, format!("the DBN file is cut short or damaged ({}); fetch it again", quoted(cause)))
}

struct Counted {
    inner: Box<dyn Read>,
    count: u64,
}

impl Read for Counted {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        // The library would take an archive's unexpected end for a proper one.
        let count = self.inner.read(buffer).map_err(io::Error::other)?;
        self.count += count as u64;
        Ok(count)
    }
}
