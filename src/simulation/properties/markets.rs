//! The rules hold in a Session that crosses midnight, in one with a lunch break, and over a roll.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::{Value, json};

use super::{fills, for_seeds};
use crate::simulation::amount::{self, Amount, ONE};
use crate::simulation::calendar::{self, Exchange, HOUR, date};
use crate::simulation::generate::{Day, Dice, Event, Row, Tape};
use crate::simulation::ledger::list;
use crate::simulation::{engine, simulate};

/// Gives how many entries there were.
fn under_every_checker(exchange: Exchange) -> usize {
    for_seeds(3, |dice, folder| {
        let found = simulate(dice, |dice| Tape::on(dice, exchange, false), folder);
        found.faults.first().map_or(Ok(found.facts.matches("entry").count()), |(checker, fault)| {
            let document = std::fs::read_to_string(folder.join(&fault[..5])).unwrap_or_default();
            Err(format!("`{checker}` fails on {fault}\n{document}"))
        })
    })
}

#[test]
fn a_session_that_crosses_midnight_keeps_the_rules() {
    assert!(under_every_checker(Exchange::Futures) > 20, "too few entries");
}

#[test]
fn a_session_with_a_lunch_break_keeps_the_rules() {
    assert!(under_every_checker(Exchange::HongKong) > 20, "too few entries");
}

#[test]
fn a_roll_leaves_the_trades_and_the_equity_of_one_continuous_contract() {
    assert!(for_seeds(4, compare) > 5, "too few positions rolled");
}

/// Gives how many positions rolled.
fn compare(dice: &mut Dice, folder: &Path) -> Result<usize, String> {
    let apart = Amount::from(dice.between(-200, 200)) * TICK;
    let (rolled, continuous) =
        (tape(&mut Dice(dice.0), &[("MESZ24", 0), ("MESH25", apart)]), tape(dice, &[("MES", 0)]));
    let (whole, other) =
        (engine::Reading::new(&rolled, folder), engine::read(&continuous, &continuous.days, &folder.join("one")));
    let mut count = 0;
    for _ in 0..6 {
        let side = dice.pick(&["buy", "short"]);
        let plan = "WHEN {trigger} DO SIDE 2 STOP {stop} {target} {exit}";
        let text =
            dice.write(&[&format!("USING MES futures RISK shorts 100% PLAN p budget 1R repeat 3 {plan}")], parts);
        let text = text.replace("SIDE", side);
        let one = engine::result_by_every_path(&text, &json!({}), &whole).map_err(|fault| fault + "\n" + &text)?;
        let other = engine::result(&text, &json!({}), rolled.days[0].hours.date, &other)?;
        let trades = |result: &Value| {
            let own = fills(result).into_iter().filter(|fill| fill["reason"] != "roll");
            let days = list(&result["sessions"]).iter().map(|day| amount::write(amount::read(&day["pnl"])));
            Vec::from_iter(own.map(|it| format!("{} {} {}", it["time"], it["reason"], it["qty"])).chain(days))
        };
        if trades(&one) != trades(&other) {
            return Err(format!("{text}\n  {:?}\n  {:?}", trades(&one), trades(&other)));
        }
        count += fills(&one).iter().filter(|fill| fill["reason"] == "roll").count() / 2;
    }
    Ok(count)
}

const TICK: Amount = ONE / 4;

/// Hourly bars around the roll of 13 December, with each contract so far above one walk.
fn tape(dice: &mut Dice, contracts: &[(&'static str, Amount)]) -> Tape {
    let (mut price, mut days) = (6_000 * ONE, Vec::new());
    for hours in calendar::days_from(date(12, 11), Exchange::Futures).take(6) {
        let mut rows = Vec::new();
        for start in (hours.open..hours.close).step_by(HOUR as usize) {
            let path = [(); 4].map(|()| {
                price += Amount::from(dice.between(-8, 8)) * TICK;
                price
            });
            rows.extend(contracts.iter().map(|(symbol, above)| {
                let path = path.map(|price| price + above);
                let (high, low) = (path.into_iter().max().unwrap(), path.into_iter().min().unwrap());
                let event = Event::Bar { start, open: path[0], high, low, close: path[3] };
                Row { time: start + HOUR, symbol: symbol.to_string(), event, sizes: [1_000 * ONE; 2] }
            }));
        }
        days.push(Day { hours, actions: Vec::new(), rows });
    }
    let (exchange, symbols, contracts) = (Exchange::Futures, vec!["MES"], BTreeMap::new());
    Tape { exchange, bar: HOUR, symbols, price, contracts, days, is_thin: false, is_csv: true, is_local: false }
}

/// No part tells how high the price is, which a roll changes.
fn parts(name: &str) -> &'static [&'static str] {
    match name {
        "trigger" => &[
            "spot > sma(30, 1h) + 1c",
            "spot crosses above ema(5, 1h) + 1c",
            "spot < lowest(9, 1h)",
            "spot > prior_high",
            "spot < close(1d) - atr(3, 1h)",
            "rsi(6, 1h) < 41.3",
            "atClockET 15:00",
        ],
        "stop" => &["1200c", "3000c", "trail $15", "6 * atr(3, 1h)"],
        "target" => &["", "TP 1000c", "TP 500c frac 0.5"],
        "exit" => &["", "", "EXIT spot < basis - $9", "EXIT days_held >= 2"],
        _ => panic!("no part is called {name}"),
    }
}
