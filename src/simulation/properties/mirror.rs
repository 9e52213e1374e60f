//! A short on prices mirrored about a level makes the fills of the long, mirrored.

use serde_json::{Value, json};

use super::{fills, for_seeds, same_fills};
use crate::simulation::amount::{self, Amount, ONE};
use crate::simulation::calendar::{DAY, MINUTE};
use crate::simulation::engine;
use crate::simulation::generate::{Dice, Event, Tape, sided};

/// Prices start near half of this.
const SUM: Amount = 100 * ONE;

#[test]
fn a_short_on_mirrored_prices_makes_the_fills_of_the_long() {
    let fills = for_seeds(16, |dice, folder| {
        let tape = &plain_tape(dice);
        let flipped = &mirrored(tape);
        let batches =
            [(tape, "long"), (flipped, "short")].map(|(it, name)| engine::read(it, &it.days, &folder.join(name)));
        let mut count = 0;
        for _ in 0..12 {
            let (text, settings) = (document(dice, tape), settings(dice));
            let run = |side: usize| engine::result(&sided(&text, side == 1), &settings, 0, &batches[side]);
            let (long, short) = (run(0).map_err(|why| why + &text)?, run(1).map_err(|why| why + &text)?);
            let context = format!("{text}{settings}");
            count +=
                same_fills(&context, &fills(&long), &Vec::from_iter(fills(&short).into_iter().map(mirrored_fill)))?;
            if let Some(name) = ["pnl", "max_drawdown", "trades"].into_iter().find(|name| long[name] != short[name]) {
                return Err(format!("{name} is {} and {}\n{context}", long[name], short[name]));
            }
        }
        Ok(count)
    });
    assert!(fills > 2_000, "only {fills} fills were compared");
}

/// Shares in cents, with no action, and none of the wild prices that lie outside the hours.
fn plain_tape(dice: &mut Dice) -> Tape {
    loop {
        let mut tape = Tape::new(dice);
        if tape.price == SUM / 2 && tape.bar > MINUTE && tape.days.iter().all(|day| day.actions.is_empty()) {
            for day in &mut tape.days {
                let start = |time, event| if let Event::Bar { start, .. } = event { start } else { time };
                day.rows.retain(|row| day.hours.open <= start(row.time, row.event) && row.time <= day.hours.close);
            }
            return tape;
        }
    }
}

fn mirrored(tape: &Tape) -> Tape {
    let (mut tape, flip) = (tape.clone(), |price: Amount| SUM - price);
    for row in tape.days.iter_mut().flat_map(|day| &mut day.rows) {
        row.sizes.reverse();
        row.event = match row.event {
            Event::Bar { start, open, high, low, close } => {
                Event::Bar { start, open: flip(open), high: flip(low), low: flip(high), close: flip(close) }
            }
            Event::Quote { bid, ask } => Event::Quote { bid: ask.map(flip), ask: bid.map(flip) },
            Event::Trade { price } => Event::Trade { price: flip(price) },
        };
    }
    tape
}

fn mirrored_fill(mut fill: Value) -> Value {
    fill["price"] = amount::write(SUM - amount::read(&fill["price"])).into();
    fill["side"] = if fill["side"] == "buy" { "sell" } else { "buy" }.into();
    fill
}

/// Nothing that is in proportion to the price can bind, since a mirror does not keep that.
fn settings(dice: &mut Dice) -> Value {
    json!({
        "cash": "10000000",
        "r_usd": "100000",
        "borrow_rate": "0",
        "fill": dice.pick(&["strict-cross-v1", "strict-cross-v1", "touch-v1", "last-price-v1"]),
        "latency": dice.pick(&["0s", "0s", "90s"]),
        "fee_per_share": dice.pick(&["0", "0.0035"]),
        "participation": dice.pick(&[None, Some("1"), Some("0.25")]),
    })
}

