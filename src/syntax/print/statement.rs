//! Statements as text.

use super::expression::days;
use super::{Line, Printer, list, quoted_if_needed, symbol};
use crate::market::{Date, OnClose};
use crate::syntax::ast::*;

impl Printer<'_> {
    /// One line, and for a plan one more for each of its items.
    pub fn statement(&self, statement: &Statement) -> Vec<Line> {
        let text = match &statement.kind {
            StatementKind::Import(import) => {
                let path = import.path.as_ref().map_or("?".into(), path);
                format!("IMPORT {} FROM {path}", list(&import.names, |name| self.label(name)))
            }
            StatementKind::Using(using) => self.using(using),
            StatementKind::Param(definition) => format!("PARAM {}", self.definition(definition)),
            StatementKind::Let(definition) => format!("LET {}", self.definition(definition)),
            StatementKind::Regime(Regime { tag, when }) => {
                format!("REGIME {} {} WHEN {}", self.label(&tag.regime), self.label(&tag.tag), self.expression(when))
            }
            StatementKind::Band(band) => self.band(band),
            StatementKind::BarsInterval(timeframe) => format!("barsInterval {}", self.expression(timeframe)),
            StatementKind::ActiveWindow(window) => active_window(window),
            StatementKind::Risk(loss) => format!("RISK day-loss {} -> halt", self.expression(loss)),
            StatementKind::View(view) => self.view(view),
            StatementKind::Wake(wake) => self.wake(wake),
            StatementKind::Grade(grade) => self.grade(grade),
            StatementKind::Plan(plan) => {
                let opening = Line {
                    text: format!("PLAN {}", self.label(&plan.name)),
                    span: statement.keyword.to(plan.name.span),
                };
                return std::iter::once(opening).chain(self.clauses(plan)).collect();
            }
            StatementKind::Invalid => "?".into(),
        };
        vec![Line { text, span: statement.span }]
    }

    pub(super) fn using(&self, using: &Using) -> String {
        let instruments = match &using.instruments {
            Instruments::Symbols(symbols) => list(symbols, symbol),
            Instruments::Pair { signal, exec } => format!("signal {} exec {}", symbol(signal), symbol(exec)),
            Instruments::Invalid => "?".into(),
        };
        format!("USING {instruments}{}{}", self.optional("", &using.expiry), using.crypto.map_or("", |_| " crypto"))
    }

    fn definition(&self, Definition { name, parameters, value }: &Definition) -> String {
        let parameters = list(parameters, |name| self.value_name(name));
        let parameters = if parameters.is_empty() { parameters } else { format!("({parameters})") };
        format!("{}{parameters} = {}", self.value_name(name), self.expression(value))
    }

    fn band(&self, band: &Band) -> String {
        let kind = match band.kind.value {
            BandKind::Scalp => "scalp",
            BandKind::Day => "day",
            BandKind::Swing => "swing",
            BandKind::Position => "position",
        };
        let settings = [("spacing", &band.spacing), ("backstop", &band.backstop), ("wakes", &band.wakes)];
        format!("BAND {kind}{}", settings.map(|(keyword, value)| self.optional(keyword, value)).concat())
    }

    fn view(&self, view: &View) -> String {
        let panes = view.panes.iter().map(|pane| match &pane.value {
            Pane::Tape { timeframe, rows } => {
                format!(" tape {}{}", self.expression(timeframe), self.optional("", rows))
            }
            Pane::Levels => " levels".into(),
            Pane::Chain { strikes } => format!(" chain{}", self.optional("", strikes)),
            Pane::Plans => " plans".into(),
            Pane::Fills => " fills".into(),
            Pane::Journal => " journal".into(),
            Pane::Show(value) => format!(" show {}", self.expression(value)),
        });
        format!("VIEW {}{}{}", self.label(&view.name), self.optional("budget", &view.budget), panes.collect::<String>())
    }

    fn wake(&self, wake: &Wake) -> String {
        let cause = match &wake.cause.value {
            WakeCause::When(when) => format!("WHEN {}", self.expression(when)),
            WakeCause::InMinutes(minutes) => format!("inMinutes {}", self.expression(minutes)),
            WakeCause::AtClock(zone, time) => format!("{} {}", zone.spelling(), self.expression(time)),
            WakeCause::Every(period) => format!("every {}", self.expression(period)),
            WakeCause::Invalid => "?".into(),
        };
        let deliver = wake.deliver.as_ref().map(|view| format!(" DELIVER {}", self.label(view))).unwrap_or_default();
        let (priority, budget) = (self.optional("PRIORITY", &wake.priority), self.optional("BUDGET", &wake.budget));
        let per_day = if budget.is_empty() { "" } else { " wakes/day" };
        format!("WAKE {} {cause}{deliver}{priority}{budget}{per_day}", self.label(&wake.name))
    }

    fn grade(&self, grade: &Grade) -> String {
        let subject = grade.plan.as_ref().map_or("all".into(), |plan| format!("plan {}", self.label(plan)));
        let mut parts = vec![format!("GRADE {subject}")];
        parts.extend(grade.over.map(|dates| format!("OVER {}", period(dates.value))));
        parts.extend(grade.fill.as_ref().map(|model| format!("FILL {}", self.label(model))));
        parts.extend(grade.versus.iter().map(|versus| match versus.value {
            Versus::Ungated => "VS ungated".into(),
            Versus::Null => "VS null".into(),
            Versus::Hold => "VS hold".into(),
        }));
        if !grade.by.is_empty() {
            parts.push(format!("BY {}", list(&grade.by, |name| self.label(name).replace("\"plan\"", "plan"))));
        }
        parts.extend(grade.sweeps.iter().map(|sweep| self.sweep(sweep)));
        parts.join(" ")
    }

    fn sweep(&self, sweep: &Sweep) -> String {
        let values = match &sweep.values {
            SweepValues::Range { from, to, step } => {
                format!("{}..{}{}", self.expression(from), self.expression(to), self.optional("step", step))
            }
            SweepValues::List(values) => list(values, |value| self.expression(value)),
        };
        format!("SWEEP {} {values}", self.value_name(&sweep.param))
    }
}

/// A file's path keeps its letter case, since file systems tell the cases apart.
fn path(path: &Name) -> String {
    quoted_if_needed(if path.key().starts_with("std/") { path.key() } else { path.text.clone() })
}

fn active_window(window: &ActiveWindow) -> String {
    let on_close = if window.on_close.value == OnClose::Flatten { "flatten" } else { "hold" };
    let (start, end, zone) = (window.start.value, window.end.value, &window.zone.value);
    format!("activeWindow {} {start}-{end} {zone} onClose {on_close}", days(window.days.value))
}

/// In whole months where the days allow it.
fn period((first, last): (Date, Date)) -> String {
    let format = if first.day() == 1 && last == last.last_of_month() { "%Y-%m" } else { "%Y-%m-%d" };
    format!("{}..{}", first.strftime(format), last.strftime(format))
}
