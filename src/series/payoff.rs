//! The worst that a set of option legs and shares can pay at expiry.

use super::Market;
use crate::market::{Legs, Money, Overflow, Price, Quantity, Right, Timestamp};

/// Shares count as a call struck at zero that never expires.
#[derive(Clone, Copy)]
struct Claim {
    right: Right,
    strike: Price,
    expires: Timestamp,
    shares: Quantity,
}

/// The lowest payoff over all prices of the underlier, or none if a short call is uncovered.
///
/// Each expiry may meet its own worst price, so their worst cases add up. Working back from the last,
/// each keeps the long legs that its short legs need and lends the rest to earlier ones.
pub fn worst_payoff(legs: &Legs, market: &Market) -> Result<Option<Money>, Overflow> {
    let claims = legs.iter().map(|leg| match &market[leg.symbol].option {
        Some(option) => {
            let (right, strike) = (option.contract.right, option.contract.strike);
            Claim { right, strike, expires: option.expiry.close, shares: leg.exposure() }
        }
        None => Claim { right: Right::Call, strike: Price::ZERO, expires: Timestamp::NEVER, shares: leg.qty },
    });
    let mut claims: Vec<Claim> = claims.collect();
    claims.sort_by_key(|claim| std::cmp::Reverse(claim.expires));
    let mut expiries = claims.chunk_by(|a, b| a.expires == b.expires).peekable();
    let (mut total, mut lent) = (Money::ZERO, Vec::new());
    while let Some(expiry) = expiries.next() {
        let mut group = [std::mem::take(&mut lent).as_slice(), expiry].concat();
        if expiries.peek().is_some() {
            lent = take_spare_longs(&mut group);
        }
        let Some(worst) = worst_at_one_price(&group)? else { return Ok(None) };
        total += worst;
    }
    Ok(Some(total))
}

/// Leaves in `group` as many long calls and puts as it has short ones, the most protective first.
fn take_spare_longs(group: &mut [Claim]) -> Vec<Claim> {
    group.sort_by_key(|claim| if claim.right == Right::Call { claim.strike } else { -claim.strike });
    let mut spare = Vec::new();
    for right in [Right::Call, Right::Put] {
        let shorts = group.iter().filter(|claim| claim.right == right).map(|claim| claim.shares.min(Quantity::ZERO));
        let mut needed = -shorts.sum::<Quantity>();
        for long in group.iter_mut().filter(|claim| claim.right == right && claim.shares > Quantity::ZERO) {
            let kept = long.shares.min(needed);
            spare.push(Claim { shares: long.shares - kept, ..*long });
            (long.shares, needed) = (kept, needed - kept);
        }
    }
    spare
}

/// A payoff is straight between strikes, so its lowest point is at one of them, at zero or at infinity.
fn worst_at_one_price(group: &[Claim]) -> Result<Option<Money>, Overflow> {
    let calls = group.iter().filter(|claim| claim.right == Right::Call);
    if calls.map(|claim| claim.shares).sum::<Quantity>() < Quantity::ZERO {
        return Ok(None);
    }
    let payoff_at = |spot: Price| -> Result<Money, Overflow> {
        group.iter().map(|claim| claim.right.intrinsic(claim.strike, spot).times(claim.shares)).sum()
    };
    let at_zero = payoff_at(Price::ZERO)?;
    group.iter().try_fold(at_zero, |worst, claim| Ok(worst.min(payoff_at(claim.strike)?))).map(Some)
}
