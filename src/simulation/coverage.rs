//! Counts what the runs met, so that the simulation cannot pass by never trading or by meeting no hazard.

use std::collections::BTreeMap;

use super::booking::{Order, Terms};
use serde_json::Value;

use super::amount::ONE;
use super::calendar::{DAY, HALF_DAYS, HOUR, MINUTE, Time};
use super::checkers::Run;
use super::generate::{Event, Row};
use super::ledger::{Deal, Trip, list, text};

#[derive(Default)]
pub struct Coverage(pub BTreeMap<String, u64>);

/// What even the quick run must meet.
pub const HAZARDS: &str = "
    entry of shares, entry of coins, entry of an option, entry of a spread, fill at the market, fill at a limit,
    held over a gap, fill of a stop that a gap passed, held through a halt, held over a missing day, fill on a half day,
    fill in a window after the clocks went forward, fill in a window after the clocks went back,
    held at a crossed quote, held at a quote with no bid, held at a quote with no ask, held at an empty quote,
    traded beside outside_session, receipt entry_refused, receipt size_cut, idle tick, tick in a batch,
    entry of a short, stop of a short, fill of a stop entry, fill at the close, fill in part, fill of the rest of a stop,
    write of an option, roll of options, assigned put, assigned call, split of shares, dividend of a long, financing paid,
    short of an author, short of an author refused for over_shorts, hostile document that does not check";

/// What a thorough run must meet as well.
pub const VARIETY: &str = "
    reload of shares, tp of shares, stop of shares, exit of shares, flatten of shares, halt of shares,
    reload of coins, tp of coins, stop of coins, exit of coins, flatten of coins,
    tp of an option, stop of an option, exit of an option, expiry of an option,
    tp of a spread, stop of a spread, exit of a spread, flatten of a spread, expiry of a spread,
    fill of shares with an option, fill on a watchlist, fill on daily bars, fill on minute bars,
    fill on bars, fill on quotes, fill on trades, fill on quotes and trades, fill on bars and quotes,
    fill at an amended limit, fill of an owed exit, fill at a raised stop, fill in a window that spans the close,
    fill with a fee, fill with slippage, fill with latency, fill on a touch, fill on a strict cross,
    receipt budget_breached, receipt halted, receipt ambiguous_bar, receipt flatten_failed, receipt exit_unpriced,
    receipt stale_mark, cancel for window, cancel for ttl, cancel for touched,
    reload of a short, tp of a short, exit of a short, flatten of a short, halt of a short, dividend of a short,
    split of a short, split of options, split with a fraction, options closed by a split, call assigned for a dividend,
    stop moved by an action, delisted of shares, expiry at its own quote, roll that only closes, financing earned,
    margin_call of shares, margin_call of a short, fill on borrowed cash, fill of a halt inside a bar,
    fill of an exit at the close, fill of a frac exit, fill at a pegged target, fill of a spread in part,
    fill inside the spread, fill of an entry that waited for an exit, fill of a plan that has once,
    fill of a plan that has for, fill at the last price, receipt late_for_close, receipt also_resent,
    short refused for opposed, short refused for over_shorts, revision with an import, revision while short";

impl Coverage {
    pub fn add(&mut self, what: &str, count: u64) {
        *self.0.entry(what.to_owned()).or_default() += count;
    }

    pub fn merge(&mut self, other: &Self) {
        other.0.iter().for_each(|(what, count)| self.add(what, *count));
    }

    fn note(&mut self, what: &str, has_happened: bool) {
        self.add(what, has_happened.into());
    }

