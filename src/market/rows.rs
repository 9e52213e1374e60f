//! Each market as a row of data.

use super::calendar::{Day, is_weekday};
use super::{Date, Settlement, Terms, TimeOfDay, Weekdays, globex, nyse};

type Rules = fn(Date) -> Option<Day>;

/// All that sets one calendar apart from another.
pub(crate) struct CalendarRow {
    pub name: &'static str,
    /// As `USING` names it.
    pub code: &'static str,
    /// Yahoo's endings of its symbols.
    pub endings: &'static [&'static str],
    pub currency: &'static str,
    pub zone: &'static str,
    pub weekdays: Weekdays,
    /// Those of a full day.
    pub hours: Day,
    /// The usual close of a half day.
    pub early_close: Option<TimeOfDay>,
    /// The first and last times of day at which anything trades, where that is known.
    pub extended_hours: Option<(TimeOfDay, TimeOfDay)>,
    /// The rules of its days, and their first year. Other years are in `exchanges.txt`, or are unknown.
    pub rules: Option<(i16, Rules)>,
    /// Whether a day is a holiday, though it trades.
    pub is_thin: fn(Date) -> bool,
    pub sessions_per_year: u32,
    /// Those of a symbol that has none of its own.
    pub terms: Terms,
}

const NYSE: CalendarRow = CalendarRow {
    name: "NYSE",
    code: "XNYS",
    endings: &[],
    currency: "USD",
    zone: "America/New_York",
    weekdays: Weekdays(0x1f),
    hours: nyse::FULL_DAY,
    early_close: Some(nyse::EARLY_CLOSE),
    extended_hours: Some((TimeOfDay::at(4, 0), TimeOfDay::at(20, 0))),
    rules: Some((nyse::FIRST_YEAR, nyse::day)),
    is_thin: |_| false,
    sessions_per_year: 252,
    terms: Terms::SHARE,
};

const CRYPTO: CalendarRow = CalendarRow {
    name: "crypto",
    code: "crypto",
    zone: "UTC",
    weekdays: Weekdays(0x7f),
    hours: Day::new((0, 0), (24, 0)),
    early_close: None,
    extended_hours: None,
    rules: Some((i16::MIN, |_| Some(Day::new((0, 0), (24, 0))))),
    sessions_per_year: 365,
    terms: Terms::COIN,
    ..NYSE
};

const FUTURES: CalendarRow = CalendarRow {
    name: "futures",
    code: "futures",
    hours: globex::FULL_DAY,
    early_close: Some(globex::HOLIDAY_CLOSE),
    // Until 2012 they traded to 17:30.
    extended_hours: Some((globex::FULL_DAY.open, TimeOfDay::at(24 + 17, 30))),
    rules: Some((nyse::FIRST_YEAR, globex::day)),
    is_thin: |date| !super::Calendar::Nyse.trades_on(date),
    terms: Terms { settlement: Settlement::OnMargin, ..Terms::SHARE },
    ..NYSE
};

const FOREX_DAY: Day = Day::new((17, 0), (24 + 17, 0));
const FOREX: CalendarRow = CalendarRow {
    name: "forex",
    code: "forex",
    hours: FOREX_DAY,
    early_close: None,
    extended_hours: None,
    rules: Some((i16::MIN, |date| is_weekday(date).then_some(FOREX_DAY))),
    is_thin: |date| matches!((date.month(), date.day()), (1, 1) | (12, 25)),
    sessions_per_year: 260,
    terms: Terms { settlement: Settlement::Pair, ..Terms::SHARE },
    ..NYSE
};

/// `times` are the open, the close and a half day's close, as `930` for 09:30; a zero is none.
const fn exchange(
    code: &'static str,
    endings: &'static [&'static str],
    currency: &'static str,
    zone: &'static str,
    [open, close, early]: [u32; 3],
) -> CalendarRow {
    let hours = Day::new((open / 100, open % 100), (close / 100, close % 100));
    let early_close = if early == 0 { None } else { Some(TimeOfDay::at(early / 100, early % 100)) };
    CalendarRow {
        name: code,
        code,
        endings,
        currency,
        zone,
        hours,
        early_close,
        extended_hours: None,
        rules: None,
        ..NYSE
    }
}

const fn with_lunch(row: CalendarRow, from: TimeOfDay, to: TimeOfDay) -> CalendarRow {
    CalendarRow { hours: Day { lunch: Some((from, to)), ..row.hours }, ..row }
}

/// In the order of `Calendar`.
pub(super) static ROWS: [CalendarRow; super::Calendar::ALL.len()] = [
    NYSE,
    CRYPTO,
    FUTURES,
    FOREX,
    exchange("XLON", &["L"], "GBP", "Europe/London", [800, 1630, 1230]),
    exchange("XETR", &["DE"], "EUR", "Europe/Berlin", [900, 1730, 1400]),
    exchange("XPAR", &["PA"], "EUR", "Europe/Paris", [900, 1730, 1405]),
    exchange("XAMS", &["AS"], "EUR", "Europe/Amsterdam", [900, 1730, 1405]),
    exchange("XMAD", &["MC"], "EUR", "Europe/Madrid", [900, 1730, 1400]),
    exchange("XSWX", &["SW"], "CHF", "Europe/Zurich", [900, 1730, 0]),
    exchange("XTSE", &["TO"], "CAD", "America/Toronto", [930, 1600, 1300]),
    with_lunch(
        exchange("XTKS", &["T"], "JPY", "Asia/Tokyo", [900, 1530, 0]),
        TimeOfDay::at(11, 30),
        TimeOfDay::at(12, 30),
    ),
    with_lunch(
        exchange("XHKG", &["HK"], "HKD", "Asia/Hong_Kong", [930, 1600, 1200]),
        TimeOfDay::at(12, 0),
        TimeOfDay::at(13, 0),
    ),
    exchange("XASX", &["AX"], "AUD", "Australia/Sydney", [1000, 1600, 1410]),
    exchange("XBOM", &["BO", "NS"], "INR", "Asia/Kolkata", [915, 1530, 0]),
    exchange("BVMF", &["SA"], "BRL", "America/Sao_Paulo", [1000, 1800, 0]),
];
