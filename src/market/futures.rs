//! Futures: each root's terms, the names of its contracts, and when each ends and is rolled.

use jiff::ToSpan;
use jiff::civil::Weekday;

use super::{Calendar, Date, Price, Symbol};

/// The letters of January to December.
const MONTHS: &str = "FGHJKMNQUVXZ";
const QUARTERS: &str = "HMUZ";

#[derive(Debug)]
pub struct Root {
    pub name: &'static str,
    pub multiplier: u32,
    pub tick: Price,
    /// The months that are ever the front one.
    months: &'static str,
    /// From the first of a contract's month to its last day, or its first notice if that comes sooner.
    ends: fn(Date) -> Option<Date>,
}

const fn index(name: &'static str, multiplier: u32, tick: i64) -> Root {
    Root {
        name,
        multiplier,
        tick: Price(tick),
        months: QUARTERS,
        ends: |first| back(third(first, Weekday::Friday)?, 0),
    }
}

pub const ROOTS: [Root; 10] = [
    index("ES", 50, 250_000_000),
    index("MES", 5, 250_000_000),
    index("NQ", 20, 250_000_000),
    index("MNQ", 2, 250_000_000),
    index("RTY", 50, 100_000_000),
    index("YM", 5, 1_000_000_000),
    Root { months: MONTHS, ends: |first| back(first - 1.month() + 24.days(), 3), ..index("CL", 1_000, 10_000_000) },
    Root { months: "GJMQZ", ends: first_notice, ..index("GC", 100, 100_000_000) },
    Root { ends: first_notice, ..index("ZN", 1_000, 15_625_000) },
    Root { ends: |first| back(third(first, Weekday::Wednesday)?.yesterday().ok()?, 1), ..index("6E", 125_000, 50_000) },
];

fn third(first: Date, weekday: Weekday) -> Option<Date> {
    first.nth_weekday_of_month(3, weekday).ok()
}

fn first_notice(first: Date) -> Option<Date> {
    back(first.yesterday().ok()?, 0)
}

/// So many business days before the last one that is not after `day`.
fn back(day: Date, count: usize) -> Option<Date> {
    day.series(-1.day()).filter(|day| Calendar::Nyse.trades_on(*day)).nth(count)
}

impl Root {
    /// That of a root or a contract, if it is listed.
    pub fn of(symbol: &Symbol) -> Option<&'static Self> {
        ROOTS.iter().find(|root| root.name == Self::name_in(symbol))
    }

    /// The `ES` of `ESZ13`, of Yahoo's `ES=F` and of Databento's `ES.C.0`.
    pub fn name_in(symbol: &Symbol) -> &str {
        let text = symbol.as_str();
        let continuous = ["=F", ".C.0", ".V.0", ".N.0"].into_iter().find_map(|ending| text.strip_suffix(ending));
        continuous.or(split(text).map(|(root, ..)| root)).unwrap_or(text)
    }
}

/// One contract. Those of a root are ordered by their months.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Future {
    pub root: Symbol,
    /// The first day of its month.
    pub month: Date,
}

/// The root, the month from 1, and the year's digits.
fn split(name: &str) -> Option<(&str, i8, &str)> {
    let through_month = name.trim_end_matches(|c: char| c.is_ascii_digit());
    let (root, letter) = through_month.split_at_checked(through_month.len().checked_sub(1)?)?;
    let digits = &name[through_month.len()..];
    let is_root = !root.is_empty() && root.bytes().all(|byte| byte.is_ascii_alphanumeric());
    (is_root && matches!(digits.len(), 1 | 2 | 4)).then_some((root, MONTHS.find(letter)? as i8 + 1, digits))
}

impl Future {
    /// Whether it is written as a contract is.
    pub fn is_named(symbol: &Symbol) -> bool {
        split(symbol.as_str()).is_some()
    }