    pub fn missing(&self, required: &'static str) -> Vec<&'static str> {
        required.split(',').map(str::trim).filter(|what| self.0.get(*what).is_none_or(|count| *count == 0)).collect()
    }

    pub fn take_in(&mut self, run: &Run) {
        self.merge(&run.outcome.unseen);
        run.ledger.deals.iter().for_each(|deal| self.take_in_deal(run, deal));
        run.ledger.trips.iter().for_each(|trip| self.take_in_trip(run, trip));
        (0..run.buses.len()).for_each(|session| self.take_in_session(run, session));
        for receipt in list(&run.outcome.result["receipts"]) {
            self.note(&format!("traded beside {}", text(&receipt["kind"])), !run.ledger.deals.is_empty());
        }
    }

    fn take_in_session(&mut self, run: &Run, session: usize) {
        let (day, blotter) = (&run.market.sessions[session], &run.outcome.result["sessions"][session]);
        self.add("Sessions", 1);
        self.add("rows", run.scenario.tape.days[session].rows.len() as u64);
        self.add("fills", run.records(session, "fill").count() as u64);
        run.records(session, "receipt").for_each(|receipt| self.add(&format!("receipt {}", text(&receipt["kind"])), 1));
        run.records(session, "cancel").for_each(|cancel| self.add(&format!("cancel for {}", text(&cancel["why"])), 1));
        self.take_in_account(run, session);
        self.note("held over a gap", blotter["gap_pnl"] != "0");
        if let Some(next) = run.market.sessions.get(session + 1).filter(|_| !list(&blotter["positions"]).is_empty()) {
            let due = super::calendar::days_from(day.hours.date + 1, run.scenario.tape.exchange).next();
            self.note("held over a missing day", due != Some(next.hours));
        }
    }

    /// What happened to the account apart from deals, in runs with an author too.
    fn take_in_account(&mut self, run: &Run, session: usize) {
        let is_option = |symbol: &Value| run.market.contract(text(symbol)).is_some();
        let is_minus = |amount: &Value| text(amount).starts_with('-');
        let (whose, mut is_short) = (if run.scenario.author.is_some() { " of an author" } else { "" }, false);
        for record in &run.buses[session] {
            let (legs, cash) = (&record["legs"], &record["cash"]);
            match text(&record["type"]) {
                "dividend" => self.add(if is_minus(cash) { "dividend of a short" } else { "dividend of a long" }, 1),
                "financing" => self.add(if is_minus(cash) { "financing paid" } else { "financing earned" }, 1),
                "split" => {
                    self.note("split with a fraction", cash != "0");
                    for leg in list(legs) {
                        let held = if is_minus(&leg[1]) { "a short" } else { "shares" };
                        self.add(&format!("split of {}", if is_option(&leg[0]) { "options" } else { held }), 1);
                    }
                }
                "fill" => {
                    let is_entry = record["reason"] == "entry" && !is_option(&record["symbol"]);
                    self.note(&format!("short{whose}"), is_entry && record["side"] == "sell");
                    self.note("fill at the last price", run.scenario.settings.fills_at_last_price);
                    is_short = record["side"] == "sell" && (is_entry || is_short);
                }
                "receipt" if record["kind"] == "entry_refused" => {
                    let why = record["why"].to_string();
                    for rule in ["over_shorts", "opposed"] {
                        self.note(&format!("short{whose} refused for {rule}"), why.contains(rule));
                    }
                }
                "answer" if !record["document"].is_null() => {
                    self.note("revision with an import", !list(&record["imports"]).is_empty());
                    self.note("revision while short", is_short);
                }
                _ => {}
            }
        }
    }

    /// A flaw in the tape counts only if a position met it.
    fn take_in_trip(&mut self, run: &Run, trip: &Trip) {
        self.note("stop moved by an action", trip.stops.iter().any(|stop| stop.restated.is_some()));
        let held = trip.opened..trip.closed.unwrap_or(Time::MAX);
        for day in &run.scenario.tape.days {
            let is_met = |row: &&Row| {
                Some(&row.symbol) == trip.shares.as_ref().map(|(symbol, _)| symbol) && held.contains(&row.time)
            };
            let rows: Vec<_> = day.rows.iter().filter(is_met).collect();
            self.note("held through a halt", rows.windows(2).any(|pair| pair[1].time - pair[0].time >= 2 * HOUR));
            for row in rows {
                let flaw = match row.event {
                    Event::Quote { bid: None, ask: None } => "held at an empty quote",
                    Event::Quote { bid: None, .. } => "held at a quote with no bid",
                    Event::Quote { ask: None, .. } => "held at a quote with no ask",
                    Event::Quote { bid, ask } if bid > ask => "held at a crossed quote",
                    _ => continue,
                };
                self.add(flaw, 1);
            }
        }
    }

    fn take_in_deal(&mut self, run: &Run, deal: &Deal) {
        let (tape, settings, document) = (&run.scenario.tape, &run.scenario.settings, &run.scenario.document);
        let (day, has_options) = (&run.market.sessions[deal.session], deal.has_options(&run.market));
        let traded = match (has_options, deal.fills.len()) {
            (true, 1) => "an option",
            (true, _) => "a spread",
            _ if tape.is_crypto() => "coins",
            _ if (deal.fills[0].qty < 0) == deal.is_entry() => "a short",
            _ => "shares",
        };
        let Order { plan, reason, is_owed, is_standing, terms, .. } = &deal.order;
        self.add(&format!("{reason} of {traded}"), 1);
        self.take_in_order(run, deal);
        let mut kinds: Vec<_> =
            day.events.get(&*deal.fills[0].symbol).into_iter().flatten().map(|(_, event)| event.kind()).collect();
        kinds.sort_unstable();
        kinds.dedup();
        if !has_options && !kinds.is_empty() {
            self.add(&format!("fill on {}s", kinds.join("s and ")), 1);
        }

        // Latency and the kinds of price count only for what is sent to the market for the day.
        let terms = if *is_standing || deal.order.is_settlement() { &[][..] } else { terms };
        let is_limit = matches!(terms.last(), Some((_, Terms::Limit(_))));
        let changes = document.windows.first().and_then(|window| window.zone.changes()).unwrap_or_default();
        let [went_forward, went_back] = changes.map(|date| tape.days[0].hours.date < date && date <= day.hours.date);
        let stop = deal.before.stops.last().filter(|_| reason == "stop" && !has_options);
        let is_gap = stop.is_some_and(|stop| {
            stop.since < day.hours.open && deal.net_price(&run.market) > stop.pays + stop.pays.abs() * 3 / 1000
        });
        let spans_close =
            document.spans(day.hours).iter().any(|span| (span.start..span.end).contains(&day.hours.close));
        for (what, has_happened) in [
            ("of shares with an option", has_options && deal.fills.iter().any(|fill| fill.symbol == "AAA")),
            ("on a watchlist", plan.contains(':')),
            ("on daily bars", tape.bar == DAY),
            ("on minute bars", tape.bar == MINUTE && kinds == ["bar"]),
            ("at the market", matches!(terms, [(_, Terms::Market)])),
            ("at a limit", is_limit),
            ("at an amended limit", is_limit && terms.len() > 1),
            ("of an owed exit", *is_owed),
            ("at a raised stop", reason == "stop" && deal.before.stops.len() > 1),
            ("with a fee", deal.fills[0].fee > 0),
            ("with slippage", settings.slippage_bps > 0 && !is_limit),
            ("with latency", settings.latency > 0 && !terms.is_empty()),
            ("on a touch", is_limit && settings.fills_on_touch),
            ("on a strict cross", is_limit && !settings.fills_on_touch),
            ("on a half day", !tape.is_crypto() && HALF_DAYS.contains(&day.hours.date)),
            ("of a stop that a gap passed", is_gap),
            ("in a window after the clocks went forward", went_forward),
            ("in a window after the clocks went back", went_back),
            ("in a window that spans the close", spans_close && !document.windows.is_empty()),
        ] {
            self.note(&format!("fill {what}"), has_happened);
        }
    }

    /// The kinds of order and of settlement.
    fn take_in_order(&mut self, run: &Run, deal: &Deal) {
        let (order, market, settings) = (&deal.order, &run.market, &run.scenario.settings);
        let (plan, open) = (run.scenario.document.plan(&order.plan), market.sessions[deal.session].hours.open);
        let (reason, contract) = (&*order.reason, market.contract(&deal.fills[0].symbol));
        let (is_stop, is_on_close) =
            (matches!(order.last_terms(), Terms::Stop(_)), order.last_terms() == Terms::OnClose);
        let is_intrinsic =
            contract.is_some_and(|it| market.intrinsic(deal.session, it, deal.time) == deal.fills[0].price);
        for (what, has_happened) in [
            ("assigned put", reason == "assigned" && contract.is_some_and(|it| !it.is_call)),
            ("assigned call", reason == "assigned" && contract.is_some_and(|it| it.is_call)),
            ("call assigned for a dividend", reason == "assigned" && deal.time == open),
            ("options closed by a split", reason == "split"),
            ("expiry at its own quote", reason == "expiry" && !is_intrinsic),
            ("roll of options", reason == "roll" && deal.is_entry()),
            ("roll that only closes", reason == "roll" && !deal.is_entry()),
            ("fill of a stop entry", is_stop && deal.is_entry()),
            ("fill at the close", is_on_close && deal.is_entry()),
            ("fill of an exit at the close", is_on_close && !deal.is_entry()),
            ("fill in part", deal.is_in_part()),
            ("fill of a spread in part", deal.is_in_part() && deal.fills.len() > 1),
            ("fill of the rest of a stop", reason == "stop" && order.triggered.is_some_and(|time| time < deal.time)),
            ("fill of a halt inside a bar", reason == "halt" && is_stop),
            ("fill of a frac exit", reason == "exit" && order.is_part),
            ("fill at a pegged target", reason == "tp" && order.is_standing && order.terms.len() > 1),
            ("fill inside the spread", contract.is_some() && !order.is_settlement() && settings.spread_paid < ONE),
            ("fill on borrowed cash", deal.is_entry() && deal.cash < 0),
            (
                "fill of an entry that waited for an exit",
                deal.is_entry() && order.released == Some(deal.time) && deal.time <= order.terms[0].0,
            ),
            ("fill of a plan that has once", plan.is_once),
            ("fill of a plan that has for", plan.sessions.is_some()),
        ] {
            self.note(what, has_happened);
        }
    }
}
