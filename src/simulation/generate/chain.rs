//! Synthetic options on `AAA`, and their quotes.

use std::collections::BTreeMap;

use super::dice::Dice;
use super::tape::{Day, Row, flawed_quote};
use crate::simulation::amount::{Amount, CENT, ONE};
use crate::simulation::calendar::{self, Date, Hours, MINUTE, Time};

#[derive(Clone, Copy)]
pub struct Contract {
    pub is_call: bool,
    pub strike: Amount,
    pub expiry: Date,
}

impl Contract {
    pub const UNDERLIER: &str = "AAA";

    pub fn intrinsic(&self, spot: Amount) -> Amount {
        (if self.is_call { spot - self.strike } else { self.strike - spot }).max(0)
    }
}

/// Some expire on days of the tape, and some on the market day after it.
pub fn list(dice: &mut Dice, days: &[Day]) -> BTreeMap<String, Contract> {
    let after = calendar::days_from(days[days.len() - 1].hours.date + 1, false).take(1);
    let expiries = days.iter().map(|day| day.hours).filter(|_| !dice.one_in(4)).chain(after);
    let mut contracts = BTreeMap::new();
    for Hours { date: expiry, .. } in expiries {
        for (right, strike) in ["C", "P"].into_iter().flat_map(|right| [96, 98, 100, 102, 104].map(|at| (right, at))) {
            let date = calendar::write_date(expiry).replace('-', "");
            let symbol = format!("{}{}{right}{:08}", Contract::UNDERLIER, &date[2..], strike * 1000);
            contracts.insert(symbol, Contract { is_call: right == "C", strike: strike * ONE, expiry });
        }
    }
    contracts
}

/// Quotes the two nearest expiries now and then along the underlier's path, or else at the close alone.
pub fn quote(
    dice: &mut Dice,
    contracts: &BTreeMap<String, Contract>,
    hours: Hours,
    path: &[(Time, Amount)],
    is_daily: bool,
    calm: i64,
) -> Vec<Row> {
    let moments: Vec<_> = match is_daily {
        true => vec![(hours.close, path[path.len() - 1].1)],
        false => path.iter().copied().filter(|_| dice.one_in(path.len() as i64 / 14 + 1)).collect(),
    };
    // On a thin day, the legs of a spread are seldom live together.
    let (mut rows, absence) = (Vec::new(), if dice.one_in(6) { 2 } else { calm });
    for (time, spot) in moments {
        for (symbol, contract) in contracts.iter().filter(|(_, contract)| contract.expiry >= hours.date).take(20) {
            let at_the_money = Amount::from(60 + 25 * (contract.expiry - hours.date)) * CENT;
            let time_value = (at_the_money - (spot - contract.strike).abs() / 4).max(0) / CENT * CENT;
            let value = contract.intrinsic(spot) + time_value + dice.pick(&[0, 0, 1, 4]) * CENT;
            let half_spread = dice.pick(&[1, 1, 1, 2, 2, 2, 5, 40]) * CENT;
            let time = time + if !is_daily && dice.one_in(calm) { MINUTE } else { 0 };
            let event = flawed_quote(dice, calm, value - half_spread, value + half_spread);
            rows.extend((!dice.one_in(absence)).then(|| Row { time, symbol: symbol.clone(), event }));
        }
    }
    rows
}
