//! Statements as text.

use super::expression::{days, expression};
use super::plan::clauses;
use super::{defined, label, list, optional, quoted_if_needed, symbol};
use crate::market::{Date, OnClose};
use crate::syntax::ast::*;

pub fn statement(statement: &Statement) -> String {
    match &statement.kind {
        StatementKind::Import(import) => {
            let path = import.path.as_ref().map_or("?".into(), path);
            format!("IMPORT {} FROM {path}", list(&import.names, label))
        }
        StatementKind::Using(written) => using(written),
        StatementKind::Param(written) => format!("PARAM {}", definition(written)),
        StatementKind::Let(Definition { value: Expr { kind: ExprKind::Column(name), .. }, .. }) => {
            format!("INPUT {name}")
        }
        StatementKind::Let(written) => format!("LET {}", definition(written)),
        StatementKind::Regime(Regime { tag, when }) => {
            format!("REGIME {} {} WHEN {}", label(&tag.regime), label(&tag.tag), expression(when))
        }
        StatementKind::Band(written) => band(written),
        StatementKind::BarsInterval(timeframe) => format!("barsInterval {}", expression(timeframe)),
        StatementKind::ActiveWindow(window) => active_window(window),
        StatementKind::Risk(RiskKind::Shorts, most) => format!("RISK shorts {}", expression(most)),
        StatementKind::Risk(RiskKind::Allowance, most) => format!("RISK allowance {}", expression(most)),
        StatementKind::Risk(RiskKind::Positions, most) => format!("RISK positions {}", expression(most)),
        StatementKind::Risk(RiskKind::PerSymbol, most) => format!("RISK per-symbol {}", expression(most)),
        StatementKind::Symbols(symbols) => format!("RISK symbols {}", list(symbols, symbol)),
        StatementKind::Risk(RiskKind::DayLoss, loss) => format!("RISK day-loss {} -> halt", expression(loss)),
        StatementKind::View(written) => view(written),
        StatementKind::Wake(written) => wake(written),
        StatementKind::Grade(written) => grade(written),
        StatementKind::Plan(plan) => format!("PLAN {}{}", defined(&plan.name), clauses(plan)),
        StatementKind::Invalid => "?".into(),
    }
}

pub fn using(using: &Using) -> String {
    let instruments = match &using.instruments {
        Instruments::Symbols(symbols) => list(symbols, symbol),
        Instruments::Pair { signal, exec } => format!("signal {} exec {}", symbol(signal), symbol(exec)),
        Instruments::All(_) => "*".into(),
        Instruments::Invalid => "?".into(),
    };
    let market = using.market.as_ref().map(|market| match &market.value {
        Market::Of(calendar) => calendar.as_written(),
        Market::On(exchange) => format!(" on {}", symbol(exchange)),
    });
    format!("USING {instruments}{}{}", optional("", &using.expiry), market.unwrap_or_default())
}

fn definition(Definition { name, parameters, value }: &Definition) -> String {
    let parameters = list(parameters, Name::key);
    let parameters = if parameters.is_empty() { parameters } else { format!("({parameters})") };
    format!("{}{parameters} = {}", name.key(), expression(value))
}

fn band(band: &Band) -> String {
    let kind = band.kind.value.name();
    let settings = [("spacing", &band.spacing), ("backstop", &band.backstop), ("wakes", &band.wakes)];
    format!("BAND {kind}{}", settings.map(|(keyword, value)| optional(keyword, value)).concat())
}

fn view(view: &View) -> String {
    let panes = view.panes.iter().map(|pane| match &pane.value {
        Pane::Tape { timeframe, rows } => {
            format!(" tape {}{}", expression(timeframe), optional("", rows))
        }
        Pane::Levels => " levels".into(),
        Pane::Chain { strikes } => format!(" chain{}", optional("", strikes)),
        Pane::Plans => " plans".into(),
        Pane::Fills => " fills".into(),
        Pane::Journal => " journal".into(),
        Pane::Show(value) => format!(" show {}", expression(value)),
    });
    format!("VIEW {}{}{}", defined(&view.name), optional("budget", &view.budget), panes.collect::<String>())
}

fn wake(wake: &Wake) -> String {
    let cause = match &wake.cause.value {
        WakeCause::When(when) => format!("WHEN {}", expression(when)),
        WakeCause::InMinutes(minutes) => format!("inMinutes {}", expression(minutes)),
        WakeCause::AtClock(zone, time) => format!("{} {}", zone.spelling(), expression(time)),
        WakeCause::Every(period) => format!("every {}", expression(period)),
        WakeCause::Invalid => "?".into(),
    };
    let deliver = wake.deliver.as_ref().map(|view| format!(" DELIVER {}", label(view))).unwrap_or_default();
    let (priority, budget) = (optional("PRIORITY", &wake.priority), optional("BUDGET", &wake.budget));
    let per_day = if budget.is_empty() { "" } else { " wakes/day" };
    let urgent = if wake.is_urgent { " urgent" } else { "" };
    format!("WAKE {} {cause}{deliver}{priority}{budget}{per_day}{urgent}", defined(&wake.name))
}

fn grade(grade: &Grade) -> String {
    let subject = grade.plan.as_ref().map_or("all".into(), |plan| format!("plan {}", label(plan)));
    let mut parts = vec![format!("GRADE {subject}")];
    parts.extend(grade.over.map(|dates| format!("OVER {}", period(dates.value))));
    parts.extend(grade.fill.as_ref().map(|model| format!("FILL {}", label(model))));
    parts.extend(grade.versus.iter().map(|versus| match versus.value {
        Versus::Ungated => "VS ungated".into(),
        Versus::Null => "VS null".into(),
        Versus::Hold => "VS hold".into(),
    }));
    if !grade.by.is_empty() {
        parts.push(format!("BY {}", list(&grade.by, |name| label(name).replace("\"plan\"", "plan"))));
    }
    parts.extend(grade.sweeps.iter().map(sweep));
    parts.join(" ")
}

fn sweep(sweep: &Sweep) -> String {
    let values = match &sweep.values {
        SweepValues::Range { from, to, step } => {
            format!("{}..{}{}", expression(from), expression(to), optional("step", step))
        }
        SweepValues::List(values) => list(values, expression),
    };
    format!("SWEEP {} {values}", sweep.param.key())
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
