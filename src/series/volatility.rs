//! The implied volatility of a chain at the money, a fixed number of days out.

use super::{Market, OptionQuotes};
use crate::market::{Price, SymbolId};

impl Market {
    /// Between two expiries, the variance is interpolated. Past the last there is none.
    #[inline(never)]
    pub fn volatility(&self, underlier: SymbolId, days: u32) -> Option<f64> {
        let (spot, today) = (self[underlier].spot?, self.hours.date);
        let is_quoted =
            |it: &&OptionQuotes| it.expiry.date >= today && it.last_middle().is_some() && it.contract.can_be_chosen();
        let chain: Vec<_> = self.recent_chain(underlier).filter(is_quoted).collect();
        let dates = || chain.iter().map(|option| option.expiry.date);
        let wanted = today.checked_add(jiff::Span::new().days(days)).ok()?;
        let at = |date| {
            let options = chain.iter().copied().filter(move |option| option.expiry.date == date);
            Some((f64::from(options.clone().next()?.days_to_expiry(today)), at_the_money(options, spot)?))
        };
        let (days, (far_days, far)) = (f64::from(days), at(dates().filter(|date| *date >= wanted).min()?)?);
        let near = dates().filter(|date| *date < wanted).max().filter(|_| far_days > days).and_then(at);
        let Some((near_days, near)) = near else { return Some(far) };
        let share = (days - near_days) / (far_days - near_days);
        Some(((near * near * near_days * (1.0 - share) + far * far * far_days * share) / days).sqrt())
    }
}

/// The mean of the call's and the put's, at the strike nearest to `spot`.
fn at_the_money<'a>(options: impl Iterator<Item = &'a OptionQuotes> + Clone, spot: Price) -> Option<f64> {
    let strikes = options.clone().map(|option| option.contract.strike);
    let strike = strikes.min_by_key(|strike| ((*strike - spot).abs(), *strike))?;
    let known = options.filter(|option| option.contract.strike == strike).filter_map(OptionQuotes::volatility);
    known.reduce(f64::midpoint)
}
