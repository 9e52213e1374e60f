//! A plan: its header, its clauses, and the rules that span them.

mod cover;
mod hold;
mod level;
mod pricing;
pub(super) mod proof;
pub(super) mod shape;
mod short;
pub(super) mod stake;
mod ticket;
mod upkeep;
pub(super) mod written;

use indexmap::IndexMap;

use crate::check::checker::{Checker, every, optional};
use crate::check::cycles::{self, Link};
use crate::check::document::tag;
use crate::check::document::using::Market;
use crate::check::expression::value::{Owner, Place};
use crate::check::imports::Kind;
use crate::check::typed::{Ceiling, Exit, ExprId, ExprKind, Plan, Priority, RegimeTag, Reload, Type, Using};
use crate::diagnostic::{Diagnostic, Span};
use crate::market::Number;
use crate::syntax::ast::{self, Clause, ClauseKind, ClauseWord, Expr};
use level::Position;
use pricing::Order;
use ticket::Terms;
use written::{has_first_stop, is_obscure, is_short, lacks, ticket_of, trades_options, trigger_of};

impl Checker<'_> {
    /// What it gives is whole only if nothing was reported. `arms` gets the plans that it arms.
    pub fn plan(
        &mut self,
        written: &ast::Plan,
        span: Span,
        market: Option<&Market>,
        arms: &mut Vec<Link>,
    ) -> Option<Plan> {
        let at = Place::of(Owner::Plan { options: trades_options(written) });
        let own_market = written.clauses.iter().find_map(|clause| match &clause.kind {
            ClauseKind::Using(using) => Some(self.using(using)),
            ClauseKind::Invalid(Some(ClauseWord::Using)) => Some(None),
            _ => None,
        });
        let market = own_market.as_ref().map_or(market, Option::as_ref);
        let expiry = market.filter(|_| !is_obscure(written)).map(|market| market.days_to_expiry);
        let terms = Terms { at, budget: self.budget(written, at), expiry };
        let first_node = self.exprs.0.len();
        let mut plan = empty(written, span);
        plan.tickets = self.entry(written, terms).unwrap_or_default();
        let mut position = Position::new(written, &plan.tickets, &self.exprs);
        for clause in &written.clauses {
            self.clause(clause, terms, &mut position, &mut plan, arms);
        }
        plan.holds = self.holding_plan(written);
        if is_short(written) {
            self.short_plan(written);
        } else {
            self.upkeep(written, &plan);
            self.doubt_stops(written, plan.is_weighted(), at);
        }
        if !has_first_stop(written) {
            self.refuse_stop_distance(first_node, "this plan has no STOP from the start");
        }
        Some(Plan { budget: terms.budget?.0, using: market?.using.clone(), ..plan })
    }

    fn clause(
        &mut self,
        clause: &Clause,
        terms: Terms,
        position: &mut Position,
        plan: &mut Plan,
        arms: &mut Vec<Link>,
    ) -> Option<()> {
        let at = terms.at;
        match &clause.kind {
            ClauseKind::Ttl { plus, value } => plan.ttl = self.ttl(plus.is_some(), value, at),
            ClauseKind::Repeat(count) => plan.repeat = self.count(count, 1, at, "`repeat`")?,
            ClauseKind::Once => plan.once = true,
            ClauseKind::For(days) => plan.sessions = self.sessions(days, at),
            ClauseKind::Priority(priority) => plan.priority = self.plan_priority(priority, at)?,
            ClauseKind::Regime(tags) => plan.regime = self.gate(tags),
            ClauseKind::When(when) => plan.when = self.trigger(when, at),
            ClauseKind::Reload { when, ticket, max } => {
                let (when, ticket) = (self.trigger(when, at), self.ticket(ticket, terms));
                let max = optional(max.as_ref(), |max| self.count(max, 1, at, "`max`"))?.unwrap_or(1);
                plan.reloads.push(Reload { when: when?, ticket: ticket?, max });
            }
            ClauseKind::Write(ticket) => plan.write = self.write(ticket, terms),
            ClauseKind::Roll { when, ticket, max } => plan.rolls.push(self.roll(when, ticket, max.as_ref(), terms)?),
            ClauseKind::Tp { level, frac, pricing } => {
                plan.targets.push(self.target(level, frac.as_ref(), pricing.as_ref(), position, at)?);
            }
            ClauseKind::Stop { trail, level, when } => {
                plan.stops.push(self.stop(
                    level,
                    trail.is_some(),
                    when.as_ref().map(|when| &when.value),
                    position,
                    at,
                )?);
            }
            ClauseKind::Exit { when, frac, pricing } => {
                let (when, pricing) =
                    (self.steady_trigger(when, "EXIT", at), self.pricing(pricing.as_ref(), Order::Exit, at));
                let frac = optional(frac.as_ref(), |frac| self.fraction(frac, at));
                plan.exits.push(Exit { when: when?, frac: frac?, pricing: pricing? });
            }
            ClauseKind::Invalidate(when) => plan.invalidates.push(self.steady_trigger(when, "INVALIDATE", at)?),
            ClauseKind::CancelIf(when) => plan.cancels.push(self.trigger(when, at)?),
            ClauseKind::Arm(name) => {
                let to = self.plan_named(name)?;
                arms.push(Link { to, span: name.span });
                plan.arms.push(to);
            }
            ClauseKind::Budget(_)
            | ClauseKind::Using(_)
            | ClauseKind::Do(_)
            | ClauseKind::Also(_)
            | ClauseKind::Invalid(_) => {}
        }
        Some(())
    }

    pub fn trigger(&mut self, when: &Expr, at: Place) -> Option<ExprId> {
        self.condition(when, at, "a trigger").map(|when| when.id)
    }

    /// A trigger that one bad option quote cannot fire.
    fn steady_trigger(&mut self, when: &Expr, clause: &str, at: Place) -> Option<ExprId> {
        let value = self.condition(when, at, "a trigger")?;
        let has_options = at.owner == Owner::Plan { options: Some(true) };
        let Some(quote) = value.traits.position_quote.filter(|_| has_options) else { return Some(value.id) };
        let quote = self.exprs[quote].span;
        let error = Diagnostic::error("E0409", when.span, format!("this {clause} depends on an option's quote"))
            .label("one bad quote would fire it")
            .also(quote, "this reads the quote");
        self.refuse(
            error.help("watch the underlier (`spot`) or the model's value (`fair`), or use a STOP such as `STOP -50%`"),
        )
    }

    fn plan_priority(&mut self, written: &Expr, at: Place) -> Option<Priority<ExprId>> {
        let value = self.expr(written, at).and_then(|value| self.amount(value, "a priority"))?;
        if matches!(self.exprs[value.id].kind, ExprKind::Const(_) | ExprKind::Risk(_)) {
            return self.priority(written, at).map(Priority::Fixed);
        }
        Some(Priority::Computed(value.id))
    }

    /// The budget, and where it is written.
    fn budget(&mut self, plan: &ast::Plan, at: Place) -> Option<(Ceiling, Span)> {
        let written = plan.clauses.iter().find_map(|clause| match &clause.kind {
            ClauseKind::Budget(budget) => Some(budget),
            _ => None,
        });
        let Some(written) = written else {
            let error = Diagnostic::error("E0401", plan.name.span, format!("plan `{}` has no budget", plan.name.text))
                .label("how much may it lose?")
                .help("add `budget 0.25R` after its name; 1R is all that a session may risk");
            return if lacks(plan, ClauseWord::Budget) { self.refuse(error) } else { None };
        };
        let value = self.expr(written, at)?;
        let error = |message| {
            value
                .error("E0402", message)
                .help("1R is all that a session may risk; `--r-usd` or `RISK allowance` sets it")
        };
        match (self.constant_r(value), self.constant(value)) {
            (Some(r), _) if r > Number::ZERO && r <= Number::whole(1) => Some((Ceiling::InR(r), written.span)),
            (Some(r), _) => {
                self.refuse(error("a budget must be above 0R and at most 1R").label(format!("this is {r}R")))
            }
            (_, Some(share)) if value.ty() == Type::Percent && share > Number::ZERO => {
                Some((Ceiling::OfEquity(share), written.span))
            }
            (_, Some(_)) if value.ty() == Type::Percent => {
                self.refuse(error("a budget must be above 0%").label("nothing would fit"))
            }
            (_, Some(_)) if value.readings.has(Type::Money) => self.refuse(
                error("a budget is written in R or percent, such as `0.25R` or `2%`").label("this is in dollars"),
            ),
            _ if value.readings.has(Type::Money) || value.ty() == Type::Percent => self.not_constant(value, "a budget"),
            (_, number) => {
                let error = self.wrong_type(value, "a budget", "an amount in R or a share of equity");
                let is_share_of_r =
                    number.is_some_and(|number| number <= Number::whole(1)) && value.ty() == Type::Number;
                self.refuse(if is_share_of_r {
                    self.mend(error, value, Type::Money)
                } else {
                    error.help("write it like `0.25R` or `2%`")
                })
            }
        }
    }

    /// The `DO`, then each `ALSO`.
    fn entry(&mut self, plan: &ast::Plan, terms: Terms) -> Option<Vec<crate::check::typed::Ticket>> {
        if lacks(plan, ClauseWord::Do) {
            let error = Diagnostic::error("E0411", plan.name.span, format!("plan `{}` has no DO", plan.name.text));
            self.report(error.label("what should it trade?").help("add an order, such as `DO buy 100`"));
        }
        let mut written: Vec<_> = (plan.clauses.iter())
            .filter(|clause| matches!(clause.kind.word(), Some(ClauseWord::Do | ClauseWord::Also)))
            .collect();
        written.sort_by_key(|clause| clause.kind.word());
        let tickets = every(written.iter().map(|clause| self.ticket(ticket_of(clause)?, terms)))?;
        if !is_obscure(plan) && !lacks(plan, ClauseWord::Do) {
            self.cover(&tickets);
        }
        Some(tickets)
    }

    fn gate(&mut self, tags: &[ast::RegimeTag]) -> Vec<RegimeTag> {
        let mut seen = IndexMap::new();
        for name in tags.iter().map(|tag| &tag.regime) {
            self.is_left_behind(Kind::Regime, name);
            if let Some(first) = seen.insert(name.key(), name.span) {
                let error =
                    Diagnostic::error("E0202", name.span, format!("this gate names the regime `{}` twice", name.text));
                let help = "every tag of a gate must hold, and a regime has one tag at a time";
                self.report(error.label("the second").also(first, "the first").help(help));
            }
        }
        tags.iter().map(tag).collect()
    }

    /// A weight says how much of the account is at stake, so a plan that `is_weighted` is not asked for a stop.
    fn doubt_stops(&mut self, plan: &ast::Plan, is_weighted: bool, at: Place) {
        let stops = plan.clauses.iter().filter(|clause| clause.kind.word() == Some(ClauseWord::Stop));
        let triggers: Vec<_> = stops
            .map(|clause| match &clause.kind {
                ClauseKind::Stop { when, .. } => when.as_ref().map(|when| when.span),
                _ => None,
            })
            .collect();
        let (name, first_trigger) = (&plan.name.text, triggers.iter().flatten().next());
        // A stop entry needs no trigger, since it waits for its price.
        let rests = |clause: &Clause| matches!(&clause.kind, ClauseKind::Do(ticket) if ticket.pricing.as_ref().is_some_and(|it| it.stop.is_some()));
        if let Some(when) = first_trigger.filter(|_| lacks(plan, ClauseWord::When) && !plan.clauses.iter().any(rests)) {
            let message = format!("this WHEN belongs to the STOP, so plan `{name}` enters at once");
            let warning = Diagnostic::warning("W0101", *when, message).label("says when the stop moves");
            self.report(warning.help("if it is the entry's trigger, put it before DO; if not, add `WHEN true` there"));
        } else if at.owner == (Owner::Plan { options: Some(false) })
            && !is_obscure(plan)
            && !is_weighted
            && !triggers.contains(&None)
        {
            let at_first = if first_trigger.is_some() { " as it enters" } else { "" };
            let warning = Diagnostic::warning("W0401", plan.name.span, format!("plan `{name}` has no STOP{at_first}"))
                .label("the whole cost of what it buys counts against its budget")
                .help("add one, such as `STOP -1%`, and only the distance to it counts");
            self.report(
                first_trigger.into_iter().fold(warning, |warning, when| warning.also(*when, "this STOP waits")),
            );
        }
    }

    pub fn arm_cycles(&mut self, arms: &[Vec<Link>]) {
        for cycle in cycles::order(arms).cycles {
            let Some((last, before)) = cycle.split_last() else { continue };
            let error = Diagnostic::error(
                "E0206",
                last.span,
                format!("plan {} waits for itself to arm it", self.quote(last.span)),
            )
            .label("this closes the circle")
            .help("a plan named by ARM sleeps until then, so none of these would trade; to enter again, use `repeat`");
            self.report(before.iter().fold(error, |error, link| error.also(link.span, "by way of this")));
        }
    }
}

