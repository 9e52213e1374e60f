//! Prices as they were traded, with their splits and dividends, give the series and the later trades of prices that
//! were adjusted beforehand.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::json;

use super::{fills, for_seeds, same_fills};
use crate::simulation::amount::{self, Amount, CENT, ONE};
use crate::simulation::calendar::{self, DAY, MINUTE, Time, date};
use crate::simulation::engine;
use crate::simulation::generate::{Action, Day, Dice, Event, Row, Tape};

const SYMBOLS: [&str; 2] = ["AAA", "BBB"];

#[test]
fn splits_give_the_series_of_adjusted_prices() {
    let splits = [(2, 1), (3, 2), (7, 1), (1, 3), (21, 20)].map(|(new, old)| Action::Split { new, old });
    assert!(for_seeds(10, |dice, folder| compare(dice, folder, &splits)) > 100, "too few fills were compared");
}

#[test]
fn dividends_give_the_series_of_adjusted_prices() {
    let dividends = [3, 47, 260, 900].map(|cents| Action::Dividend(cents * CENT));
    assert!(for_seeds(10, |dice, folder| compare(dice, folder, &dividends)) > 100, "too few fills were compared");
}

/// From the last action on, when the adjusted prices no longer know the future. Gives how many fills it compared.
fn compare(dice: &mut Dice, folder: &Path, actions: &[Action]) -> Result<usize, String> {
    let traded = tape(dice, actions);
    let last = traded.days.iter().rposition(|day| !day.actions.is_empty()).unwrap();
    let tapes = [(&traded, "traded"), (&adjusted(&traded), "adjusted")];
    let batches = tapes.map(|(tape, name)| engine::read(tape, &tape.days, &folder.join(name)));
    let ticks: usize = traded.days[..last].iter().map(|day| day.rows.len() / SYMBOLS.len()).sum();
    let bars: &[&str] = if traded.bar == DAY { &["1d"] } else { &["30m", "1h", "1d", "tick"] };
    let write = |dice: &mut Dice, text: &str| dice.write(&[text], parts).replace("BAR", dice.pick(bars));

    let mut checked = 0;
    for _ in 0..40 {
        let text = write(dice, "{any}");
        let [Some(one), Some(other)] = batches.each_ref().map(|batches| engine::series(&text, batches)) else {
            continue;
        };
        let agrees = |(a, b): (&f64, &f64)| (a - b).abs() <= 1e-5 * a.abs().max(1.0) || (a.is_nan() && b.is_nan());
        if let Some(late) = one[ticks..].iter().zip(&other[ticks..]).position(|pair| !agrees(pair)) {
            let (one, other) = (one[ticks + late], other[ticks + late]);
            return Err(format!(
                "{late} ticks after the last action, `{text}` is {one}, and on adjusted prices {other}"
            ));
        }
        checked += 1;
    }
    assert!(checked >= 30, "only {checked} expressions check");

    let mut count = 0;
    for _ in 0..5 {
        let plan = "WHEN {trigger} DO buy $3000 {price_paid} STOP {stop} TP 0.5% EXIT {trigger}";
        let text = write(dice, &format!("USING AAA PLAN p budget 1R repeat 5 {plan}"));
        let from = traded.days[last].hours.date;
        let [one, other] = batches.each_ref().map(|batches| engine::result(&text, &json!({}), from, batches));
        count += same_fills(&text, &fills(&one.map_err(|why| why + &text)?), &fills(&other?))?;
    }
    Ok(count)
}

/// Bars that end near $50, with a few actions in their first two thirds. Prices have six places, so that few are equal.
fn tape(dice: &mut Dice, choices: &[Action]) -> Tape {
    let (bar, count) = dice.pick(&[(DAY, 45), (30 * MINUTE, 12)]);
    let mut days =
        Vec::from_iter(calendar::days_from(date(4, 1), calendar::Exchange::Nyse).take(count).map(|hours| Day {
            hours,
            actions: Vec::new(),
            rows: Vec::new(),
        }));
    for symbol in ["AAA", "BBB", dice.pick(&SYMBOLS)] {
        let day = &mut days[dice.between(1, count as i64 * 2 / 3) as usize];
        if day.actions.iter().all(|(other, _)| *other != symbol) {
            day.actions.push((symbol, dice.pick(choices)));
        }
    }
    for symbol in SYMBOLS {
        // The walk goes back in time, so that its end is known.
        let mut price = 50 * ONE;
        for day in days.iter_mut().rev() {
            let length = bar.min(day.hours.close - day.hours.open);
            for start in
                Vec::<Time>::from_iter((day.hours.open..day.hours.close).step_by(length as usize)).into_iter().rev()
            {
                let mut step = || {
                    price = (price + price * Amount::from(dice.between(-6_000, 6_000)) / 1_000_000) / 1000 * 1000;
                    price
                };
                let path = [step(), step(), step(), step()];
                let (high, low) = (path.into_iter().max().unwrap(), path.into_iter().min().unwrap());
                let event = Event::Bar { start, open: path[3], high, low, close: path[0] };
                let sizes = [Amount::from(dice.between(100_000, 900_000)) * ONE; 2];
                day.rows.push(Row { time: start + length, symbol: symbol.into(), event, sizes });
            }
            for (_, action) in day.actions.iter().filter(|(of, _)| *of == symbol) {
                price = if let Action::Dividend(cash) = action { price + cash } else { action.qty(price) };
            }
            day.rows.sort_by_key(|row| row.time);
        }
    }
    let (symbols, contracts) = (SYMBOLS.to_vec(), BTreeMap::new());
    Tape {
        exchange: calendar::Exchange::Nyse,
        bar,
        symbols,
        price: 50 * ONE,
        contracts,
        days,
        is_thin: false,
        is_csv: true,
        is_local: false,
    }
}

