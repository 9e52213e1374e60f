//! Yahoo's dividends. `Adj Close` over `Close` stays level from day to day, and steps up on an ex-date.

use super::Origin;
use crate::market::{BILLION, Date, Duration, Price, Ratio, SymbolId, Timestamp};
use crate::tape::TapeError;
use crate::tape::ledger::Ledger;

/// How far two days' factors may differ through Yahoo's floats of 32 bits alone.
const FLOAT_NOISE: f64 = 5e-6;
const CENT: i64 = BILLION / 100;

pub struct AdjustedRow {
    pub symbol: SymbolId,
    /// The end of its bar.
    pub end: Timestamp,
    pub close: Price,
    pub adjusted: Price,
    /// The dividend and capital gain, if the file has a column for them.
    pub paid: Option<Price>,
    pub origin: Origin,
}

/// The daily rows of one file.
#[derive(Default)]
pub struct Steps {
    /// For each symbol, the first row and the latest; or all of them, if they may be in any order.
    rows: Vec<Vec<AdjustedRow>>,
}

impl Steps {
    /// A row that is refused is not kept.
    pub fn see(&mut self, row: AdjustedRow, ledger: &Ledger) -> Result<(), TapeError> {
        if self.rows.len() <= row.symbol.index() {
            self.rows.resize_with(row.symbol.index() + 1, Vec::new);
        }
        let rows = &mut self.rows[row.symbol.index()];
        if let Some(last) = rows.last().filter(|_| !ledger.options.sort) {
            let (eve, day) = if last.end < row.end { (last, &row) } else { (&row, last) };
            enter_step(eve, day, ledger)?;
            rows.truncate(1);
        }
        rows.push(row);
        Ok(())
    }

    pub fn finish(self, ledger: &Ledger) -> Result<(), TapeError> {
        for mut rows in self.rows {
            rows.sort_by_key(|row| row.end);
            if ledger.options.sort {
                rows.array_windows().try_for_each(|[eve, day]| enter_step(eve, day, ledger))?;
            }
            // No step leads to the earliest day, so its column stands.
            rows.iter().take(1).try_for_each(|first| enter_dividend(first, first.paid.unwrap_or_default(), ledger))?;
        }
        Ok(())
    }
}

impl AdjustedRow {
    fn date(&self, ledger: &Ledger) -> Date {
        ledger.options.needs.calendar.zone().date(self.end - Duration::NANOSECOND)
    }

    fn factor(&self) -> f64 {
        self.adjusted.0 as f64 / self.close.0 as f64
    }
}

fn enter_step(eve: &AdjustedRow, day: &AdjustedRow, ledger: &Ledger) -> Result<(), TapeError> {
    let (rise, paid) = (day.factor() / eve.factor(), day.paid.unwrap_or_default());
    if eve.end == day.end || (paid == Price::ZERO && (rise - 1.0).abs() <= FLOAT_NOISE) {
        return Ok(());
    }
    let noise = FLOAT_NOISE + [eve.close, eve.adjusted, day.close, day.adjusted].map(rounding).iter().sum::<f64>();
    let (step, doubt) = (eve.close.to_f64() * (1.0 - 1.0 / rise), eve.close.to_f64() * noise / rise);
    if (step - paid.to_f64()).abs() <= doubt {
        return enter_dividend(day, paid, ledger);
    }
    if step.abs() <= doubt {
        return Ok(());
    }
    // Files from before the column of dividends have prices as traded.
    let split =
        Ratio::near(rise, 4, noise + 1e-4).filter(|ratio| ratio.new * 4 >= ratio.old * 5 || ratio.new < ratio.old);
    match split.filter(|_| day.paid.is_none()) {
        Some(ratio) => ledger.book.borrow_mut().split(
            day.date(ledger),
            ledger.name(day.symbol),
            ratio.to_number(),
            day.origin.clone(),
        ),
        None if step > 0.0 => enter_dividend(day, shortest(step, doubt), ledger),
        None if ledger.options.prices_adjusted => Ok(()),
        None => Err(day.origin.refusal(format!(
            "`Adj Close` falls against `Close` from {} to {}, which no dividend or split explains; \
             mend the row, or pass --prices-adjusted to take no dividends",
            eve.date(ledger),
            day.date(ledger)
        ))),
    }
}

fn enter_dividend(day: &AdjustedRow, amount: Price, ledger: &Ledger) -> Result<(), TapeError> {
    if amount == Price::ZERO || ledger.options.prices_adjusted {
        return Ok(());
    }
    ledger.book.borrow_mut().dividend(day.date(ledger), ledger.name(day.symbol), amount, day.origin.clone())
}

/// The share of a price that may have been rounded away. Writers drop zeros, but keep at least cents.
fn rounding(price: Price) -> f64 {
    let place = units().find(|unit| price.0 % unit == 0).unwrap_or(1);
    place as f64 / 2.0 / price.0 as f64
}

/// The amount with the fewest places that is within `doubt`, so that a later download mostly gives the same one.
fn shortest(amount: f64, doubt: f64) -> Price {
    let rounded = |unit: i64| Price(libm::round(amount * (BILLION / unit) as f64) as i64 * unit);
    units().map(rounded).find(|price| (price.to_f64() - amount).abs() <= doubt).unwrap_or(rounded(1))
}

/// From a cent down to a billionth.
fn units() -> impl Iterator<Item = i64> {
    std::iter::successors(Some(CENT), |unit| (*unit > 1).then_some(unit / 10))
}
