//! The clauses of a plan. Each `[long|short]` has a word for either side.

use super::dice::Dice;
use super::tape::Tape;
use crate::simulation::amount::{self, ONE};
use crate::simulation::calendar::{DAY, Exchange, MINUTE};

pub struct Writer<'a> {
    pub dice: &'a mut Dice,
    pub tape: &'a Tape,
}

impl Writer<'_> {
    pub fn share_clauses(&mut self, is_short: bool) -> Vec<String> {
        let stops = [
            "",
            "STOP -0.2%",
            "STOP -1%",
            "STOP -20%",
            "STOP trail 0.3%",
            "STOP 2 * atr(2, {bar})",
            "STOP [lowest|highest](2, {bar}) [-|+] 0.1%",
            "STOP [lowest|highest](3, {bar}) [-|+] 0.05% peg",
        ];
        vec![
            self.one_of(&["WHEN {trigger}", "WHEN {trigger}", "WHEN {trigger}", ""]),
            self.one_of(&["DO {ticket}"]),
            self.one_of(&["", "", "", "ALSO {ticket}", "RELOAD WHEN {trigger} {ticket} max 3"]),
            self.one_of(&stops[usize::from(is_short || self.tape.exchange == Exchange::Futures)..]),
            self.one_of(&[
                "",
                "",
                "",
                "TP +0.2%",
                "TP +0.1% frac 0.3 TP +0.6%",
                "TP +0.2% frac 0.5 @ spot",
                "TP +0.3% @ mkt",
                "TP sma(3, {bar}) [+|-] 0.15% peg",
            ]),
            self.one_of(&[
                "",
                "",
                "EXIT {exit}",
                "EXIT {exit}",
                "EXIT {exit} @ spot [+|-] 0.05%",
                "EXIT {exit} @ [ask|bid] esc mkt 10m",
                "EXIT {exit} @ moc",
                "EXIT {exit} frac 0.5",
            ]),
            self.one_of(&[
                "",
                "",
                "",
                "CANCEL-IF {trigger}",
                "INVALIDATE {exit}",
                "STOP basis WHEN {trigger}",
                "STOP spot [-|+] 0.1% WHEN {exit}",
                "STOP trail 0.1% WHEN {trigger}",
            ]),
        ]
    }

    pub fn option_clauses(&mut self) -> Vec<String> {
        let tickets = [
            "buy 2 ATM C",
            "buy 0.1R -1 P",
            "buy $600 40delta C",
            "sell 1 ATM P",
            "buy 3 ATM C, sell 3 +1 C",
            "sell 0.1R ATM P, buy 1 (prev - 2) P",
            "sell 2 100 P, buy 2 98 P, sell 2 102 C, buy 2 104 C",
            "buy 1 98 C, sell 2 100 C, buy 1 102 C",
            "buy 2 ATM C, buy 2 ATM P",
            "buy 1 ATM C 1dte, sell 1 ATM C 0dte",
            "buy 100, sell 1 ATM C",
            "buy 100, buy 1 -1 P",
            "buy 100 ALSO sell 1 ATM C",
            "buy 200, sell 2 -1 C 1dte",
            "sell 2 +1 P",
            "buy 200",
        ];
        let limit = self.dice.pick(&["", "", "", "@ mid", "@ mid peg", "@ mid esc mkt 20m"]);
        let again = format!("RELOAD WHEN {{trigger}} {} max 2", self.dice.pick(&tickets[..7]));
        let ticket = self.dice.pick(&tickets);
        // Calls are written only against shares, and a roll's calls need the cover that the old ones had.
        let has_shares = ticket.contains("buy 100") || ticket.contains("buy 200");
        let tending: &[&str] = match ticket {
            "buy 200" => &[
                "WRITE 1 ATM C 1dte",
                "WRITE 2 -1 C 1dte @ mid esc mkt 20m",
                "WRITE 1 ATM C ROLL WHEN {trigger} sell 1 +1 C 1dte",
            ],
            _ if has_shares => &["", "WRITE 1 ATM C 1dte", "ROLL WHEN {trigger} sell 1 -1 C 1dte max 2"],
            "sell 1 ATM P" | "sell 2 +1 P" => {
                &["", "WRITE 1 ATM C 1dte", "WRITE 1 -1 C", "ROLL WHEN {trigger} sell 2 ATM P 1dte"]
            }
            _ => &[
                "",
                "",
                "ROLL WHEN {trigger} buy 2 ATM P 1dte max 1",
                "ROLL WHEN dte <= 1 sell 2 +1 C 1dte, buy 2 +2 C 1dte",
            ],
        };
        vec![
            self.one_of(&["WHEN {trigger}", "WHEN spot > close(tick, 1)", ""]),
            format!("DO {ticket} {limit}"),
            self.one_of(&["", "", &again]),
            self.one_of(tending),
            self.one_of(&["", "", "STOP -25%", "STOP trail 20%"]),
            self.one_of(&["", "", "TP +3%", "TP +1% frac 0.5 TP +30%", "TP +3% @ mid"]),
            self.one_of(&["", "", "", "EXIT {exit}", "EXIT {exit} @ mid", "EXIT {exit} frac 0.5"]),
        ]
    }

    /// Its levels are far, and its options are likely to be assigned.
    pub fn patient_clauses(&mut self, has_options: bool) -> Vec<String> {
        let tickets = [
            "DO sell 1 +1 P WRITE 1 -1 C 1dte",
            "DO sell 2 +2 P 1dte WRITE 1 -1 C 1dte",
            "DO buy 200 WRITE 1 -1 C 1dte",
            "DO buy 100, sell 1 -1 C 1dte",
            "DO buy 300 ALSO sell 2 -2 C 1dte",
            "DO buy 200, sell 2 -1 C 1dte ROLL WHEN {trigger} sell 1 -1 C 1dte max 2",
            "DO buy 2 ATM C 1dte, sell 2 +1 C 1dte",
        ];
        let stops = ["STOP -10%", "STOP trail 3%", "STOP -1.5%"];
        vec![
            self.one_of(if has_options { &tickets } else { &["DO [buy|short] $3500", "DO [buy|short] {size}"] }),
            self.one_of(if has_options { &["", "", "STOP -60%"] } else { &stops }),
            self.one_of(&["", "", "TP +1.5% frac 0.5 TP +40%"]),
            self.one_of(&["", "", "EXIT days_held >= 1 frac 0.5"]),
        ]
    }

    /// Picks a clause, and fills in what its braces name.
    pub fn one_of(&mut self, choices: &[&str]) -> String {
        let mut text = self.dice.pick(choices).to_owned();
        while let Some((before, rest)) = text.split_once('{') {
            let (name, after) = rest.split_once('}').unwrap();
            text = format!("{before}{}{after}", self.part(name));
        }
        text
    }

    fn part(&mut self, name: &str) -> String {
        let is_daily = self.tape.bar == DAY;
        match name {
            "bar" if is_daily => "1d".into(),
            "bar" => format!("{}m", self.tape.bar / MINUTE),
            "trigger" => self.one_of(&[
                "spot > sma(3, {bar})",
                "spot < close({bar}, 1)",
                "spot crosses above ema(4, tick)",
                "spot < lowest(2, {bar})",
                "spot > close(tick, 2)",
                "spot > prior_close",
                "rsi(3, {bar}) < 40",
                if is_daily { "spot < prior_low" } else { "spot > HOD OR spot < LOD" },
                if is_daily { "gap > 0%" } else { "spot > close(tick, 1) within 30m" },
                if is_daily { "ago(spot, 1d, 1) > spot" } else { "spot > ema(5, {bar}) held 30m" },
                if is_daily { "weekday mon-wed" } else { "spot < VWAP" },
                if is_daily { "spot > open" } else { "inMinutes 60" },
            ]),
            "exit" if self.tape.contracts.is_empty() && self.dice.one_in(6) => "pnl < -$3".into(),
            "exit" if is_daily => self.one_of(&["{trigger}", "days_held >= 2"]),
            "exit" => self.one_of(&["{trigger}", "{trigger}", "days_held >= 1", "time_held > 40m", "T-30"]),
            "ticket" => self.one_of(&["[buy|short] {size} {limit}"]),
            "size" => {
                let lot = if self.tape.is_crypto() { 10 } else { ONE };
                let count = self.dice.pick(&[90, 350, 4_000]) * ONE * ONE / self.tape.price / lot * lot;
                self.one_of(&[&amount::write(count.max(lot)), "$300", "$5000", "0.02R", "0.1R"])
            }
            "limit" => self.one_of(&[
                "",
                "",
                "",
                "@ spot",
                "",
                "@ spot [-|+] 0.1%",
                "@ spot [-|+] 0.04% peg",
                "@ spot [-|+] 0.3% esc spot 10m esc mkt 40m",
                "@ join esc [ask|bid] 5m",
                "@ stop spot [+|-] 0.1%",
                "@ stop [highest|lowest](2, {bar})",
                "@ moc",
            ]),
            _ => panic!("no part is called {name}"),
        }
    }
}
