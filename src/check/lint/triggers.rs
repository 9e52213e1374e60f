//! Warns of triggers that are never true, always true, or true only when they cannot act.

use indexmap::IndexSet;

use super::claim::{Claim, Reader};
use super::refute::{Cause, refute};
use super::schedule::{Stretch, clock_range, length, seconds};
use super::terms::{Interval, Terms};
use super::{MAX_LABELS, Outline, clause_span, clauses, half_day};
use crate::check::checker::Checker;
use crate::check::plan::written::trigger_of;
use crate::check::typed::{Document, ExprId, Plan, Ttl, WakeCause};
use crate::diagnostic::{Diagnostic, Span};
use crate::market::Number;
use crate::syntax::ast::{self, ClauseWord, StatementKind};

/// What follows from a trigger's never being true, and from its always being so if that is a fault.
type Outcomes = (&'static str, Option<&'static str>);

const ENTRY: Outcomes = ("the plan never enters", Some("the plan enters at once"));
const RELOAD: Outcomes = ("nothing is ever added", Some("it waits for nothing"));
const ROLL: Outcomes = ("nothing is ever rolled", Some("it rolls in every session"));
const STOP: Outcomes = ("this stop is never set", None);
const EXIT: Outcomes = ("this EXIT never closes the trade", Some("every trade is closed as soon as it opens"));
const INVALIDATE: Outcomes = ("the plan is never called off", Some("the plan is called off at once"));
const CANCEL: Outcomes = ("no order is ever pulled", Some("every resting entry is pulled at once"));
const WAKE: Outcomes = ("it never wakes you", Some("it wakes you at once, whatever the market does"));
const REGIME: Outcomes = ("the tag is never set", None);

struct Judge<'a> {
    checker: &'a Checker<'a>,
    written: &'a Outline<'a>,
    terms: Terms,
    windows: Vec<Span>,
    /// Empty if the calendar is not known.
    session: Vec<Stretch>,
    warnings: Vec<Diagnostic>,
}

#[derive(Clone, Copy)]
struct Site<'a> {
    home: Span,
    stretches: &'a [Stretch],
    ttl: Option<Span>,
    is_entry: bool,
}

pub fn warnings(checker: &Checker, written: &Outline, document: &Document) -> Vec<Diagnostic> {
    let spans_of = |is: fn(&StatementKind) -> bool| -> Vec<_> {
        written.statements.iter().filter(|statement| is(&statement.kind)).map(|statement| statement.span).collect()
    };
    let windows = spans_of(|kind| matches!(kind, StatementKind::ActiveWindow(_)));
    let is_whole =
        windows.len() == document.windows.len() && spans_of(|kind| matches!(kind, StatementKind::Invalid)).is_empty();
    let session =
        Vec::from_iter(checker.calendar.map(|calendar| Stretch::session(calendar, !windows.is_empty() || !is_whole)));
    let active =
        checker.calendar.filter(|_| is_whole).and_then(|calendar| Stretch::of_windows(calendar, &document.windows));
    let active = active.unwrap_or_else(|| session.clone());
    let terms = Terms::new(&checker.exprs);
    let mut judge = Judge { checker, written, terms, windows, session: session.clone(), warnings: Vec::new() };
    // An author that is woken can arm a plan at any hour, and so can another plan.
    let arms_at_the_open = !checker.has_errors() && document.wakes.is_empty() && document.band.is_none();
    let armed_later: IndexSet<_> = document.plans.iter().flat_map(|plan| &plan.arms).collect();
    for (place, plan) in document.plans.iter().enumerate() {
        judge.plan(plan, &active, arms_at_the_open && !armed_later.contains(&place));
        if let Some(calendar) = checker.calendar.filter(|_| is_whole) {
            judge.warnings.extend(half_day::warnings(&checker.exprs, plan, &active, &document.windows, calendar));
        }
    }
    for wake in &document.wakes {
        judge.wake(&wake.cause, Site { home: wake.span, stretches: &session, ttl: None, is_entry: false });
    }
    for line in &document.regimes {
        let span = checker.exprs[line.when].span;
        // A regime has no span of its own, and `false` there is as good a switch as any.
        judge.trigger(
            line.when,
            span,
            REGIME,
            Site { home: span.before(), stretches: &session, ttl: None, is_entry: false },
        );
    }
    judge.warnings
}