/// Each `[long|short]` has a word and its mirror. A second plan may take the other side.
fn document(dice: &mut Dice, tape: &Tape) -> String {
    let limits = ["", "", "", "RISK day-loss $25 -> halt", "activeWindow daily 09:30-16:00 ET onClose flatten"];
    let mut text = format!("USING AAA\nRISK shorts 100%\n{}\n", dice.pick(&limits));
    for index in 0..dice.between(1, 2) {
        let plan = dice.write(&["{when}\nDO {ticket}\n{more}\n{stop}\n{target}\n{exit}\n{tend}\n"], parts);
        let plan = if index == 1 && !dice.one_in(3) { opposite(&plan) } else { plan };
        text += &format!("PLAN p{index} budget 0.5R repeat 9\n{plan}");
    }
    let bar = if tape.bar == DAY { "1d".into() } else { format!("{}m", tape.bar / MINUTE) };
    text.replace("BAR", &bar)
}

fn opposite(text: &str) -> String {
    let pieces = text.split(['[', ']']);
    pieces
        .map(|piece| piece.split_once('|').map_or(piece.into(), |(long, short)| format!("[{short}|{long}]")))
        .collect()
}

fn parts(name: &str) -> &'static [&'static str] {
    match name {
        "when" => &["", "WHEN {trigger}", "WHEN {trigger}"],
        "trigger" => &[
            "spot [>|<] sma(3, BAR)",
            "spot [<|>] close(BAR, 1)",
            "spot crosses [above|below] close(tick, 3)",
            "spot [<|>] [lowest|highest](2, BAR)",
            "spot [>|<] prior_close [+|-] 10c",
            "spot [<|>] [49.9|50.1]",
        ],
        "ticket" => &["[buy|short] 7 {price}", "[buy|short] 150 {price}", "[buy|short] 900 {price}"],
        "price" => &[
            "",
            "",
            "@ moc",
            "@ spot",
            "@ spot [-|+] 3.5c",
            "@ [49.955|50.045]",
            "@ spot [-|+] 2c peg",
            "@ spot [+|-] 5c [cap|floor] [50.2|49.8]",
            "@ spot [-|+] 15c esc spot 10m esc mkt 40m",
            "@ join esc [ask|bid] 5m",
            "@ improve",
            "@ stop [highest|lowest](2, BAR)",
            "@ stop spot [+|-] 4.5c",
            "@ stop [50.105|49.895]",
        ],
        "more" => &[
            "",
            "",
            "ALSO {ticket}",
            "RELOAD WHEN {trigger} {ticket} max 3",
            "RELOAD WHEN spot [<|>] basis [-|+] 5c {ticket} max 2",
        ],
        "stop" => &[
            "STOP 10.5c",
            "STOP -60c",
            "STOP trail 15c",
            "STOP 2 * atr(2, BAR)",
            "STOP [lowest|highest](2, BAR) [-|+] 5c",
            "STOP [lowest|highest](3, BAR) [-|+] 2c peg",
            "STOP sma(3, BAR) [-|+] 20c peg",
            "STOP [47.505|52.495]",
            "STOP basis [-|+] 25c",
        ],
        "target" => &[
            "",
            "TP 10.5c",
            "TP 5c frac 0.3 TP +30c",
            "TP 10c frac 0.5 @ spot",
            "TP 15c @ mkt",
            "TP 1.5 * stop_distance",
            "TP [highest|lowest](3, BAR) peg",
            "TP sma(3, BAR) [+|-] 8c peg",
            "TP [52.5|47.5]",
        ],
        "exit" => &[
            "",
            "EXIT {trigger}",
            "EXIT {trigger} @ moc",
            "EXIT {trigger} frac 0.5",
            "EXIT {trigger} @ spot [+|-] 2.5c",
            "EXIT {trigger} @ [ask|bid] esc mkt 10m",
            "EXIT days_held >= 1",
            "EXIT pnl < -$3",
            "EXIT position [>|<] [100|-100]",
        ],
        "tend" => &[
            "",
            "",
            "CANCEL-IF {trigger}",
            "STOP basis WHEN {trigger}",
            "STOP trail 5c WHEN {trigger}",
            "STOP spot [-|+] 5c WHEN {trigger}",
        ],
        _ => panic!("no part is called {name}"),
    }
}
