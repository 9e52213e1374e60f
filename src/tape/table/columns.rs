//! The fields of a row, and the names that files give them.

use std::fmt;
use std::str::FromStr;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    Time,
    /// Stands for the time, or goes before it.
    Date,
    Symbol,
    Kind,
    Interval,
    Open,
    High,
    Low,
    Close,
    Volume,
    Price,
    Size,
    Bid,
    Ask,
    BidSize,
    AskSize,
    Name,
    Value,
    Dividend,
    Split,
    /// An option's symbol, where the symbol is its underlier's.
    Contract,
    Root,
    Expiry,
    Right,
    Strike,
    UnderlierPrice,
    // Only a vendor's layout, or a table whose rows name their kind, has the rest.
    /// When a bar ends.
    End,
    /// What a record of the book did.
    Action,
    RecordType,
    /// A number in place of a symbol.
    Instrument,
    AdjustedClose,
    CapitalGain,
    /// Of a split.
    Ratio,
    /// Of a dividend.
    Amount,
    /// A new symbol.
    To,
    Venue,
}

/// Each field's names, in the order of `Field`. The first is the plain layout's, and of two in one file the earlier wins.
const NAMES: [(Field, &[&str]); Field::End as usize] = [
    (
        Field::Time,
        &[
            "time",
            "timestamp",
            "datetime",
            "ts_recv",
            "sip_timestamp",
            "window_start",
            "open_time",
            "transact_time",
            "ts_event",
            "participant_timestamp",
            "quote_datetime",
            "quote_readtime",
            "quote_unixtime",
        ],
    ),
    (Field::Date, &["date", "quote_date", "data_date", "trade_date"]),
    (Field::Symbol, &["symbol", "ticker"]),
    (Field::Kind, &["kind"]),
    (Field::Interval, &["interval"]),
    (Field::Open, &["open", "open_price"]),
    (Field::High, &["high", "high_price"]),
    (Field::Low, &["low", "low_price"]),
    (Field::Close, &["close", "close/last", "close_price"]),
    (Field::Volume, &["volume", "vol", "shares_traded", "total_traded_quantity", "no_of_shares", "total_volume"]),
    (Field::Price, &["price"]),
    (Field::Size, &["size", "quantity", "qty", "amount"]),
    (Field::Bid, &["bid", "bid_price", "bid_px_00", "best_bid", "bid_eod"]),
    (Field::Ask, &["ask", "ask_price", "ask_px_00", "best_ask", "best_offer", "ask_eod"]),
    (Field::BidSize, &["bid_size", "bid_sz_00", "bid_size_eod"]),
    (Field::AskSize, &["ask_size", "ask_sz_00", "ask_size_eod"]),
    (Field::Name, &["name"]),
    (Field::Value, &["value"]),
    (Field::Dividend, &["dividend", "dividends", "dividend_amount", "div_cash", "ex-dividend"]),
    (Field::Split, &["split", "stock_splits", "split_coefficient", "split_factor", "split_ratio"]),
    (
        Field::Contract,
        &["contract", "option_symbol", "contract_symbol", "occ_symbol", "occ", "contract_id", "option_root"],
    ),
    (Field::Root, &["root", "underlying", "underlying_symbol", "underlier"]),
    (Field::Expiry, &["expiry", "expiration", "expiration_date", "expiry_date", "expire_date", "exdate"]),
    (Field::Right, &["right", "option_type", "call_put", "put_call", "cp_flag", "type"]),
    (Field::Strike, &["strike", "strike_price"]),
    (Field::UnderlierPrice, &["underlier_price", "underlying_price", "underlying_last"]),
];

impl Field {
    pub const COUNT: usize = Self::Venue as usize + 1;
    /// Any of these makes a file an option chain.
    pub const OF_CHAINS: [Self; 3] = [Self::Contract, Self::Strike, Self::UnderlierPrice];
    /// In a chain of quotes these tell of earlier trades, and so are no events of their row's time.
    pub const SUMMARIES: [Self; 7] =
        [Self::Price, Self::Open, Self::High, Self::Low, Self::Close, Self::Volume, Self::Dividend];
    pub const PRICES: [Self; 7] = [Self::Open, Self::High, Self::Low, Self::Close, Self::Price, Self::Bid, Self::Ask];
    pub const OF_ACTIONS: [Self; 4] = [Self::Split, Self::Dividend, Self::CapitalGain, Self::AdjustedClose];
    pub const BAR_PRICES: [Self; 4] = [Self::Open, Self::High, Self::Low, Self::Close];