impl Judge<'_> {
    fn plan(&mut self, plan: &Plan, active: &[Stretch], arms_at_the_open: bool) {
        let site = Site { home: plan.span, stretches: active, ttl: None, is_entry: false };
        let written = clauses(self.written, plan);
        if let Some(when) = plan.when {
            let stretches: Vec<_> =
                active.iter().map(|stretch| self.before_ttl(*stretch, plan, arms_at_the_open)).collect();
            let site = Site {
                stretches: &stretches,
                ttl: Some(clause_span(self.written, plan, ClauseWord::Ttl)),
                is_entry: true,
                ..site
            };
            self.clauses(vec![when], ClauseWord::When, written, ENTRY, site);
        }
        for (triggers, word, outcomes) in [
            (plan.reloads.iter().map(|reload| reload.when).collect(), ClauseWord::Reload, RELOAD),
            (plan.rolls.iter().map(|roll| roll.when).collect(), ClauseWord::Roll, ROLL),
            (plan.stops.iter().filter_map(|stop| stop.when).collect(), ClauseWord::Stop, STOP),
            (plan.exits.iter().map(|exit| exit.when).collect(), ClauseWord::Exit, EXIT),
            (plan.invalidates.clone(), ClauseWord::Invalidate, INVALIDATE),
            (plan.cancels.clone(), ClauseWord::CancelIf, CANCEL),
        ] {
            self.clauses(triggers, word, written, outcomes, site);
        }
    }

    fn clauses(
        &mut self,
        triggers: Vec<ExprId>,
        word: ClauseWord,
        written: &[ast::Clause],
        outcomes: Outcomes,
        site: Site,
    ) {
        let of_this_kind = written.iter().filter(|clause| clause.kind.word() == Some(word));
        let spans: Vec<_> = of_this_kind.filter_map(|clause| Some(trigger_of(&clause.kind)?.span)).collect();
        for (place, id) in triggers.iter().enumerate() {
            // A broken clause has no typed trigger, and then the two lists do not pair up.
            let span = if spans.len() == triggers.len() { spans[place] } else { self.checker.exprs[*id].span };
            self.trigger(*id, span, outcomes, site);
        }
    }

    fn before_ttl(&self, stretch: Stretch, plan: &Plan, arms_at_the_open: bool) -> Stretch {
        match (&plan.ttl, self.checker.calendar) {
            (Some(Ttl::At(clock)), Some(calendar)) => stretch.until(clock_range(clock, calendar).high - 1, Cause::Ttl),
            (Some(Ttl::After(wait)), Some(calendar)) => {
                let stretch = Stretch { longest_armed: length(*wait) - 1, ..stretch };
                let last = seconds(calendar.regular_hours().0) + stretch.longest_armed;
                if arms_at_the_open { stretch.until(last, Cause::Ttl) } else { stretch }
            }
            _ => stretch,
        }
    }

    fn wake(&mut self, cause: &WakeCause, site: Site) {
        let span = match super::statement_at(self.written, site.home).map(|statement| &statement.kind) {
            Some(StatementKind::Wake(wake)) => wake.cause.span,
            _ => site.home,
        };
        match (cause, self.checker.calendar) {
            (WakeCause::When(when), _) => self.trigger(*when, span, WAKE, site),
            (WakeCause::AtClock(clock), Some(calendar))
                if clock_range(clock, calendar).low > seconds(calendar.regular_hours().1) =>
            {
                self.warnings.push(self.out_of_hours(span, &[Cause::Hours], WAKE.0, site));
            }
            _ => {}
        }
    }

    fn trigger(&mut self, id: ExprId, span: Span, (if_never, if_always): Outcomes, site: Site) {
        let reader =
            Reader { checker: self.checker, terms: &self.terms, home: site.home, symbol: None, is_flat: false };
        let claim = Reader { is_flat: site.is_entry, ..reader }.claim(id, true);
        let warning = if let Some(causes) = refute(&claim, None) {
            let warning = Diagnostic::warning("W0301", span, format!("this trigger can never be true, so {if_never}"));
            let help = match causes.iter().any(|cause| !matches!(cause, Cause::Part(_))) {
                _ if causes.iter().any(|cause| matches!(cause, Cause::Flat(_))) => {
                    "a plan's WHEN is read before it holds anything; ask about the market here, and about the trade in EXIT or RELOAD"
                }
                true => "check the level, the series and the direction of the comparison",
                false => "no moment meets all of it; check each `<` and `>`, and whether an AND should be OR",
            };
            Some(self.pointing(warning.label("never true"), &causes, "this rules out the rest", site).help(help))
        } else if let Some(causes) = self.untimely(&claim, site.stretches) {
            Some(self.out_of_hours(span, &causes, if_never, site))
        } else {
            if_always.and_then(|outcome| self.always(&reader.claim(id, false), span, outcome, site))
        };
        self.warnings.extend(warning);
    }

    fn untimely(&self, claim: &Claim, stretches: &[Stretch]) -> Option<Vec<Cause>> {
        if stretches.is_empty() || !claim.reads_the_time() {
            return None;
        }
        let causes = refute_in_each(claim, stretches.iter().copied())?;
        // A trigger that only a half day meets may be meant to find one, unless a deadline is what stops it.
        let has_deadline = causes.iter().any(|cause| matches!(cause, Cause::Ttl | Cause::Window));
        if let Some(close) = self.early_close().filter(|_| !has_deadline) {
            refute_in_each(claim, stretches.iter().map(|stretch| stretch.closing_at(close)))?;
        }
        Some(causes)
    }

    fn always(&self, denial: &Claim, span: Span, outcome: &str, site: Site) -> Option<Diagnostic> {
        let causes = refute(denial, None).or_else(|| {
            // Spelling out the session's own edges or days, as in `clock >= 09:30`, is no mistake.
            let session = self.session.first().filter(|_| denial.reads_the_time())?;
            let (first, last) = ((session.first.0 - 1, Cause::Hours), (session.last.0 + 1, Cause::Hours));
            let widened = Stretch { days: (0x7f, Cause::Hours), first, last, end: None, ..*session };
            refute_in_each(
                denial,
                [widened, Stretch { close: self.early_close().unwrap_or(widened.close), ..widened }].into_iter(),
            )
        })?;
        let help = match causes.contains(&Cause::Hours) {
            true => self.hours(),
            false => "check each level, and whether an OR should be AND; if you mean it, write `true`".into(),
        };
        let warning = Diagnostic::warning("W0302", span, format!("this trigger is always true, so {outcome}"));
        Some(self.pointing(warning.label("never false"), &causes, "true whenever the rest is not", site).help(help))
    }

    fn out_of_hours(&self, span: Span, causes: &[Cause], outcome: &str, site: Site) -> Diagnostic {
        let (when, help) = if causes.contains(&Cause::Ttl) {
            ("before the plan's `ttl` on a full day", "move the `ttl` later, or the trigger's time earlier".into())
        } else if causes.contains(&Cause::Window) {
            (
                "inside the active window on a full day",
                "widen the window, or choose a time in it; `T-5` is 5m before its end".into(),
            )
        } else {
            ("while the market is open", self.hours())
        };
        let warning = Diagnostic::warning("W0501", span, format!("this is never true {when}, so {outcome}"));
        self.pointing(warning.label("waits for another time"), causes, "this sets the time", site).help(help)
    }

    fn early_close(&self) -> Option<i128> {
        self.checker.calendar?.row().early_close.map(seconds)
    }

    fn hours(&self) -> String {
        let days = self.checker.calendar.unwrap_or_default().describe_hours();
        format!("a session is {days}, and times are on the 24-hour clock")
    }

    /// Adds a label for each cause that has a place.
    fn pointing(&self, warning: Diagnostic, causes: &[Cause], of_a_part: &str, site: Site) -> Diagnostic {
        let whole = warning.span();
        let parts: IndexSet<_> = causes.iter().filter(|cause| matches!(cause, Cause::Part(_))).collect();
        let of_a_part = if parts.len() > 1 { of_a_part } else { "because of this" };
        let labels = IndexSet::<_>::from_iter(causes).into_iter().flat_map(|cause| match *cause {
            Cause::Part(span) if span.encloses(whole) => Vec::new(),
            Cause::Part(span) => vec![(span, of_a_part.into())],
            Cause::Nature(span, range) => vec![(span, described(range))],
            Cause::Twin(span) => vec![(span, "the same as the other side".into())],
            Cause::Flat(span) => vec![(span, "unknown until the entry fills".into())],
            Cause::Ttl => Vec::from_iter(site.ttl.map(|span| (span, "entries end here".into()))),
            Cause::Window => {
                self.windows.iter().take(MAX_LABELS).map(|span| (*span, "plans act only in here".into())).collect()
            }
            Cause::Hours => Vec::new(),
        });
        labels.take(MAX_LABELS).fold(warning, |warning, (span, label): (Span, String)| warning.also(span, label))
    }
}

fn refute_in_each(claim: &Claim, stretches: impl Iterator<Item = Stretch>) -> Option<Vec<Cause>> {
    Some(stretches.map(|stretch| refute(claim, Some(&stretch))).collect::<Option<Vec<_>>>()?.concat())
}

fn described(range: Interval) -> String {
    let (low, high) = (Number(range.low / 2), Number(range.high / 2));
    match (range.low == Interval::ALL.low, range.high == Interval::ALL.high) {
        (true, _) => format!("never above {high}"),
        (_, true) => format!("never below {low}"),
        _ if low == high => format!("always {low}"),
        _ => format!("always from {low} to {high}"),
    }
}
