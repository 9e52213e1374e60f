//! A program as text, for `kestrelc disasm`.

use std::fmt::{self, Write};

use super::evaluation::Source;
use super::op::{Fact, Instruction, Op, Register};
use super::program::*;
use crate::check::typed::{OrderKind, Priority};
use crate::series::Market;

pub fn disassemble(program: &Program, market: &Market) -> String {
    let mut listing = Listing { program, market, text: String::new() };
    listing.program().expect("a String takes any text");
    listing.text
}

struct Listing<'a> {
    program: &'a Program,
    market: &'a Market,
    text: String,
}

impl Listing<'_> {
    fn program(&mut self) -> fmt::Result {
        let program = self.program;
        for block in &program.on_bars {
            self.block(&format!("on bar {}", self.feed(block.feed)), &block.code)?;
        }
        self.block("each minute", &program.on_minute)?;
        for (cause, block) in &program.on_evaluation.blocks {
            let after = |source: Source| {
                format!(
                    "{} of {}",
                    if source.is_any_event { "a price" } else { "a bar" },
                    self.market.name(source.symbol)
                )
            };
            let sources = Vec::from_iter(cause.sources().map(after)).join(" or ");
            let title =
                if sources.is_empty() { "each evaluation".into() } else { format!("each evaluation after {sources}") };
            self.block(&title, &block.code)?;
        }
        for (index, (members, code)) in program.groups.iter().enumerate() {
            let member = |[value, is_ranked]: &[Register; 2]| match program.ops[is_ranked.index()] {
                Op::Const(truth) if truth.is_true() => self.operand(*value),
                _ => format!("{} if {}", self.operand(*value), self.operand(*is_ranked)),
            };
            let members = members.iter().map(member).collect::<Vec<_>>().join(", ");
            writeln!(self.text, "group {index} of {members}, when read:")?;
            self.code(code, 2)?;
        }
        program.plans.iter().try_for_each(|plan| self.plan(plan))?;
        for wake in &program.wakes {
            if let WakeTrigger::When(when) = wake.trigger {
                writeln!(self.text, "wake {} when {}", wake.name, self.operand(when))?;
            }
        }
        program
            .shown
            .iter()
            .flatten()
            .try_for_each(|shown| self.routine(&format!("show {}", shown.label), &shown.value))
    }

    fn block(&mut self, title: &str, code: &[Instruction]) -> fmt::Result {
        if !code.is_empty() {
            writeln!(self.text, "{title}:")?;
        }
        self.code(code, 2)
    }

    fn code(&mut self, code: &[Instruction], indent: usize) -> fmt::Result {
        code.iter().try_for_each(|&Instruction { target, op }| {
            let operands: Vec<String> = op.operands().map(|operand| self.operand(operand)).collect();
            let line = format!("{:indent$}{:<5} = {} {}", "", self.operand(target), self.name(op), operands.join(", "));
            writeln!(self.text, "{}", line.trim_end())
        })
    }

    fn plan(&mut self, plan: &PlanCode) -> fmt::Result {
        writeln!(self.text, "plan {} on {}, budget {}:", plan.name, self.market.name(plan.exec), plan.budget)?;
        self.trigger("when", plan.when)?;
        if let Priority::Computed(priority) = &plan.priority {
            self.routine("priority", priority)?;
        }
        if plan.holds {
            writeln!(self.text, "  hold")?;
        }
        for (line, _) in plan.regime.iter().flat_map(|gate| &gate.lines) {
            self.trigger("regime line", *line)?;
        }
        plan.tickets.iter().try_for_each(|ticket| self.ticket(ticket))?;
        for reload in &plan.reloads {
            self.trigger(if reload.reads_fills { "reload whenever" } else { "reload when" }, reload.when)?;
            self.ticket(&reload.ticket)?;
        }
        if let Some(write) = &plan.write {
            writeln!(self.text, "  write")?;
            self.ticket(write)?;
        }
        for roll in &plan.rolls {
            writeln!(self.text, "  roll when {}", self.operand(roll.when))?;
            self.ticket(&roll.ticket)?;
        }
        for target in &plan.targets {
            self.level("target", &target.level)?;
            target.pricing.iter().try_for_each(|pricing| self.pricing(pricing))?;
        }
        for stop in &plan.stops {
            self.level(if stop.trails { "stop trail" } else { "stop" }, &stop.level)?;
            stop.when.iter().try_for_each(|when| self.trigger("  when", *when))?;
        }
        for exit in &plan.exits {
            self.trigger(&exit.frac.map_or("exit".into(), |frac| format!("exit {frac} of it")), exit.when)?;
            self.pricing(&exit.pricing)?;
        }
        self.trigger("invalidate", plan.invalidate)?;
        self.trigger("cancel-if", plan.cancel)
    }

    fn level(&mut self, title: &str, level: &LevelCode) -> fmt::Result {
        let pegged = if level.pegs { "pegged " } else { "" };
        self.routine(&format!("{title} {pegged}{}", words(level.kind)), &level.amount)
    }

    fn ticket(&mut self, ticket: &TicketCode) -> fmt::Result {
        for leg in &ticket.legs {
            self.routine(&format!("{} {}", words(leg.side), words(leg.sizing)), &leg.size)?;
            let Some(option) = &leg.option else { continue };
            let title = format!("  {} {}dte", words(option.right), option.days_to_expiry);
            match &option.strike {
                StrikeCode::Offset(strikes) => writeln!(self.text, "  {title} at the money {strikes:+}")?,
                StrikeCode::Delta(delta) => writeln!(self.text, "  {title} delta {delta}")?,
                StrikeCode::Near(price) => self.routine(&format!("{title} near"), price)?,
            }
        }
        self.pricing(&ticket.pricing)
    }

    fn pricing(&mut self, pricing: &PricingCode) -> fmt::Result {
        match (pricing.kind, &pricing.steps[..]) {
            (OrderKind::Stop, [(_, Some(price))]) => return self.routine("  stop at", price),
            (OrderKind::OnClose, _) => return writeln!(self.text, "    on close"),
            _ => {}
        }
        let limits = pricing.steps.iter().map(|(after, limit)| (format!("  limit after {after}"), limit));
        let bounds = [("  cap".to_owned(), &pricing.cap), ("  floor".to_owned(), &pricing.floor)];
        limits
            .chain(bounds)
            .try_for_each(|(title, price)| price.iter().try_for_each(|price| self.routine(&title, price)))
    }

    /// A trigger that is a constant says nothing.
    fn trigger(&mut self, title: &str, trigger: Register) -> fmt::Result {
        match self.program.ops[trigger.index()] {
            Op::Const(_) => Ok(()),
            _ => writeln!(self.text, "  {title} {}", self.operand(trigger)),
        }
    }

    fn routine(&mut self, title: &str, routine: &Routine) -> fmt::Result {
        writeln!(self.text, "  {title} {}", self.operand(routine.result))?;
        self.code(&routine.code, 6)
    }

    fn operand(&self, register: Register) -> String {
        match self.program.ops[register.index()] {
            Op::Const(value) => value.to_number().map_or("unknown".to_owned(), |amount| format!("#{amount}")),
            Op::Clock(index) => {
                let clock = &self.program.clocks[index as usize];
                format!("#{} {}", clock.time, clock.zone.clone().unwrap_or(self.market.calendar.zone()))
            }
            _ => format!("r{}", register.0),
        }
    }

    fn name(&self, op: Op) -> String {
        let plan = |index: u32| &self.program.plans[index as usize].name;
        match op {
            Op::Market(symbol, series) => format!("{} {}", words(series), self.market.name(symbol)),
            Op::Fact(Fact::Trade(index, series)) => format!("{} {}", words(series), plan(index)),
            Op::Fact(Fact::Plan(index, flag)) => format!("{} {}", words(flag), plan(index)),
            Op::Fact(Fact::Anchor(anchor)) => format!("ticket_{}", words(anchor)),
            Op::Fact(Fact::Weekday(days)) => format!("weekday {:07b}", days.0.reverse_bits() >> 1),
            Op::Fact(Fact::Input(_, input)) => format!("input {}", self.market.name(input)).replace('\t', " "),
            Op::Fact(Fact::Volatility(symbol, days)) => format!("iv {} {days}dte", self.market.name(symbol)),
            Op::Fact(fact) => words(fact),
            Op::Calendar(word) => words(word),
            Op::Rank { group, member } => format!("rank of member {member} in group {group}"),
            Op::Total(group) => format!("total of group {group}"),
            Op::Bar(_, field) => format!("bar_{}", words(field)),
            Op::Indicator { formula, period, .. } => format!("{}({period})", words(formula)),
            Op::Held(_, length) | Op::Within(_, length) => format!("{}({length})", words(op)),
            Op::Percentile(_, percent) => format!("percentile({percent})"),
            Op::OpeningHigh(feed) | Op::OpeningLow(feed) | Op::Velocity(feed) | Op::HoldsTick(feed) => {
                format!("{} {}", words(op), self.feed(feed))
            }
            _ => words(op),
        }
    }

    fn feed(&self, index: u32) -> String {
        let feed = self.program.feeds[index as usize];
        let symbol = self.market.name(feed.symbol);
        match feed.kind {
            FeedKind::Bars(timeframe) => format!("{symbol} {timeframe}"),
            FeedKind::OpeningRange(length) | FeedKind::Velocity(length) => format!("{symbol} {length}"),
        }
    }
}

/// A variant's name in snake case.
fn words(variant: impl fmt::Debug) -> String {
    let mut words = String::new();
    for letter in format!("{variant:?}").chars().take_while(char::is_ascii_alphabetic) {
        if letter.is_ascii_uppercase() && !words.is_empty() {
            words.push('_');
        }
        words.push(letter.to_ascii_lowercase());
    }
    words
}
