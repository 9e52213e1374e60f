//! A document that suits a tape and trades often, with the limits that it states.

use super::dice::Dice;
use super::tape::Tape;
use super::window::{Span, Window};
use crate::simulation::amount::{self, Amount, CENT, ONE};
use crate::simulation::calendar::{self, DAY, Hours, MINUTE, Time, Zone, clock};

pub struct Document {
    pub text: String,
    pub windows: Vec<Window>,
    /// Its `RISK shorts`, as dollars and a share of equity, one of which is zero.
    pub shorts: (Amount, Amount),
    plans: Vec<Plan>,
}

pub struct Plan {
    name: String,
    /// In R.
    pub budget: Amount,
    ttl: Option<Ttl>,
    /// Whether its entries place a stop.
    pub has_stop: bool,
    pub is_once: bool,
    /// Those of its `for`.
    pub sessions: Option<usize>,
    /// The share of its `EXIT … frac`.
    pub part: Option<Amount>,
}

#[derive(Clone, Copy)]
enum Ttl {
    After(Time),
    At(Zone, Time),
}

impl Document {
    pub(super) fn new(dice: &mut Dice, tape: &Tape) -> Self {
        let windows = Window::some(dice, tape);
        let mut plans: Vec<_> = (0..dice.between(1, 3)).map(|index| Plan::new(dice, tape, index)).collect();
        let mut writer = Writer { dice, tape };
        let mut lines = vec![writer.using(), writer.limit(), writer.wake()];
        lines.extend(windows.iter().map(Window::to_string));
        for index in 0..plans.len() {
            let has_options = !tape.contracts.is_empty() && (index == 0 || writer.dice.one_in(2));
            let clauses = if has_options { writer.option_clauses() } else { writer.share_clauses() };
            plans[index].has_stop = clauses.iter().any(|line| line.starts_with("STOP") && !line.contains("WHEN"));
            lines.push(writer.header(&plans[index]));
            lines.extend(clauses);
            // A `ttl` counts from arming, which the Bus does not show.
            let next = plans.get(index + 1).filter(|next| next.ttl.is_none() && writer.dice.one_in(6));
            lines.extend(next.map(|next| format!("ARM {}", next.name)));
        }
        lines.retain(|line| !line.is_empty());
        Self { text: lines.join("\n") + "\n", windows, shorts: (0, 0), plans }
    }

    /// On a watchlist, a plan's name ends in a symbol.
    pub fn plan(&self, name: &str) -> &Plan {
        self.plans.iter().find(|plan| name.split(':').next() == Some(&plan.name)).unwrap()
    }

    /// When plans may act in a Session.
    pub fn spans(&self, hours: Hours) -> Vec<Span> {
        match self.windows.is_empty() {
            true => vec![Span { start: Time::MIN, end: Time::MAX, flattens: false }],
            false => self.windows.iter().flat_map(|window| window.spans(hours)).collect(),
        }
    }
}

impl Plan {
    fn new(dice: &mut Dice, tape: &Tape, index: i64) -> Self {
        let zone = if tape.is_crypto { Zone::Utc } else { Zone::NewYork };
        let ttls = [Ttl::After(97 * MINUTE), Ttl::After(180 * MINUTE), Ttl::At(zone, clock(14, 30))];
        let ttl = (tape.bar != DAY && dice.one_in(4)).then(|| dice.pick(&ttls));
        Self {
            name: format!("p{index}"),
            budget: dice.pick(&[10, 40, 60, 100, 100]) * CENT,
            ttl,
            has_stop: false,
            is_once: false,
            sessions: None,
            part: None,
        }
    }

    /// When its right to open ends.
    pub fn deadline(&self, hours: Hours) -> Time {
        match self.ttl {
            None => Time::MAX,
            Some(Ttl::After(length)) => hours.open + length,
            Some(Ttl::At(zone, clock)) => zone.instant(hours.date, clock),
        }
    }
}

struct Writer<'a> {
    dice: &'a mut Dice,
    tape: &'a Tape,
}

