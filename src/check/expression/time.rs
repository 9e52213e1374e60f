//! The rules of time: timeframes, lengths within a session, times of day and `ttl`.

use jiff::ToSpan;
use jiff::civil::date;

use super::algebra::Readings;
use super::value::{Place, Value};
use crate::check::checker::Checker;
use crate::check::names::Word;
use crate::check::typed::{Clock, Comparison, ExprKind, Phase, Timeframe, TradeSeries, Ttl, Type};
use crate::diagnostic::{Diagnostic, Span};
use crate::market::{Calendar, Date, Duration, Number, SessionHours, Zone};
use crate::syntax::ast::{BinaryOp, ClockZone, Expr, Spanned};

/// Sundays before full trading weeks, one for each way in which summer time can set zones apart.
pub const SAMPLE_WEEKS: [Date; 4] = [date(2024, 1, 21), date(2024, 3, 17), date(2024, 7, 14), date(2024, 10, 27)];

impl Checker<'_> {
    pub fn timeframe(&mut self, expr: &Expr, at: Place) -> Option<Timeframe> {
        match self.word(expr, at) {
            Some(Word::Tick) => return Some(Timeframe::Tick),
            Some(Word::Cycle(cycle)) => return Some(Timeframe::Calendar(cycle)),
            _ => {}
        }
        self.needs_unit(expr, 'd', at, "a timeframe")?;
        let (length, value) = self.positive_duration(expr, at, "a timeframe")?;
        self.doubt_months(value);
        let days = length.is_multiple_of(Duration::DAY).then_some(length.0 / Duration::DAY.0);
        let error = || value.error("E0312", "a timeframe is under 24h, or a whole number of sessions").label("neither");
        match days {
            Some(days) if value.traits.in_days || self.calendar.is_some_and(Calendar::is_continuous) => {
                Some(Timeframe::Sessions(days as u32))
            }
            None if length < Duration::DAY && !value.traits.in_days => Some(Timeframe::Intraday(length)),
            Some(days) => self.refuse(error().help("`1d` is one session").replace_with(format!("{days}d"))),
            None => self.refuse(error().help("write it as `5m`, `4h`, `1d` or `5d`")),
        }
    }

    /// For `barsInterval` and a `tape` pane.
    pub fn timeframe_up_to_days(&mut self, expr: &Expr, at: Place) -> Option<Timeframe> {
        let timeframe = self.timeframe(expr, at)?;
        if let Timeframe::Calendar(_) = timeframe {
            let error = Diagnostic::error("E0312", expr.span, "weeks and months are timeframes only of series");
            return self.refuse(
                error.label("not here").help("write `1d` or `5d`; to act once a month, write `WHEN month_start`"),
            );
        }
        Some(timeframe)
    }

    /// Charts and exchanges write `1M` for a month.
    fn doubt_months(&mut self, timeframe: Value) {
        let count = self.text(timeframe.span).strip_suffix('M');
        if let Some(count @ ("1" | "3" | "6" | "12")) = count {
            let warning =
                timeframe.warning("W0504", format!("`{count}M` is in minutes")).label("letter case means nothing");
            self.report(warning.help(format!("write `{count}mo` for months, or `{count}m` for minutes")));
        }
    }

    /// `time_held >= 5d`, where the market closes.
    pub(super) fn doubt_days_held(&mut self, held: Value, length: Value) {
        let is_held = self.exprs[held.id].kind == ExprKind::Trade(TradeSeries::TimeHeld);
        let is_doubtful = is_held && length.traits.in_days && self.calendar.is_some_and(|it| !it.never_closes());
        let Some(seconds) = self.constant(length).filter(|_| is_doubtful) else { return };
        let days = seconds.billionths().unsigned_abs().div_ceil(Duration::DAY.0 as u128);
        let warning = Diagnostic::warning("W0506", held.place(), "`time_held` counts nights and weekends");
        self.report(warning.label("each day is 24 hours").help(format!(
            "to count sessions, write `days_held >= {days}`; for time on the clock, write `{}h`",
            days * 24
        )));
    }

    /// A length above zero that fits in a session.
    pub fn part_of_session(&mut self, expr: &Expr, at: Place, what: &str) -> Option<Duration> {
        let (length, value) = self.positive_duration(expr, at, what)?;
        self.within_session("E0502", length, value, what)
    }

    fn within_session(&mut self, code: &'static str, length: Duration, value: Value, what: &str) -> Option<Duration> {
        let Some(session) = self.calendar.map(Calendar::session_length).filter(|session| length > *session) else {
            return Some(length);
        };
        let hours = Number(i128::from(session.0) / 3600);
        let error = value.error(code, format!("{what} is longer than a session")).label(format!("more than {hours}h"));
        self.refuse(error.help("it starts afresh at each open; to look across days, use daily bars or `days_held`"))
    }

    /// `held` and `within`.
    pub fn over_time(
        &mut self,
        operator: Spanned<BinaryOp>,
        when: &Expr,
        length: &Expr,
        span: Span,
        at: Place,
    ) -> Option<Value> {
        let is_held = operator.value == BinaryOp::Held;
        let (before, after, user) = match is_held {
            true => ("what comes before `held`", "the time after `held`", "`held`"),
            false => ("what comes before `within`", "the time after `within`", "`within`"),
        };
        let when = self.condition(when, at, before).and_then(|when| self.lasting(when, user));
        let length =
            self.duration(length, at, after).and_then(|(d, value)| self.within_session("E0502", d, value, after));
        let when = when?;
        if let Some(cross) = when.traits.cross.filter(|_| is_held) {
            let error = Diagnostic::error("E0503", operator.span, "a cross lasts one tick, so it can never be held")
                .label("never true")
                .also(self.exprs[cross].span, "true for one tick only")
                .help("for a price that stays there, compare with `>` or `<`; for a recent cross, write `within`");
            return self.refuse(error);
        }
        let kind = if is_held { ExprKind::Held } else { ExprKind::Within };
        Some(self.condition_node(kind(when.id, length?), span, &[when]))
    }

    /// A count of minutes, or a Duration.
    pub fn minutes(&mut self, expr: &Expr, at: Place) -> Option<Duration> {
        const WHAT: &str = "a count of minutes";
        let value = self.expr(expr, at)?;
        let (ty, seconds_each) = if value.ty() == Type::Duration { (Type::Duration, 1) } else { (Type::Number, 60) };
        let value = self.expect(value, ty, WHAT)?;
        let seconds = self.known_now(value, WHAT)?.times(Number::whole(seconds_each));
        let seconds = self.exact(seconds, value.span)?;
        self.length(seconds, value, WHAT)
    }

    /// `T-10`.
    pub fn before_the_end(&mut self, minutes: &Expr, span: Span, at: Place) -> Option<ExprKind> {
        let length = ExprKind::Const(Number(self.minutes(minutes, at)?.0.into()));
        let [left, length] = [ExprKind::TimeLeft, length].map(|kind| self.market_node(kind, Type::Duration, span).id);
        Some(ExprKind::Compare(Comparison::LessOrEqual, left, length))
    }

    pub fn at_clock(&mut self, zone: ClockZone, time: &Expr, span: Span, at: Place) -> Option<ExprKind> {
        let time = ExprKind::Clock(self.clock_in(zone, time, at)?);
        let [now, time] =
            [ExprKind::TimeOfDay, time].map(|kind| self.node(kind, Readings::only(Type::Clock), span, &[]).id);
        Some(ExprKind::Compare(Comparison::GreaterOrEqual, now, time))
    }

    /// The time after `atClockET` or `atClockUTC`.
    pub fn clock_in(&mut self, zone: ClockZone, time: &Expr, at: Place) -> Option<Clock> {
        if zone == ClockZone::Et {
            self.only_in(
                |calendar| !["Asia/", "Australia/"].iter().any(|east| calendar.row().zone.starts_with(east)),
                time.span,
                "`atClockET` reads New York's clock, where it is night while this exchange trades",
                "for local time, write `clock >= 11:00`",
            )?;
        }
        let zone = if zone == ClockZone::Et { Zone::new_york() } else { Zone::UTC };
        let value = self.expr(time, at)?;
        let clock = self.clock(value, "the time of `atClock`")?;
        if let Some(written) = clock.zone.filter(|written| *written != zone) {
            let error =
                value.error("E0510", format!("this time is in {written}, but `atClock{zone}` reads it in {zone}"));
            return self
                .refuse(error.label("a second zone").help("leave the zone out, or compare: `clock >= 20:00 UTC`"));
        }
        Some(Clock { time: clock.time, zone: Some(zone) })
    }

    fn clock(&mut self, value: Value, what: &str) -> Option<Clock> {
        let value = self.expect(value, Type::Clock, what)?;
        match &self.exprs[value.id].kind {
            ExprKind::Clock(clock) => Some(clock.clone()),
            _ => self.not_constant(value, what),
        }
    }

    pub fn phase(&mut self, phase: Phase, span: Span) -> Option<ExprKind> {
        if let Some(calendar) = self.calendar.filter(|calendar| calendar.is_continuous()) {
            let message = format!("{} has no opening or closing phase", calendar.row().name);
            let error = Diagnostic::error("E0509", span, message).label("for a market that closes each day");
            return self.refuse(error.help("name the hours instead, as in `clock < 00:30`"));
        }
        Some(ExprKind::Phase(phase))
    }

    /// The count of Sessions in `for 3d`.
    pub fn sessions(&mut self, expr: &Expr, at: Place) -> Option<u32> {
        const WHAT: &str = "the time after `for`";
        let value = self.expr(expr, at)?;
        let length = match value.ty() {
            Type::Duration => Some(self.known_now(value, WHAT)?.billionths()).filter(|_| value.traits.in_days),
            _ => None,
        };
        let day = i128::from(Duration::DAY.0);
        let days = length.filter(|length| *length > 0 && length % day == 0).and_then(|it| u32::try_from(it / day).ok());
        days.or_else(|| {
            let error =
                value.error("E0511", format!("{WHAT} must be a whole number of days")).label("each is a session");
            self.refuse(error.help("write it like `for 3d`; to end entries within a session, write `ttl +2h`"))
        })
    }

    pub fn ttl(&mut self, has_plus: bool, expr: &Expr, at: Place) -> Option<Ttl> {
        const WHAT: &str = "this `ttl`";
        let value = self.expr(expr, at)?;
        if has_plus || value.ty() == Type::Duration {
            let value = self.expect(value, Type::Duration, WHAT)?;
            let seconds = self.known_now(value, WHAT)?;
            if seconds <= Number::ZERO {
                let error = value.error("E0501", "this `ttl` is over as soon as the plan is armed").label("no time");
                return self.refuse(error.help("give the plan some time, as in `ttl +30m`"));
            }
            let length = self.length(seconds, value, WHAT)?;
            return self.within_session("E0501", length, value, WHAT).map(Ttl::After);
        }
        if value.ty() != Type::Clock {
            let error = self.wrong_type(value, "a `ttl`", "a time of day or a duration");
            return self.refuse(error.help("write `ttl 15:30`, or `ttl +45m` to count from arming"));
        }
        let clock = self.clock(value, WHAT)?;
        let Some(calendar) = self.calendar.filter(|calendar| !is_in_session(&clock, *calendar)) else {
            return Some(Ttl::At(clock));
        };
        let (open, close) = calendar.regular_hours();
        let error =
            value.error("E0501", "this `ttl` is outside the session's hours").label("the market is not open then");
        self.refuse(
            error.help(format!(
                "choose a time after {open} and up to {close} {}, on the 24-hour clock",
                calendar.zone()
            )),
        )
    }
}

