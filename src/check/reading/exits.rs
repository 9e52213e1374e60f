//! How a plan leaves, which of its levels move, and what it holds overnight.

use super::Reader;
use crate::check::account::{dollars, percent};
use crate::check::typed::{Comparison, ExprId, ExprKind, Level, LevelKind, OrderKind, Phase, Side, Size, Stop};
use crate::market::{Calendar, Number, OnClose, Quantity};
use crate::syntax::ast::ClauseWord;

/// On which days a trigger is sure to come true before the close.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Days {
    Unsure,
    Full,
    All,
}

impl Reader<'_> {
    pub(super) fn exits(&self) -> String {
        let (plan, mut sentences) = (self.plan, Vec::new());
        let mut triggers = self.triggers(ClauseWord::Stop);
        for stop in &plan.stops {
            let level = self.stop(stop);
            sentences.push(match stop.when.and_then(|_| triggers.next()) {
                Some(when) => format!("Once {when}, a stop {level}"),
                None => format!("A stop {level}"),
            });
        }
        sentences.extend(plan.stops.is_empty().then(|| "It has no stop".into()));
        sentences.extend((plan.stops.len() > 1).then(|| "The tightest stop applies".into()));
        for target in &plan.targets {
            let (part, level) = (self.part(target.frac), self.level(target.level, true));
            sentences.push(format!("A target closes {part} {level}{}", self.motion(target.level)));
        }
        for (exit, when) in plan.exits.iter().zip(self.triggers(ClauseWord::Exit)) {
            sentences.push(format!("It closes {} {} when {when}", self.part(exit.frac), self.price(&exit.pricing)));
        }
        if self.has_options() && !(plan.stops.is_empty() && plan.targets.is_empty()) {
            sentences.push("Its levels are prices of the position, not of the underlier".into());
        }
        sentences.join(". ") + "."
    }

    fn stop(&self, stop: &Stop) -> String {
        let level = self.level(stop.level, false);
        match (stop.trails, stop.when, self.exprs.constant(stop.level.amount)) {
            (true, ..) => format!("trails the best price by {}", self.amount(stop.level)),
            (_, Some(_), None) => format!("is set {level}, read anew while that is true, and never loosens"),
            (_, _, None) if stop.level.peg == Some(true) => format!("lies {level}, moves with it, and never loosens"),
            _ => format!("lies {level}{}", self.motion(stop.level)),
        }
    }

    fn motion(&self, level: Level) -> &'static str {
        match (self.exprs.constant(level.amount), level.kind) {
            (Some(_), LevelKind::Price) => ", fixed",
            (None, _) if level.peg == Some(true) => ", and moves with it",
            _ if self.plan.reloads.is_empty() => ", fixed when the entry fills",
            _ => ", fixed anew when an entry fills",
        }
    }

    fn level(&self, level: Level, is_target: bool) -> String {
        let is_sold = self.plan.tickets.first().is_some_and(|entry| entry.legs[0].side == Side::Sell);
        let entry = if is_sold && self.has_options() { "credit" } else { "entry" };
        let (amount, side) = (self.amount(level), if is_target != is_sold { "above" } else { "below" });
        match level.kind {
            LevelKind::Percent | LevelKind::Distance => format!("{amount} {side} the {entry}"),
            LevelKind::Multiple => format!("at {amount} the {entry}"),
            LevelKind::Price => format!("at {amount}"),
        }
    }

    fn amount(&self, level: Level) -> String {
        match (self.exprs.constant(level.amount).map(Number::abs), level.kind) {
            (Some(share), LevelKind::Percent) => percent(share),
            (Some(distance), LevelKind::Distance) => dollars(distance),
            (Some(times), LevelKind::Multiple) => format!("{times} times"),
            (Some(price), LevelKind::Price) => format!("a price of {price}"),
            (None, _) => format!("`{}`", self.text(level.span).trim_start_matches(['-', '+'])),
        }
    }

    /// A fraction of a known size is rounded down to whole lots, and is one at least.
    fn part(&self, frac: Option<Number>) -> String {
        let Some(frac) = frac else { return "all that is left".into() };
        let size = match &self.plan.tickets[..] {
            [entry] if self.plan.reloads.is_empty() && !self.has_options() => match entry.legs[0].size {
                Size::Quantity(size) => self.exprs.constant(size),
                _ => None,
            },
            _ => None,
        };
        let lot = self.account.lot.unwrap_or(self.document.calendar.row().terms.lot);
        match size.and_then(|size| Some((size, Quantity(size.0).scaled(frac).ok()?))) {
            Some((size, part)) => format!("{} of the {size}", part.round_down(lot).max(lot)),
            None => format!("{} of the size entered", percent(frac)),
        }
    }

    pub(super) fn overnight(&self) -> String {
        let (plan, windows) = (self.plan, &self.document.windows);
        let flattening = windows.iter().filter(|window| window.on_close == OnClose::Flatten).count();
        let is_crypto = self.document.calendar == Calendar::Crypto;
        if let ([window], 1) = (&windows[..], flattening) {
            let after = if is_crypto { "outside the window" } else { "overnight" };
            return format!("It is flattened at {} {}, and holds nothing {after}.", window.end, window.zone);
        }
        if flattening > 0 {
            let which =
                if flattening == windows.len() { "each window" } else { "some windows, and held past the others" };
            return format!("It is flattened at the end of {which}.");
        }
        let enters_at_close = plan.entries().flatten().any(|ticket| ticket.pricing.kind == OrderKind::OnClose);
        let whole_exits = plan.exits.iter().filter(|exit| exit.frac.is_none() && exit.pricing.limit.is_none());
        let leaves = whole_exits.map(|exit| self.comes_daily(exit.when)).max().filter(|_| !enters_at_close);
        let legs = || plan.entries().flatten().chain(plan.rolls.iter().map(|it| &it.ticket)).flat_map(|it| &it.legs);
        let expires_today = legs().all(|leg| leg.option.is_some_and(|option| option.days_to_expiry == 0));
        match leaves {
            _ if expires_today => "What it still holds at the close expires, and is settled or assigned.",
            Some(Days::All) => "Its EXIT closes it each day, so it holds nothing overnight.",
            Some(Days::Full) => "Its EXIT closes it each full day, but after a half day it is held overnight.",
            _ if self.has_options() => "It is held overnight, and what is left at expiry is settled or assigned.",
            _ if is_crypto => "It is held through nights and weekends.",
            _ if plan.stops.is_empty() => "It is held overnight.",
            _ => "It is held overnight under the same stop, which a gap can pass.",
        }
        .into()
    }

    fn comes_daily(&self, trigger: ExprId) -> Days {
        use Comparison::{Greater, GreaterOrEqual, Less, LessOrEqual};
        let (calendar, exprs) = (self.document.calendar, self.exprs);
        // Triggers rest outside a window, and only `time_left` knows of its end.
        let has_window = !self.document.windows.is_empty();
        match exprs[trigger].kind {
            ExprKind::Or(a, b) => self.comes_daily(a).max(self.comes_daily(b)),
            ExprKind::Phase(Phase::Close) if !has_window => Days::All,
            ExprKind::Compare(comparison, a, b) => match (&exprs[a].kind, comparison, &exprs[b].kind) {
                (ExprKind::TimeLeft, Less | LessOrEqual, ExprKind::Const(left)) if *left > Number::ZERO => Days::All,
                (ExprKind::TimeOfDay, Greater | GreaterOrEqual, ExprKind::Clock(clock))
                    if clock.zone.as_ref().is_none_or(|zone| *zone == calendar.zone())
                        && calendar.on_clock(clock.time) < calendar.regular_hours().1
                        && self.document.windows.iter().all(|it| it.zone == calendar.zone() && clock.time < it.end) =>
                {
                    if calendar.row().early_close.is_some_and(|early| calendar.on_clock(clock.time) >= early) {
                        Days::Full
                    } else {
                        Days::All
                    }
                }
                _ => Days::Unsure,
            },
            _ => Days::Unsure,
        }
    }
}