    pub fn name(self) -> &'static str {
        match self {
            Self::AdjustedClose => "adjusted close",
            Self::CapitalGain => "capital gain",
            Self::Ratio => "ratio",
            Self::Amount => "amount",
            Self::To => "to",
            _ => NAMES.get(self as usize).map_or("vendor's field", |(_, names)| names[0]),
        }
    }

    pub fn is_amount(self) -> bool {
        (Self::Open as usize..=Self::AskSize as usize).contains(&(self as usize))
            || matches!(self, Self::Dividend | Self::Split | Self::Ratio | Self::Amount)
    }

    /// The field that a column or key of this name holds, and the name's rank among that field's: the lowest wins.
    pub fn named(name: &str, columns: Option<&Columns>) -> Option<(Self, usize)> {
        if let Some(Columns(Naming::ByName(given))) = columns
            && let Some((field, _)) = given.iter().find(|(_, given)| same_name(given, name))
        {
            return Some((*field, 0));
        }
        let plain = NAMES.iter().find(|(_, names)| names[0].eq_ignore_ascii_case(name)).map(|(field, _)| (*field, 1));
        let ranked = |(field, names): &(Self, &[&str])| {
            names.iter().position(|known| same_name(known, name)).map(|rank| (*field, rank + 1))
        };
        plain
            .or_else(|| NAMES.iter().find_map(ranked))
            .or_else(|| is_volume_of_a_coin(name).then_some((Self::Volume, LAST_RANK)))
    }
}

/// Of several columns with this rank, the first wins.
pub const LAST_RANK: usize = 100;

/// `Volume BTC` counts coins, whereas `Volume USD` is money and `Volume MA` an average.
fn is_volume_of_a_coin(name: &str) -> bool {
    const OTHERS: [&str; 16] = [
        "eur", "gbp", "jpy", "krw", "quote", "ma", "sma", "ema", "avg", "mean", "ratio", "delta", "pct", "buy", "sell",
        "to",
    ];
    let name = name.to_lowercase();
    match name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect::<Vec<_>>()[..] {
        ["volume", coin] => {
            let is_word = (2..=5).contains(&coin.len()) && coin.bytes().all(|byte| byte.is_ascii_alphabetic());
            is_word && !coin.contains("usd") && !OTHERS.contains(&coin)
        }
        _ => false,
    }
}

/// Letter case, spaces and punctuation make no difference.
pub fn same_name(a: &str, b: &str) -> bool {
    // Each of many files has its headings held against every layout, and most names differ in their first letter.
    let differ = |(a, b): (u8, u8)| a.is_ascii_alphabetic() && b.is_ascii_alphabetic() && !a.eq_ignore_ascii_case(&b);
    !a.bytes().zip(b.bytes()).next().is_some_and(differ) && (a.eq_ignore_ascii_case(b) || letters(a).eq(letters(b)))
}

pub fn letters(name: &str) -> impl Iterator<Item = char> {
    name.chars().filter(|c| c.is_alphanumeric() || *c == '%').flat_map(char::to_lowercase)
}

/// What a file's columns hold: `time=Day,close=Last` by their headings, or `time,_,price` by their places.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Columns(Naming);

#[derive(Clone, Debug, PartialEq, Eq)]
enum Naming {
    ByName(Vec<(Field, String)>),
    ByPlace(Vec<Option<Field>>),
}

impl Columns {
    pub(in crate::tape) fn by_place(&self) -> Option<&[Option<Field>]> {
        match &self.0 {
            Naming::ByPlace(fields) => Some(fields),
            Naming::ByName(_) => None,
        }
    }

    /// A heading that was asked for and is not among `headings`.
    pub(super) fn absent_from(&self, headings: &[impl AsRef<str>]) -> Option<&str> {
        let Naming::ByName(given) = &self.0 else { return None };
        let mut names = given.iter().map(|(_, name)| name.as_str());
        names.find(|name| !headings.iter().any(|heading| same_name(heading.as_ref(), name)))
    }
}

impl fmt::Display for Columns {
    fn fmt(&self, to: &mut fmt::Formatter) -> fmt::Result {
        let items: Vec<String> = match &self.0 {
            Naming::ByName(given) => {
                given.iter().map(|(field, heading)| format!("{}={heading}", field.name())).collect()
            }
            Naming::ByPlace(fields) => fields.iter().map(|field| field.map_or("_", Field::name).into()).collect(),
        };
        to.write_str(&items.join(","))
    }
}

impl FromStr for Columns {
    type Err = String;
    fn from_str(text: &str) -> Result<Self, String> {
        let mut seen = Vec::new();
        let mut field = |name: &str| match Field::named(name, None) {
            Some((field, _)) if seen.contains(&field) => Err(format!("`{}` is given twice", field.name())),
            Some((field, _)) => Ok(*seen.push_mut(field)),
            None => Err(format!("`{name}` is none of the fields {}", NAMES.map(|(_, names)| names[0]).join(", "))),
        };
        let items = text.split(',').map(str::trim);
        if !text.contains('=') {
            let place = |name| if matches!(name, "" | "_" | "-") { Ok(None) } else { field(name).map(Some) };
            return items.map(place).collect::<Result<_, _>>().map(Naming::ByPlace).map(Self);
        }
        let pair = |item: &str| {
            let (name, heading) = item.split_once('=').ok_or(format!("`{item}` is not FIELD=HEADING"))?;
            Ok((field(name)?, heading.trim().to_owned()))
        };
        items.map(pair).collect::<Result<_, _>>().map(Naming::ByName).map(Self)
    }
}