/// A holiday among them counts as a full day.
pub fn sample_sessions(calendar: Calendar) -> impl Iterator<Item = SessionHours> {
    let days = SAMPLE_WEEKS.into_iter().flat_map(|sunday| sunday.series(1.day()).take(7));
    days.filter(move |day| calendar.row().weekdays.contains(day.weekday())).map(move |day| calendar.hours(day))
}

/// Whether that time comes after the open and by the close, in some season.
fn is_in_session(clock: &Clock, calendar: Calendar) -> bool {
    let (open, close) = calendar.regular_hours();
    match clock.zone.as_ref().filter(|zone| **zone != calendar.zone()) {
        None => open < calendar.on_clock(clock.time) && calendar.on_clock(clock.time) <= close,
        Some(_) if calendar.is_continuous() => true,
        Some(zone) => sample_sessions(calendar).any(|day| {
            let instants = [day.open, day.close].map(|edge| zone.instant(zone.date(edge), clock.time));
            instants.iter().any(|instant| day.open < *instant && *instant <= day.close)
        }),
    }
}

#[cfg(test)]
mod tests {
    use crate::check::testing::{accepted, rules};

    #[test]
    fn a_coins_session_is_24h() {
        let bar = |timeframe| {
            let document = accepted(&format!("USING BTC crypto PLAN a budget 1R DO buy 1 @ close({timeframe})"));
            document.exprs[document.plans[0].tickets[0].pricing.limit.unwrap()].kind.clone()
        };
        assert_eq!(bar("24h"), bar("1d"));
    }

