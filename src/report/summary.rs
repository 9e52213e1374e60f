//! The page that `kestrelc run` prints for people.

use super::fills::latest_first;
use super::no_trade::idle_plans;
use super::percent::{side_by_side, years};
use super::table::{counted, table};
use super::time::civil;
use crate::diagnostic::printable;
use crate::instance::InstanceBlotter;
use crate::market::{Money, Number, Zone, grouped};
use crate::session::{Blotter, Fill, LAST_FILLS, Wake};
use crate::wording::Audience;

/// A longer run shows this many Sessions at each end.
const SESSIONS_AT_AN_END: usize = 5;
const MAX_ROWS: usize = 10;

/// Times are shown in `zone`.
pub fn summary(title: &str, result: &InstanceBlotter, zone: &Zone) -> String {
    let sections = match (result.sessions.first(), result.sessions.last()) {
        (Some(first), Some(last)) => {
            let (sessions, events) = (counted(result.sessions.len(), "session"), counted(result.events, "event"));
            let until = if first.date == last.date { String::new() } else { format!(" to {}", last.date) };
            let head = format!("{title}: {sessions}, {}{until}, {events}\n", first.date) + &currency_line(result);
            vec![
                head,
                figures(result),
                side_by_side(result),
                if is_long(result) { years(result) } else { session_rows(result) },
                last_fills(result, zone),
                held(last),
                without_trades(result),
            ]
        }
        _ => vec![format!(
            "{title}: nothing was traded, because no event of the tape falls in a session.\nCheck --from, --to and --tz; a market that never closes needs `crypto` in USING.\n"
        )],
    };
    let sections = sections.into_iter().chain([receipts(result), format!("Run {}\n", result.instance_run_id)]);
    let page = sections.filter(|section| !section.is_empty()).collect::<Vec<_>>().join("\n");
    printable(&crate::wording::in_currency(page, &result.currency))
}

fn currency_line(result: &InstanceBlotter) -> String {
    match (&*result.currency, result.calendar) {
        ("USD", _) => String::new(),
        (_, crate::market::Calendar::Xlon) => "Amounts are in GBP, or in pence if the tape's prices are.\n".into(),
        (currency, _) => format!("Amounts are in {currency}.\n"),
    }
}

/// Whether it lasted a year or more.
fn is_long(result: &InstanceBlotter) -> bool {
    result.baseline.cagr.is_some()
}

fn figures(result: &InstanceBlotter) -> String {
    let row = |name: &str, figure: String, note: String| vec![name.to_owned(), figure, note];
    let (wins, losses) = (result.stats.wins, result.stats.losses);
    let trades =
        format!("{wins} won, {losses} lost; {} realised, {} in fees", gain(result.realized_pnl), result.fees.dollars());
    let rows = [
        row("P&L", gain(result.pnl), format!("{:+.2}R", result.ev_r.to_f64())),
        row("Buy and hold", gain(result.baseline_pnl), format!("with all the cash; alpha {}", gain(result.alpha))),
        row("Max drawdown", result.max_drawdown.dollars(), String::new()),
        row("Closed trades", grouped(result.trades.into()), if result.trades > 0 { trades } else { String::new() }),
    ];
    let stats = &result.stats;
    let average = stats.average_trade.zip(stats.worst_trade).map(|(average, worst)| {
        row(
            "Average trade",
            gain(average),
            format!("worst {}; profit factor {}", gain(worst), ratio(stats.profit_factor)),
        )
    });
    let break_even = stats.break_even_bps.map(|points| {
        row(
            "Break-even",
            format!("{:.1} bp", points.to_f64()),
            "more cost on each fill would take all the profit".into(),
        )
    });
    let dividends =
        (result.dividends != Money::ZERO).then(|| row("Dividends", gain(result.dividends), "part of the P&L".into()));
    table("lrl", &rows.into_iter().chain(dividends).chain(average).chain(break_even).collect::<Vec<_>>())
}