    /// A name that tells its year, as `ESZ13` does and `ESZ3` does not.
    pub fn named(symbol: &Symbol) -> Option<Self> {
        split(symbol.as_str()).filter(|(.., digits)| digits.len() > 1)?;
        Self::traded_in(symbol, 1970)
    }

    /// The contract that a name stood for in that year: the first, from the year before on, whose digits fit.
    pub fn traded_in(symbol: &Symbol, year: i16) -> Option<Self> {
        let (root, month, digits) = split(symbol.as_str())?;
        let written: i16 = digits.parse().ok()?;
        let year = match digits.len() {
            4 => written,
            count => year - 1 + (written - (year - 1)).rem_euclid(10_i16.pow(count as u32)),
        };
        let month = Date::new(year, month, 1).ok().filter(|_| (1900..2200).contains(&year))?;
        Some(Self { root: Symbol::new(root), month })
    }

    pub fn symbol(&self) -> Symbol {
        Symbol::new(&format!("{}{}{:02}", self.root, self.letter(), self.month.year() % 100))
    }

    fn letter(&self) -> &'static str {
        &MONTHS[self.month.month() as usize - 1..][..1]
    }

    fn end(&self) -> Option<Date> {
        (Root::of(&self.root)?.ends)(self.month)
    }

    /// The day at whose close a position in it is closed.
    pub fn last_day_held(&self) -> Option<Date> {
        back(self.end()?, 1)
    }

    /// The day at whose close the root leaves it: the last before the week in which it ends. Nothing if it is never the
    /// front one.
    pub fn roll_day(&self) -> Option<Date> {
        let end =
            self.end().filter(|_| Root::of(&self.root).is_some_and(|root| root.months.contains(self.letter())))?;
        back(end - (end.weekday().to_monday_zero_offset() + 1).days(), 0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_read_by_the_year_in_which_it_trades() {
        let read = |name, year| Future::traded_in(&Symbol::new(name), year).map(|it| it.month.to_string());
        assert_eq!(read("ESZ3", 2013).unwrap(), "2013-12-01");
        assert_eq!(read("ESH0", 2019).unwrap(), "2020-03-01");
        assert_eq!(read("6EH99", 1998).unwrap(), "1999-03-01");
        assert_eq!(read("CLF2025", 2024).unwrap(), "2025-01-01");
        assert_eq!(
            ["ES", "6E", "ESZ3-ESH4", "ESA24", "Z24", "ESZ123"].map(|name| read(name, 2024)),
            [const { None }; 6]
        );
        assert_eq!(Future::named(&Symbol::new("ESZ3")), None);
        assert_eq!(["ESZ13", "ES=F", "es.c.0", "ES"].map(|name| Root::of(&Symbol::new(name)).unwrap().name), ["ES"; 4]);
    }

    #[test]
    fn each_root_ends_and_rolls_by_its_own_rule() {
        let days = |name| {
            let future = Future::named(&Symbol::new(name)).unwrap();
            [future.roll_day(), future.last_day_held(), future.end()]
                .map(|day| day.map_or("-".into(), |day| day.to_string()))
        };
        assert_eq!(days("ESH24"), ["2024-03-08", "2024-03-14", "2024-03-15"]);
        // Its third Friday is Juneteenth.
        assert_eq!(days("NQM26"), ["2026-06-12", "2026-06-17", "2026-06-18"]);
        assert_eq!(days("CLK20"), ["2020-04-17", "2020-04-20", "2020-04-21"]);
        assert_eq!(days("GCZ24"), ["2024-11-22", "2024-11-27", "2024-11-29"]);
        assert_eq!(days("GCV24"), ["-", "2024-09-27", "2024-09-30"]);
        assert_eq!(days("ZNH24"), ["2024-02-23", "2024-02-28", "2024-02-29"]);
        assert_eq!(days("6EH24"), ["2024-03-15", "2024-03-15", "2024-03-18"]);
    }
}
