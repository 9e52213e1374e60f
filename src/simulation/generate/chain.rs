//! Synthetic options on `AAA`, and their quotes.

use std::collections::BTreeMap;

use super::action::Action;
use super::dice::Dice;
use super::tape::{Day, Event, Row};
use super::walk::{DEEP, flawed_quote};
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

#[derive(Default)]
pub struct Chain {
    /// By symbol, from before a split and after.
    pub all: BTreeMap<String, Contract>,
    /// Those that are quoted now, by expiry.
    listed: Vec<Contract>,
}

impl Chain {
    /// Some expire on days of the tape, and some on the two market days after it.
    pub fn new(dice: &mut Dice, days: &[Day]) -> Self {
        let after = calendar::days_from(days[days.len() - 1].hours.date + 1, calendar::Exchange::Nyse).take(2);
        let expiries = days.iter().map(|day| day.hours).filter(|_| !dice.one_in(4)).chain(after);
        let strikes = [96, 98, 100, 102, 104].into_iter().flat_map(|at| [(true, at * ONE), (false, at * ONE)]);
        let listed = Vec::from_iter(expiries.flat_map(|Hours { date: expiry, .. }| {
            strikes.clone().map(move |(is_call, strike)| Contract { is_call, strike, expiry })
        }));
        Self { all: listed.iter().map(|contract| (contract.symbol(), *contract)).collect(), listed }
    }

    pub fn follow(&mut self, action: Action) {
        for contract in self.listed.iter_mut().filter(|_| matches!(action, Action::Split { .. })) {
            *contract = contract.after(action);
            self.all.insert(contract.symbol(), *contract);
        }
    }

    /// Quotes the two nearest expiries now and then along the underlier's path, or else three at the close alone.
    pub fn quote(
        &self,
        dice: &mut Dice,
        hours: Hours,
        path: &[(Time, Amount)],
        is_daily: bool,
        calm: i64,
        is_thin: bool,
    ) -> Vec<Row> {
        let last_spot = path[path.len() - 1].1;
        let moments: Vec<_> = match is_daily {
            true => vec![(hours.close, last_spot)],
            false => path.iter().copied().filter(|_| dice.one_in(path.len() as i64 / 14 + 1)).collect(),
        };
        let live =
            self.listed.iter().filter(|contract| contract.expiry >= hours.date).take(if is_daily { 30 } else { 20 });
        let live = Vec::from_iter(live.map(|contract| (contract.symbol(), contract)));
        // On a quiet day, the legs of a spread are seldom live together.
        let (mut rows, absence) = (Vec::new(), if dice.one_in(6) { 2 } else { calm });
        for (time, spot) in moments {
            for (symbol, contract) in &live {
                let at_the_money = Amount::from(60 + 25 * (contract.expiry - hours.date)) * CENT;
                let time_value = (at_the_money - (spot - contract.strike).abs() / 4).max(0) / CENT * CENT;
                let value = contract.intrinsic(spot) + time_value + dice.pick(&[0, 0, 1, 4]) * CENT;
                let half_spread = dice.pick(&[1, 1, 1, 2, 2, 2, 5, 40]) * CENT;
                let time = time + if !is_daily && dice.one_in(calm) { MINUTE } else { 0 };
                let event = flawed_quote(dice, calm, value - half_spread, value + half_spread);
                let sizes = [(); 2].map(|()| if is_thin { dice.pick(&[0, 1, 1, 2, 4, 9]) * ONE } else { DEEP });
                rows.extend((!dice.one_in(absence)).then(|| Row { time, symbol: symbol.clone(), event, sizes }));
            }
        }
        // A run stops if an option expires with no price in its last hour, neither its own nor its underlier's.
        for (symbol, contract) in live.into_iter().filter(|(_, contract)| !is_daily && contract.expiry == hours.date) {
            let value = contract.intrinsic(last_spot);
            let event = Event::Quote { bid: Some(value - CENT).filter(|bid| *bid > 0), ask: Some(value + 2 * CENT) };
            rows.push(Row { time: hours.close - 7 * MINUTE, symbol, event, sizes: [DEEP; 2] });
        }
        rows
    }
}
