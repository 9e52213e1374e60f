//! A symbol's last close: what its actions make of it, and whether its next open agrees with them.

use serde::{Deserialize, Serialize};

use super::Aliases;
use super::book::Listed;
use crate::market::{Action, BILLION, Date, Event, EventKind, Price, Ratio, SessionHours, Symbol};
use crate::tape::ledger::{Ledger, Remark};
use crate::tape::{TapeError, lean};

/// Where a symbol stood before the tapes begin, for a run that goes on from there.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LastClose {
    pub symbol: Symbol,
    /// The last Session in which it had a price.
    #[serde(with = "crate::market::as_text")]
    pub date: Date,
    pub price: Price,
    /// Whether any of its prices so far was not in whole cents.
    pub has_fractions: bool,
}

#[derive(Default)]
pub struct Close {
    /// The last Session in which it had a price.
    pub date: Option<Date>,
    /// Restated for the actions since. Zero while it has had none but one-sided quotes.
    price: Price,
    /// Once it has, quotes no longer set its price.
    has_traded: bool,
    /// Prices in parts of a cent have been adjusted.
    has_fractions: bool,
    /// The split since, and the close before it.
    split: Option<Box<(Listed, Price)>>,
}

impl Close {
    pub fn of(last: &LastClose) -> Self {
        Self { date: Some(last.date), price: last.price, has_fractions: last.has_fractions, ..Self::default() }
    }

    #[inline(always)]
    pub fn follow(&mut self, event: &Event) {
        match &event.kind {
            EventKind::Bar(bar) => (self.price, self.has_traded) = (bar.close, true),
            EventKind::Trade(trade) => (self.price, self.has_traded) = (trade.price, true),
            EventKind::Quote(quote) if !self.has_traded && Price::ZERO < quote.bid && quote.bid <= quote.ask => {
                self.price = quote.bid.middle(quote.ask)
            }
            _ => {}
        }
    }

    /// Takes the actions since the close, in order, and gives them as at most one split and then one dividend.
    pub fn restate(&mut self, due: Vec<Listed>, name: &Symbol, is_skipped: bool) -> Result<Vec<Action>, TapeError> {
        let (mut split, mut paid, before) = (None::<Ratio>, Price::ZERO, self.price);
        for listed in due {
            let (too_large, close) =
                (|| listed.origin.refusal(format!("this split takes {name} past the limits")), self.price);
            if !is_skipped && close > Price::ZERO {
                self.price = listed.action.restate(close).map_err(|_| too_large())?;
            }
            match listed.action {
                Action::Dividend(amount) if close > Price::ZERO && amount >= close => {
                    return Err(listed.origin.refusal(format!(
                        "a dividend of {amount} is not below the price of {name}, which closed at {close}; \
                         write the cash paid for each share, in the currency of the prices"
                    )));
                }
                Action::Dividend(amount) => {
                    paid = Price::from_billionths((paid + amount).billionths()).map_err(|_| too_large())?
                }
                Action::Roll(_) => {}
                Action::Split(ratio) => {
                    let product = |first: Ratio| Ratio::of(first.to_number().times(ratio.to_number()).ok()?);
                    let whole = split.map_or(Some(ratio), product).ok_or_else(too_large)?;
                    (split, paid) = (Some(whole), ratio.divide(paid).map_err(|_| too_large())?);
                    self.split = Some(Box::new((Listed { action: Action::Split(whole), ..listed }, before)));
                }
            }
        }
        let dividend = (paid > Price::ZERO).then_some(Action::Dividend(paid));
        Ok(split.map(Action::Split).into_iter().chain(dividend).filter(|_| !is_skipped).collect())
    }

