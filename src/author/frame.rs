//! Puts a frame together: the fixed block, and as much of a view as its budget has room for.

use indexmap::IndexSet;

use super::fit::{Block, fit};
use super::tokens::Counter;
use super::{Frame, JournalEntry, chain, fence, head, panes, tape};
use crate::check::typed::{Instruments, Pane};
use crate::market::{Duration, Symbol, SymbolId, Timeframe};
use crate::session::{SessionCore, Situation, Woken};

/// In tokens: of the default view, and of a view that states none.
const DEFAULT_BUDGET: u32 = 300;
const UNSTATED_BUDGET: u32 = 2_000;

/// Empty if the fence refuses it.
pub fn render(
    core: &SessionCore,
    woken: &Woken,
    journal: &[JournalEntry],
    counter: &mut Counter,
) -> Option<Frame> {
    let now = core.situation(woken.time)?;
    let view = now.program.document.views.get(woken.view.unwrap_or(0));
    let mut panes = view.map_or_else(|| default_panes(&now), |view| view.panes.clone());
    if woken.view.is_none() && !journal.is_empty() && !panes.iter().any(|pane| matches!(pane, Pane::Journal)) {
        // First, since panes are dropped from the end.
        panes.insert(0, Pane::Journal);
    }
    let budget = view.map_or(DEFAULT_BUDGET, |view| view.budget_tokens.unwrap_or(UNSTATED_BUDGET));
    let names: Vec<_> = woken.names.iter().map(ToString::to_string).collect();
    let blocks = blocks(&now, &panes, woken.view.unwrap_or(0), journal);
    let text = fit(&head::write(&now, &names), &blocks, budget as usize, counter);
    names.iter().chain([&text]).try_for_each(|text| fence::guard(text)).ok()?;
    let since_open_ms = (woken.time - now.market.hours.open).0 / 1_000_000;
    Some(Frame { day: now.day, since_open_ms, names, text })
}

/// The bars are of a length that suits how often the author is woken.
fn default_panes(now: &Situation) -> Vec<Pane> {
    let timeframe = match now.spacing {
        spacing if spacing < Duration::minutes(5) => Timeframe::Intraday(Duration::minutes(1)),
        spacing if spacing < Duration::minutes(120) => Timeframe::Intraday(Duration::minutes(5)),
        spacing if spacing < Duration::minutes(360) => Timeframe::Intraday(Duration::minutes(30)),
        _ => Timeframe::Sessions(1),
    };
    let plans = now.plans.iter().any(|plan| plan.position.is_none()).then_some(Pane::Plans);
    [Pane::Levels].into_iter().chain(plans).chain([Pane::Tape { timeframe, rows: None }]).collect()
}

fn blocks<'a>(now: &'a Situation, panes: &[Pane], view: usize, journal: &[JournalEntry]) -> Vec<Block<'a>> {
    let pairs = &now.program.document.using.pairs;
    let symbols = |of: fn(&Instruments) -> &Symbol| pairs.iter().filter_map(move |pair| now.market.find(of(pair)));
    let (signals, execs) = (|| symbols(|pair| &pair.signal), || symbols(|pair| &pair.exec));
    let shown = now.program.shown.get(view).map_or(&[][..], Vec::as_slice);
    let mut values = shown.iter().zip(now.values(shown));
    let mut blocks = Vec::new();
    for pane in panes {
        match *pane {
            Pane::Tape { timeframe, rows } => {
                blocks.extend(signals().map(|symbol| tape::block(now, symbol, timeframe, rows)));
            }
            Pane::Levels => {
                let traded = now.plans.iter().map(|plan| plan.exec);
                let all: IndexSet<SymbolId> = signals().chain(execs()).chain(traded).collect();
                blocks.extend(all.into_iter().map(|symbol| panes::levels(now, symbol)));
            }
            Pane::Chain { strikes } => blocks.extend(execs().map(|symbol| chain::block(now, symbol, strikes))),
            Pane::Plans => blocks.push(panes::plans(now)),
            Pane::Fills => blocks.push(panes::fills(now)),
            Pane::Journal => blocks.push(panes::journal(now, journal)),
            Pane::Show { .. } => {
                blocks.extend(values.by_ref().take(pairs.len()).map(|(shown, value)| panes::show(shown, value)));
            }
        }
    }
    blocks
}
