//! Synthetic options on `AAA`, and their quotes.

use std::collections::BTreeMap;

use super::action::Action;
use super::dice::Dice;
use super::tape::{Day, Event, Row, flawed_quote};
use crate::simulation::amount::{self, Amount, CENT, ONE};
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

    pub fn symbol(&self) -> String {
        let (date, right) = (calendar::write_date(self.expiry).replace('-', ""), if self.is_call { "C" } else { "P" });
        format!("{}{}{right}{:08}", Self::UNDERLIER, &date[2..], self.strike * 1000 / ONE)
    }

    /// What a split makes of it. Strikes are in whole cents.
    pub fn after(self, split: Action) -> Self {
        Self { strike: amount::divide(split.price(self.strike), CENT) * CENT, ..self }
    }
}

/// Some expire on days of the tape, and some on the market day after it.
pub fn list(dice: &mut Dice, days: &[Day]) -> BTreeMap<String, Contract> {
    let after = calendar::days_from(days[days.len() - 1].hours.date + 1, false).take(1);
    let expiries = days.iter().map(|day| day.hours).filter(|_| !dice.one_in(4)).chain(after);
    let mut contracts = BTreeMap::new();
    for Hours { date: expiry, .. } in expiries {
        for (is_call, strike) in [96, 98, 100, 102, 104].into_iter().flat_map(|at| [(true, at), (false, at)]) {
            let contract = Contract { is_call, strike: strike * ONE, expiry };
            contracts.insert(contract.symbol(), contract);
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
            rows.extend((!dice.one_in(absence)).then(|| Row {
                time,
                symbol: symbol.clone(),
                event,
                sizes: [200 * ONE; 2],
            }));
        }
    }
    // A run stops if an option expires with no price in its last hour, neither its own nor its underlier's.
    let (time, spot) = (hours.close - 7 * MINUTE, path[path.len() - 1].1);
    for (symbol, contract) in contracts.iter().filter(|(_, contract)| !is_daily && contract.expiry == hours.date) {
        let value = contract.intrinsic(spot);
        let event = Event::Quote { bid: Some(value - CENT).filter(|bid| *bid > 0), ask: Some(value + 2 * CENT) };
        rows.push(Row { time, symbol: symbol.clone(), event, sizes: [200 * ONE; 2] });
    }
    rows
}