impl Writer<'_> {
    fn using(&mut self) -> String {
        let symbols = match self.tape.symbols[..] {
            [only] => only,
            _ => self.dice.pick(&["AAA, BBB", "AAA, BBB", "signal BBB exec AAA"]),
        };
        let market = match self.tape.contracts.is_empty() {
            true if self.tape.is_crypto => "crypto",
            true => "",
            false => self.dice.pick(&["0dte", "1dte"]),
        };
        format!("USING {symbols} {market}")
    }

    fn limit(&mut self) -> String {
        let thinned = if self.tape.bar == DAY { "" } else { "barsInterval 30m" };
        self.one_of(&["", "", "", "", "", "RISK day-loss 0.05R -> halt", "RISK day-loss $15 -> halt", thinned])
    }

    /// No author answers, but a wake is on the Bus, ends a run of idle ticks, and may be due in a later Session.
    fn wake(&mut self) -> String {
        match self.tape.bar == DAY || self.tape.symbols.len() > 1 {
            true => String::new(),
            false => self.one_of(&["", "", "WAKE w WHEN {trigger}", "WAKE w every 90m", "WAKE w inMinutes 1500"]),
        }
    }

    fn header(&mut self, plan: &Plan) -> String {
        let ttl = match plan.ttl {
            None => String::new(),
            Some(Ttl::After(length)) => format!("ttl +{}m", length / MINUTE),
            Some(Ttl::At(_, clock)) => format!("ttl {}", calendar::write_clock(clock)),
        };
        let (budget, repeat) = (amount::write(plan.budget), self.dice.pick(&[1, 6, 20, 20]));
        format!("PLAN {} budget {budget}R repeat {repeat} priority {} {ttl}", plan.name, self.dice.between(1, 2))
    }

    fn share_clauses(&mut self) -> Vec<String> {
        vec![
            self.one_of(&["WHEN {trigger}", "WHEN {trigger}", "WHEN {trigger}", ""]),
            self.one_of(&["DO buy {size} {limit}"]),
            self.one_of(&["", "", "", "ALSO buy {size} {limit}", "RELOAD WHEN {trigger} buy {size} {limit} max 3"]),
            self.one_of(&[
                "",
                "STOP -0.2%",
                "STOP -1%",
                "STOP trail 0.3%",
                "STOP 2 * atr(2, {bar})",
                "STOP lowest(2, {bar}) - 0.1%",
            ]),
            self.one_of(&[
                "",
                "",
                "TP +0.2%",
                "TP +0.1% frac 0.3 TP +0.6%",
                "TP +0.2% frac 0.5 @ spot",
                "TP +0.3% @ mkt",
            ]),
            self.one_of(&[
                "",
                "EXIT {exit}",
                "EXIT {exit}",
                "EXIT {exit} @ spot + 0.05%",
                "EXIT {exit} @ ask esc mkt 10m",
            ]),
            self.one_of(&[
                "",
                "",
                "",
                "CANCEL-IF {trigger}",
                "INVALIDATE {exit}",
                "STOP basis WHEN {trigger}",
                "STOP spot - 0.1% WHEN {exit}",
                "STOP trail 0.1% WHEN {trigger}",
            ]),
        ]
    }

    fn option_clauses(&mut self) -> Vec<String> {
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
        ];
        let limit = self.dice.pick(&["", "", "", "@ mid", "@ mid peg", "@ mid esc mkt 20m"]);
        let again = format!("RELOAD WHEN {{trigger}} {} max 2", self.dice.pick(&tickets[..7]));
        vec![
            self.one_of(&["WHEN {trigger}", "WHEN spot > close(tick, 1)", ""]),
            format!("DO {} {limit}", self.dice.pick(&tickets)),
            self.one_of(&["", "", &again]),
            self.one_of(&["", "", "STOP -25%", "STOP trail 20%"]),
            self.one_of(&["", "TP +3%", "TP +1% frac 0.5 TP +30%", "TP +3% @ mid"]),
            self.one_of(&["", "", "EXIT {exit}", "EXIT {exit} @ mid"]),
        ]
    }

    /// Picks a clause, and fills in what its braces name.
    fn one_of(&mut self, choices: &[&str]) -> String {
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
            "size" => {
                let lot = if self.tape.is_crypto { 10 } else { ONE };
                let count = self.dice.pick(&[90, 350, 4_000]) * ONE * ONE / self.tape.price / lot * lot;
                self.one_of(&[&amount::write(count.max(lot)), "$300", "$5000", "0.02R", "0.1R"])
            }
            "limit" => self.one_of(&[
                "",
                "",
                "",
                "@ spot",
                "@ spot - 0.1%",
                "@ spot - 0.04% peg",
                "@ spot - 0.3% esc spot 10m esc mkt 40m",
                "@ join esc ask 5m",
            ]),
            _ => panic!("no part is called {name}"),
        }
    }
}
