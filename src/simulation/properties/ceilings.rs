//! An author can narrow the starting document's `RISK` limits, and never widen them. No plan here has a stop, so all
//! that it pays is at risk.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;

use super::for_seeds;
use crate::simulation::amount::{self, Amount, CENT, ONE};
use crate::simulation::booking::Fill;
use crate::simulation::calendar::MINUTE;
use crate::simulation::checkers::{self, Run, Verdict, ensure};
use crate::simulation::engine::{self, Reading};
use crate::simulation::generate::{Author, Dice, Scenario, Tape};
use crate::simulation::ledger::text;

/// Dollars, and a share of equity. One of them is zero.
#[derive(Clone, Copy)]
struct Ceiling(&'static str, Amount, Amount);

impl Ceiling {
    fn at(self, equity: Amount) -> Amount {
        self.1 + amount::times(self.2, equity)
    }
}

struct Limits {
    allowance: Ceiling,
    per_symbol: Ceiling,
    day_loss: Ceiling,
    positions: usize,
    symbols: &'static str,
}

const WIDE: [&str; 5] = [
    "",
    "RISK allowance 900%",
    "RISK allowance $900000 RISK positions 99 RISK per-symbol $900000 RISK day-loss $900000 -> halt",
    "RISK allowance 900% RISK positions 99 RISK per-symbol 900% RISK day-loss 90% -> halt RISK symbols AAA, BBB",
    "RISK allowance 100% RISK positions 1 RISK per-symbol 900%",
];

impl Limits {
    fn new(dice: &mut Dice) -> Self {
        let (sixty, thirty) = (Ceiling("60%", 0, 60 * CENT), Ceiling("30%", 0, 30 * CENT));
        Self {
            allowance: dice.pick(&[Ceiling("$9000", 9_000 * ONE, 0), Ceiling("9%", 0, 9 * CENT), sixty]),
            per_symbol: dice.pick(&[Ceiling("$6000", 6_000 * ONE, 0), Ceiling("7%", 0, 7 * CENT), thirty]),
            day_loss: dice.pick(&[Ceiling("0.02%", 0, CENT / 50), Ceiling("5%", 0, 5 * CENT)]),
            positions: dice.pick(&[1, 2, 5]),
            symbols: dice.pick(&["AAA", "AAA, BBB", "AAA, BBB"]),
        }
    }

    fn text(&self) -> String {
        let Self { allowance, per_symbol, day_loss, positions, symbols } = self;
        let sums = format!("allowance {} RISK per-symbol {} RISK day-loss {}", allowance.0, per_symbol.0, day_loss.0);
        format!("RISK {sums} -> halt RISK positions {positions} RISK symbols {symbols}")
    }

    fn check(&self, run: &Run) -> Verdict {
        let mut held = BTreeMap::<(&str, &str), Amount>::new();
        for (session, bus) in run.buses.iter().enumerate() {
            let [open, high, close] =
                ["open", "high", "close"].map(|name| amount::read(&run.record(session, "settle")["equity"][name]));
            // What was bought in this Session, by plans that have sold none of it.
            let (mut bought, mut is_halted) = (BTreeMap::<_, Amount>::new(), false);
            for record in bus {
                is_halted |= record["kind"] == "halted";
                if record["type"] != "fill" {
                    continue;
                }
                let (Fill { qty, price, .. }, symbol) = (Fill::read(record), text(&record["symbol"]));
                let (holder, cost) = ((text(&record["plan"]), symbol), amount::times(price, qty));
                let in_symbol: Amount = held.iter().filter(|((_, of), _)| *of == symbol).map(|(_, qty)| qty).sum();
                *held.entry(holder).or_default() += qty;
                held.retain(|_, qty| *qty != 0);
                if qty < 0 {
                    bought.remove(&holder);
                    continue;
                }
                *bought.entry(holder).or_default() += cost;
                ensure!(!is_halted, "{record} buys after a halt");
                ensure!(self.symbols.contains(symbol), "{record} passes RISK symbols");
                ensure!(held.len() <= self.positions, "{record} passes RISK positions");
                ensure!(bought.values().sum::<Amount>() <= self.allowance.at(open), "{record} passes RISK allowance");
                // The Bus does not show the marks of the moment, so they are taken at the Session's lowest.
                let invested = cost + amount::times(run.market.marks(session, symbol)[0], in_symbol);
                ensure!(invested <= self.per_symbol.at(high + invested / 20), "{record} passes RISK per-symbol");
            }
            // A loss that the closing tick brings has no day left to end, and only short bars keep that one small.
            let is_seen = run.scenario.tape.bar <= 5 * MINUTE;
            ensure!(
                is_halted || !is_seen || open - close < 2 * self.day_loss.at(open),
                "d{session} passes RISK day-loss"
            );
        }
        Ok(())
    }
}

fn plans(dice: &mut Dice, symbols: &str) -> String {
    let parts = |part: &str| -> &'static [&'static str] {
        match part {
            "weight" => &["2%", "4%", "5%", "25%"],
            "size" => &["{weight}", "{weight}", "$3000", "$5500"],
            "up" => &["spot > close(tick, 1)", "spot < close(tick, 2)", "rank(spot / close(tick, 1)) == 1"],
            _ => &[],
        }
    };
    let bodies = [
        "DO hold if({up}, {weight}, {weight})",
        "DO hold if({up}, {weight}, 0%)",
        "WHEN {up} DO buy {size} EXIT time_held > 100m",
        "DO buy {size} RELOAD WHEN {up} buy {size} max 3",
    ];
    let plan = |index| format!("PLAN p{index} budget 1R repeat 9 {}\n", dice.write(&bodies, parts));
    format!("USING {symbols} WAKE w every 90m\n{}", String::from_iter((0..3).map(plan)))
}