fn session_rows(result: &InstanceBlotter) -> String {
    let mut total = Money::ZERO;
    let mut rows = vec![["", "date", "P&L", "overnight", "total", "fills"].map(String::from).to_vec()];
    for (index, session) in result.sessions.iter().enumerate() {
        total += session.pnl;
        let hidden = result.sessions.len().saturating_sub(2 * SESSIONS_AT_AN_END);
        if hidden <= 2 || !(SESSIONS_AT_AN_END..SESSIONS_AT_AN_END + hidden).contains(&index) {
            let gap = if session.gap_pnl == Money::ZERO { String::new() } else { gain(session.gap_pnl) };
            let fills = (session.fills.len() + session.thinned).to_string();
            rows.push(vec![
                format!("d{}", session.ordinal),
                session.date.to_string(),
                gain(session.pnl),
                gap,
                gain(total),
                fills,
            ]);
        } else if index == SESSIONS_AT_AN_END {
            rows.push(vec!["…".into(), format!("{} more", grouped(hidden as u128))]);
        }
    }
    format!("Sessions\n{}", table("llrrrr", &rows))
}

fn last_fills(result: &InstanceBlotter, zone: &Zone) -> String {
    let row = |(fill, pnl): (&Fill, Option<Money>)| {
        vec![
            civil(fill.time, zone),
            fill.plan.to_string(),
            fill.side.name().into(),
            fill.qty.to_string(),
            fill.symbol.to_string(),
            format!("@ {}", fill.price.padded()),
            fill.reason.name().into(),
            pnl.map(gain).unwrap_or_default(),
        ]
    };
    let mut rows: Vec<_> = latest_first(&result.sessions).take(LAST_FILLS).map(row).collect();
    rows.reverse();
    section(&format!("Last trades ({zone})"), "lllrlllr", rows)
}

fn held(last: &Blotter) -> String {
    let rows = last.positions.iter().map(|held| {
        vec![
            held.plan.to_string(),
            held.qty.to_string(),
            held.symbol.to_string(),
            format!("marked at {}", held.mark.padded()),
        ]
    });
    section("Still held", "lrll", rows.collect())
}

fn without_trades(result: &InstanceBlotter) -> String {
    if result.activity.as_ref().is_some_and(|plans| plans.is_empty()) {
        return "No trade\n  The document has no PLAN. Add one, such as `PLAN first budget 0.5R DO buy 1`.\n".into();
    }
    let rows = idle_plans(result, Audience::Person).into_iter().map(|idle| vec![idle.plan.to_owned(), idle.text()]);
    section("No trade", "ll", rows.collect())
}

/// Refusals that the section above has quoted are left out.
fn receipts(result: &InstanceBlotter) -> String {
    let mut receipts = super::receipts::by_kind(result);
    let has_fills = result.sessions.iter().any(|session| !session.fills.is_empty());
    let has_own_wakes = result.sessions.iter().flat_map(|session| &session.wakes).any(Wake::is_authored);
    receipts.retain(|receipt| match receipt.kind.as_str() {
        "wake_dropped" => has_own_wakes,
        "no_costs" => has_fills,
        "entry_refused" => has_fills || result.activity.is_none(),
        _ => true,
    });
    let rows = receipts
        .into_iter()
        .map(|receipt| vec![receipt.kind, format!("{}×", grouped(receipt.count.into())), receipt.message]);
    section("Receipts", "lrl", rows.collect())
}

fn section(title: &str, layout: &str, mut rows: Vec<Vec<String>>) -> String {
    if rows.is_empty() {
        return String::new();
    }
    if rows.len() > 2 * MAX_ROWS {
        let hidden = rows.split_off(MAX_ROWS).len();
        rows.push(vec![format!("… {hidden} more")]);
    }
    format!("{title}\n{}", table(layout, &rows))
}

pub fn ratio(ratio: Option<Number>) -> String {
    ratio.map_or("-".to_owned(), |ratio| format!("{:.2}", ratio.to_f64()))
}

pub fn gain(amount: Money) -> String {
    format!("{}{}", if amount > Money::ZERO { "+" } else { "" }, amount.dollars())
}