fn adjusted(traded: &Tape) -> Tape {
    let mut tape = traded.clone();
    for session in 0..tape.days.len() {
        for (symbol, action) in std::mem::take(&mut tape.days[session].actions) {
            let earlier =
                tape.days[..session].iter_mut().flat_map(|day| &mut day.rows).filter(|row| row.symbol == symbol);
            let mut last_close = None;
            for row in earlier.rev() {
                let Event::Bar { open, high, low, close, .. } = &mut row.event else { continue };
                let last = *last_close.get_or_insert(*close);
                for price in [open, high, low, close] {
                    *price = match action {
                        Action::Dividend(cash) => amount::divide(*price * (last - cash), last),
                        split => split.price(*price),
                    };
                }
                row.sizes = row.sizes.map(|size| action.qty(size));
            }
        }
    }
    tape
}

/// What remembers a truth, such as `held` and `last_when`, gets only conditions that no action changes.
fn parts(name: &str) -> &'static [&'static str] {
    match name {
        "any" => &["{price}", "{price}", "{distance}", "{distance}", "{number}", "{trigger}"],
        "n" => &["2", "3", "5"],
        "plain" => {
            &["close(BAR)", "high(BAR)", "low(BAR, 1)", "open(BAR, 2)", "(close(BAR) of BBB)", "spot", "prior_close"]
        }
        "price" => &[
            "{plain}",
            "{plain}",
            "{plain}",
            "sma({n}, BAR)",
            "highest({n}, BAR)",
            "(lowest({n}, BAR) of BBB)",
            "last_when(close(BAR) > open(BAR), {plain})",
            "ema({n}, 1d, sma({n}, BAR))",
            "sma({n}, BAR, {price})",
            "ema({n}, BAR, {price})",
            "highest({n}, BAR, {price})",
            "lowest({n}, BAR, {price})",
            "ago({price}, BAR, {n})",
            "({plain} + {distance})",
            "max({plain}, 50)",
            "if(close(BAR) > 50, {plain}, {plain})",
        ],
        "distance" => &[
            "atr({n}, BAR)",
            "(prior_high - prior_low)",
            "(close(BAR) - close(BAR) of BBB)",
            "sma(5, BAR, close(BAR) - close(BAR) of BBB)",
            "stdev({n}, BAR, {price})",
            "ema({n}, BAR, {distance})",
            "abs({price} - {plain})",
        ],
        "number" => &[
            "gap",
            "VWAP",
            "rsi({n}, BAR)",
            "rsi({n}, BAR, close(BAR) + {distance})",
            "sma({n}, BAR, volume(BAR))",
            "ema({n}, BAR, volume(BAR) / volume(BAR, 1))",
            "sma({n}, BAR, {price} / {plain})",
            "stdev({n}, BAR, rsi({n}, BAR))",
        ],
        "trigger" => &[
            "close(BAR) > {price} + 1c",
            "spot crosses above 50",
            "spot crosses below 50",
            "sma({n}, BAR) crosses below 50",
            "close(BAR) crosses above {price} + 1c",
            "spot crosses above spot of BBB",
            "rsi({n}, BAR) < 45",
            "{distance} > 30c",
            "volume(BAR) > sma({n}, BAR, volume(BAR))",
        ],
        "price_paid" => &["", "", "@ sma({n}, BAR)", "@ stop highest({n}, BAR)"],
        "stop" => &["1%", "2 * atr({n}, BAR)", "lowest({n}, BAR) - 10c peg", "trail 40c"],
        _ => panic!("no part is called {name}"),
    }
}