#[test]
fn no_author_widens_a_limit() {
    let met = Mutex::new(BTreeSet::new());
    let fills = for_seeds(24, |dice, folder| {
        let is_fit = |tape: &Tape| !tape.is_crypto() && tape.symbols.len() == 2;
        let mut tape = std::iter::repeat_with(|| Tape::new(dice)).find(is_fit).unwrap();
        // Without its action, a split is a gap.
        tape.days.iter_mut().for_each(|day| day.actions.clear());
        let (limits, mut scenario) = (Limits::new(dice), Scenario::new(dice, &tape));
        let first = plans(dice, limits.symbols);
        scenario.document.text = format!("{}\n{first}", limits.text());
        let symbols = [limits.symbols, limits.symbols, "AAA, BBB", "BBB"];
        let others = symbols.map(|symbols| plans(dice, symbols));
        let documents = others.iter().chain([&first]).map(|plans| format!("{}\n{plans}", dice.pick(&WIDE)));
        let documents = Vec::from_iter(documents);
        scenario.author = Some(Author::reviewed(dice, documents));
        let settings = &mut scenario.settings;
        (settings.cash, settings.r_usd, settings.leverage) = (100_000 * ONE, 0, ONE);

        let outcome = engine::run(&scenario, &Reading::new(&tape, folder))?;
        let run = Run::new(&scenario, &outcome);
        let verdict = checkers::suited_to(&scenario).try_for_each(|(_, check)| check(&run));
        verdict.and_then(|()| limits.check(&run)).map_err(|fault| format!("{fault}\n{}", scenario.document.text))?;
        let records = || run.buses.iter().flatten();
        let rules = records().filter_map(|record| record["why"].as_object()).flat_map(|why| why.keys().cloned());
        let kinds = records().filter_map(|record| record["kind"].as_str().map(String::from));
        met.lock().unwrap().extend(rules.chain(kinds));
        Ok(records().filter(|record| record["type"] == "fill").count())
    });
    assert!(fills > 500, "only {fills} fills");
    let met = met.into_inner().unwrap();
    for rule in ["over_positions", "over_per_symbol", "over_allowance", "over_share_of_equity", "halted"] {
        assert!(met.contains(rule), "no seed met {rule}: {met:?}");
    }
}
