//! A document that suits a tape and trades often, with the limits that it states.

use super::clauses::Writer;
use super::dice::{Dice, sided};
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
        let limits = [("$1500", (1_500 * ONE, 0)), ("4%", (0, 4 * CENT)), ("300%", (0, 3 * ONE))];
        let (limit, shorts) = if !tape.is_crypto() && dice.one_in(2) { dice.pick(&limits) } else { ("", (0, 0)) };
        let limit = if limit.is_empty() { String::new() } else { format!("RISK shorts {limit}") };
        let mut writer = Writer { dice, tape };
        let mut lines = vec![writer.using(), writer.limit(), limit, writer.wake()];
        lines.extend(windows.iter().map(Window::to_string));
        for index in 0..plans.len() {
            let has_options = !tape.contracts.is_empty() && (index == 0 || writer.dice.one_in(2));
            let is_short = !has_options && shorts != (0, 0) && !writer.dice.one_in(3);
            let clauses = if has_options { writer.option_clauses() } else { writer.share_clauses(is_short) };
            let clauses = Vec::from_iter(clauses.iter().map(|clause| sided(clause, is_short)));
            plans[index].part =
                clauses.iter().any(|line| line.starts_with("EXIT") && line.contains("frac")).then_some(ONE / 2);
            plans[index].has_stop = clauses.iter().any(|line| line.starts_with("STOP") && !line.contains("WHEN"));
            lines.push(writer.header(&plans[index]));
            lines.extend(clauses);
            // A `ttl` counts from arming, which the Bus does not show.
            let next = plans.get(index + 1).filter(|next| next.ttl.is_none() && writer.dice.one_in(6));
            lines.extend(next.map(|next| format!("ARM {}", next.name)));
        }
        lines.retain(|line| !line.is_empty());
        Self { text: lines.join("\n") + "\n", windows, shorts, plans }
    }

    pub(super) fn patient(dice: &mut Dice, tape: &Tape) -> Self {
        let (is_short, has_options) = (!tape.is_crypto() && dice.one_in(3), !tape.contracts.is_empty());
        let mut writer = Writer { dice, tape };
        let clauses = sided(&writer.patient_clauses(has_options).join("\n"), is_short);
        let (has_stop, part) = (clauses.contains("STOP"), clauses.contains("1 frac").then_some(ONE / 2));
        let plan = Plan { name: "p0".into(), budget: ONE, ttl: None, has_stop, is_once: false, sessions: None, part };
        let text = format!("{}\nRISK shorts 90000%\nPLAN p0 budget 1R repeat 3\n{clauses}\n", writer.using());
        Self { text, windows: Vec::new(), shorts: (0, 900 * ONE), plans: vec![plan] }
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
        let zone = tape.exchange.zone();
        let ttls = [Ttl::After(97 * MINUTE), Ttl::After(180 * MINUTE), Ttl::At(zone, clock(14, 30))];
        let ttl = (tape.bar != DAY && dice.one_in(4)).then(|| dice.pick(&ttls));
        let (name, budget) = (format!("p{index}"), dice.pick(&[10, 40, 60, 100, 100]) * CENT);
        let sessions = dice.one_in(10).then(|| dice.pick(&[1, 2]));
        Self { name, budget, ttl, has_stop: false, is_once: dice.one_in(10), sessions, part: None }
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

impl Writer<'_> {
    fn using(&mut self) -> String {
        let symbols = match self.tape.symbols[..] {
            [only] => only,
            _ => self.dice.pick(&["AAA, BBB", "AAA, BBB", "signal BBB exec AAA"]),
        };
        let market = match self.tape.contracts.is_empty() {
            true => ["", "crypto", "futures", "on XHKG"][self.tape.exchange as usize],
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
        let repeat = if plan.is_once { "once".into() } else { format!("repeat {repeat}") };
        let life = plan.sessions.map(|count| format!("for {count}d")).unwrap_or_default();
        format!("PLAN {} budget {budget}R {repeat} priority {} {ttl} {life}", plan.name, self.dice.between(1, 2))
    }
}