    rules! {
        timeframe "E0312" ["~ WHEN spot > sma(5, 24h) DO buy 1", "~ WHEN spot > close(1.5d) DO buy 1", "USING XYZ barsInterval 1w"]
        minutes_for_months "W0504" ["~ WHEN spot > sma(10, 1M) DO buy 1 STOP -1%"]
        days_on_the_clock "W0506" ["~ DO buy 1 STOP -1% EXIT time_held >= 5d"]
        ttl "E0501" ["~ ttl 18:00 DO buy 1", "~ ttl 09:30 DO buy 1", "~ ttl 23:00 UTC DO buy 1", "~ ttl +2d DO buy 1", "~ ttl +0m DO buy 1"]
        longer_than_a_session "E0502" ["~ WHEN spot > 1 held 7h DO buy 1", "~ WHEN spot > 1 within 1d DO buy 1"]
        sessions "E0511" ["~ for 3 DO buy 1", "~ for 48h DO buy 1", "~ for 1.5d DO buy 1", "~ for 0d DO buy 1"]
        held_cross "E0503" ["~ WHEN spot crosses above 100 held 1m DO buy 1"]
        phase_of_crypto "E0509" ["USING BTC crypto PLAN a budget 1R WHEN phase open DO buy 1"]
    }

    #[test]
    fn times_at_the_edges_are_accepted() {
        for text in [
            "~ ttl 16:00 WHEN spot > 1 held 390m DO buy 1",
            "~ ttl 20:30 UTC WHEN (spot crosses above 1 within 5m) held 1m DO buy 1 EXIT T-10 OR inMinutes 0",
            "USING BTC crypto PLAN a budget 1R ttl +1d WHEN spot > 1 held 24h DO buy 0.00000001",
        ] {
            accepted(text);
        }
    }
}
