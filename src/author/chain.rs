//! The `chain` pane: the strikes that are held, and those nearest the money of the expiry that the document trades.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexSet;

use super::fit::Block;
use crate::market::{Price, SymbolId};
use crate::series::OptionQuotes;
use crate::session::Situation;
use crate::wording::number::{price, rounded};

const DEFAULT_STRIKES: u32 = 5;
const MAX_STRIKES: u32 = 100;
const MAX_EXPIRIES: usize = 8;

type Listed<'a> = (SymbolId, &'a OptionQuotes);

pub fn block<'a>(now: &'a Situation, symbol: SymbolId, strikes: Option<u32>) -> Block<'a> {
    let (market, name) = (now.market, now.market.name(symbol));
    let (mut listed, is_today) = listed(now, symbol);
    let dte = |option: &OptionQuotes| option.days_to_expiry(market.hours.date);
    let mut expiries: BTreeSet<u32> = listed.iter().map(|(_, option)| dte(option)).collect();
    let expiry = expiries.range(traded_expiry(now, symbol)..).next().or(expiries.last()).copied();
    let (Some(expiry), Some(spot)) = (expiry, market[symbol].spot) else {
        return Block::line("chain", format!("chain of {name}: no quotes yet"));
    };
    expiries.remove(&expiry);
    listed.retain(|(_, option)| dte(option) == expiry);
    let mut nearest: Vec<Price> = listed.iter().map(|(_, option)| option.contract.strike).collect();
    nearest.sort_by_key(|strike| ((*strike - spot).abs(), *strike));
    nearest.dedup();
    nearest.truncate(strikes.unwrap_or(DEFAULT_STRIKES).min(MAX_STRIKES) as usize);

    // A row is a strike of an expiry. Those that are held are the last to be cut.
    let (held, row_of) = (held(now, symbol), |option: &OptionQuotes| (dte(option), option.contract.strike));
    let held_rows: IndexSet<_> = held.iter().map(|(_, option)| row_of(option)).collect();
    let mut rows = held_rows.clone();
    rows.extend(nearest.iter().map(|strike| (expiry, *strike)));
    listed.extend(held);
    listed.sort_by_key(|(id, option)| (option.contract.right, market.name(*id)));
    listed.dedup_by_key(|(id, _)| *id);
    let mut cells: BTreeMap<(u32, Price), Vec<String>> = BTreeMap::new();
    for contract in listed.iter().filter(|(_, option)| rows.contains(&row_of(option))) {
        cells.entry(row_of(contract.1)).or_default().push(cell(now, *contract, spot, is_today));
    }

    let mut others: Vec<_> = expiries.iter().take(MAX_EXPIRIES).map(|days| format!("{days}dte")).collect();
    others.extend((expiries.len() > MAX_EXPIRIES).then(|| "…".into()));
    let others = if others.is_empty() { String::new() } else { format!(" (also {})", others.join(" ")) };
    let quotes = if is_today { "bid ask" } else { "last session's mid," };
    let title = format!("chain {expiry}dte of {name}{others}: {quotes} delta iv%");
    Block::new("chain", rows.len(), move |kept| {
        let is_kept = |row: &(u32, Price)| rows.get_index_of(row).is_some_and(|index| index < kept);
        let lines = cells.iter().filter(|(row, _)| is_kept(row)).map(|(row @ (days, strike), cells)| {
            let place = match *days == expiry {
                true if nearest.first() == Some(strike) => " ATM".into(),
                true => String::new(),
                false => format!(" at {days}dte"),
            };
            format!("\n{}{place}{}", cells.join(" | "), if held_rows.contains(row) { " held" } else { "" })
        });
        title.clone() + &lines.collect::<String>()
    })
}

fn held<'a>(now: &Situation<'a>, symbol: SymbolId) -> Vec<Listed<'a>> {
    let (market, legs) = (now.market, now.plans.iter().flat_map(|plan| &plan.position).flat_map(|held| &held.legs));
    let options = legs.filter_map(|&(id, _)| Some((id, market[id].option.as_deref()?)));
    options.filter(|(_, option)| option.underlier == symbol && option.expiry.date >= market.hours.date).collect()
}

/// The contracts that a plan could choose, and whether this Session has quoted them. Until it does,
/// and so always with end-of-day chains, the last Session's stand in.
fn listed<'a>(now: &Situation<'a>, symbol: SymbolId) -> (Vec<Listed<'a>>, bool) {
    let market = now.market;
    let can_trade = |(_, option): &Listed| option.contract.can_be_chosen() && option.expiry.date >= market.hours.date;
    let today: Vec<_> = market.chain(symbol).filter(can_trade).collect();
    match now.history.sessions.iter().nth_back(1) {
        Some(last) if today.is_empty() => {
            (market.chain_since(symbol, last.hours.open).filter(can_trade).collect(), false)
        }
        _ => (today, true),
    }
}

/// That of the first option leg that a plan would trade on the symbol.
fn traded_expiry(now: &Situation, symbol: SymbolId) -> u32 {
    let tickets = now.program.plans.iter().filter(|plan| plan.exec == symbol).flat_map(|plan| &plan.tickets);
    tickets.flat_map(|ticket| &ticket.legs).find_map(|leg| leg.option.as_ref()).map_or(0, |leg| leg.days_to_expiry)
}

fn cell(now: &Situation, (id, option): Listed, spot: Price, is_today: bool) -> String {
    let quote = now.market.live_quote(id, now.time);
    let sides = if is_today { vec![quote.bid(), quote.ask()] } else { vec![option.last_middle().map(|last| last.0)] };
    let percents = [option.delta(spot, now.time), option.volatility()].map(|it| it.map(|it| rounded(it * 100.0, 0)));
    let figures = sides.into_iter().map(|side| side.map(price)).chain(percents);
    let figures: Vec<_> = figures.map(|figure| figure.unwrap_or("-".into())).collect();
    format!("{}{} {}", option.contract.strike, option.contract.right.letter(), figures.join(" "))
}