    /// Takes an event of a Session in which the symbol has no price yet. False if it sets none either.
    #[inline(always)]
    pub fn open(
        &mut self,
        event: &Event,
        hours: &SessionHours,
        ledger: &Ledger,
        aliases: &Aliases,
    ) -> Result<bool, TapeError> {
        let eve = self.date.replace(hours.date);
        let (open, shown) = match event.kind {
            // Of a bar from before the open, only the close counts.
            EventKind::Bar(bar) if bar.start < hours.open => (bar.close, [bar.close; 4]),
            EventKind::Bar(bar) => (bar.open, [bar.open, bar.high, bar.low, bar.close]),
            EventKind::Trade(trade) => (trade.price, [trade.price; 4]),
            EventKind::Quote(quote) if !self.has_traded && Price::ZERO < quote.bid && quote.bid <= quote.ask => {
                (quote.bid.middle(quote.ask), [quote.bid, quote.ask, quote.bid, quote.ask])
            }
            _ => {
                self.date = eve.or(self.date);
                return Ok(false);
            }
        };
        let (split, night) = (self.split.take(), Night { event, date: hours.date, open, ledger });
        match (eve.filter(|_| self.price > Price::ZERO), split) {
            (None, _) => {}
            (Some(_), Some(split)) => night.check_listed(&split.0, split.1)?,
            (Some(eve), None)
                if !self.has_fractions
                    && let Some(ratio) = Ratio::suggested_by(self.price, open) =>
            {
                night.check_unlisted(eve, self.price, ratio, aliases)?
            }
            (Some(_), None) => {}
        }
        self.has_fractions = self.has_fractions
            || !shown.iter().all(|price| price.0.cast_unsigned().is_multiple_of(BILLION as u64 / 100));
        self.follow(event);
        Ok(true)
    }
}

/// A symbol's first price of a Session.
struct Night<'a> {
    event: &'a Event,
    date: Date,
    open: Price,
    ledger: &'a Ledger,
}

impl Night<'_> {
    #[cold]
    fn check_listed(&self, listed: &Listed, close: Price) -> Result<(), TapeError> {
        let Action::Split(ratio) = listed.action else { return Ok(()) };
        let (origin, is_skipped) = (&listed.origin, self.ledger.options.prices_adjusted);
        let moved = || self.describe(close);
        match ratio.shows_in(close, self.open) {
            Some(true) if is_skipped && listed.is_own => {
                let mend = "so its prices are as traded; leave out --prices-adjusted";
                self.object(Remark::UnappliedSplit, format!("{origin}: {}, at this split of {ratio}, {mend}", moved()))
            }
            Some(false) if !is_skipped => {
                let cause = format!(
                    "{origin}: {}, which does not show this split of {ratio}; mend its date, or if the prices already \
                     allow for it, pass --prices-adjusted",
                    moved()
                );
                // A larger move may be the market's own, on top of the split.
                if (self.open - close).abs() <= Price(close.0 / 10) {
                    return self.object(Remark::SplitWithoutMove, cause);
                }
                self.ledger.remark(Remark::SplitWithoutMove, 1, || cause);
                Ok(())
            }
            _ => Ok(()),
        }
    }

    #[cold]
    fn check_unlisted(&self, eve: Date, close: Price, ratio: Ratio, aliases: &Aliases) -> Result<(), TapeError> {
        let (options, name, date) = (&self.ledger.options, self.ledger.name(self.event.symbol), self.date);
        let calendar = options.needs.calendar;
        let is_stock =
            calendar.is_exchange() && !name.as_str().starts_with('^') && !lean::is_known_index(name.as_str());
        let is_known = aliases.names_of(&name).any(|name| self.ledger.book.borrow().splits_known.contains(name));
        if !is_stock || is_known || options.prices_adjusted || calendar.days_after(eve).next() != Some(date) {
            return Ok(());
        }
        let cause = format!(
            "{}, as after a split of {ratio}, but no tape lists its splits; add a file with the header \
             `date,symbol,split,dividend` and the row `{date},{name},{},`, or with a split of 1 if the move is real; \
             if the prices already allow for splits, pass --prices-adjusted",
            self.describe(close),
            ratio.to_number()
        );
        self.object(Remark::UnappliedSplit, cause)
    }

    fn describe(&self, close: Price) -> String {
        format!(
            "{} went from {close} to {} at the open of {}",
            self.ledger.name(self.event.symbol),
            self.open,
            self.date
        )
    }

    /// Refuses a run of a document that reads the symbol, and otherwise only reports.
    fn object(&self, remark: Remark, cause: String) -> Result<(), TapeError> {
        let options = &self.ledger.options;
        if !options.only_reports_splits && options.needs.symbols.contains(&self.ledger.name(self.event.symbol)) {
            return Err(TapeError::new(cause));
        }
        self.ledger.remark(remark, 1, || cause);
        Ok(())
    }
}