fn empty(written: &ast::Plan, span: Span) -> Plan {
    let trigger_span = |clause: &Clause| Some((clause.kind.word()?, trigger_of(&clause.kind)?.span));
    Plan {
        name: written.name.text.clone(),
        span,
        budget: Ceiling::InR(Number::ZERO),
        ttl: None,
        repeat: 1,
        once: false,
        sessions: None,
        priority: Priority::Fixed(0),
        holds: false,
        regime: Vec::new(),
        using: Using::of(Vec::new()),
        when: None,
        tickets: Vec::new(),
        reloads: Vec::new(),
        write: None,
        rolls: Vec::new(),
        targets: Vec::new(),
        stops: Vec::new(),
        exits: Vec::new(),
        invalidates: Vec::new(),
        cancels: Vec::new(),
        arms: Vec::new(),
        trigger_spans: written.clauses.iter().filter_map(trigger_span).collect(),
    }
}

#[cfg(test)]
mod tests {
    use crate::check::testing::{accepted, rules};

    rules! {
        arm_cycle "E0206" ["~ DO buy 1 ARM a", "~ DO buy 1 ARM b\nPLAN b budget 0.1R DO buy 1 ARM a"]
        no_budget "E0401" ["USING XYZ PLAN a DO buy 0.2R"]
        budget "E0402" [
            "USING XYZ PLAN a budget 0R DO buy 0.2R",
            "USING XYZ PLAN a budget 1.5R DO buy 1",
            "USING XYZ PLAN a budget $500 DO buy 1",
            "USING XYZ PLAN a budget 0% DO buy 1",
        ]
        exit_on_a_quote "E0409" [
            "LET weak = mark < 1\n~ DO buy 1 ATM C 0dte EXIT weak",
            "~ DO buy 1 ATM C 0dte INVALIDATE pnl < -$50 held 1m",
        ]
        no_order "E0411" ["~ WHEN spot > 1 STOP -1%"]
        stop_took_the_trigger "W0101" ["~ DO buy 1 STOP -1% WHEN spot > 100"]
        no_stop "W0401" ["~ DO buy 1", "~ WHEN spot > VWAP DO buy 1 STOP -1%\nWHEN gap > 0"]
    }

    #[test]
    fn exits_may_read_what_no_option_quote_moves() {
        accepted("~ DO buy 1 EXIT pnl < -0.5R OR mark < fair - 1 OR fills.count > 2");
        accepted("~ DO buy 1 ATM C 45dte EXIT fair < 1 OR dte <= 21 OR delta > 0.7 OR iv < 10%");
    }
}
