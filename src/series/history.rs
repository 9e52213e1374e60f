//! What is kept of the market for authors: 500 daily bars, and minute bars of six sessions.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use super::recent::Recent;
use super::{Market, Print, Restatement, bar_end};
use crate::market::{Duration, Event, SessionHours, SymbolId, Timeframe, Timestamp};

const DAILY_BARS: usize = 500;
const SESSIONS_OF_MINUTES: usize = 5;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct History {
    /// Oldest first. The last is the session that is open.
    pub sessions: VecDeque<PastSession>,
    /// One for each symbol, as far as the last that has printed.
    pub recent: Vec<Recent>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PastSession {
    pub hours: SessionHours,
    /// As `Market::session` counts.
    pub number: u32,
    /// Empty until it has closed.
    pub days: Vec<(SymbolId, Print)>,
    /// In order of their ends. A tape's longer bars stand here as they came.
    pub minutes: Vec<MinuteBar>,
    /// For each symbol, the index among them of its latest.
    latest: Vec<Option<u32>>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct MinuteBar {
    pub symbol: SymbolId,
    pub end: Timestamp,
    pub bar: Print,
    /// The index of the same symbol's minute before it.
    previous: Option<u32>,
}

impl History {
    pub fn open_session(&mut self, market: &Market) {
        if let Some(aged) = self.sessions.iter_mut().rev().nth(SESSIONS_OF_MINUTES) {
            (aged.minutes, aged.latest) = Default::default();
        }
        if self.sessions.len() > DAILY_BARS {
            self.sessions.pop_front();
        }
        self.sessions.push_back(PastSession {
            hours: market.hours,
            number: market.session,
            days: Vec::new(),
            minutes: Vec::new(),
            latest: Vec::new(),
        });
    }

    /// It takes a copy, so that a run without a history need not put its prints in memory.
    #[inline(never)]
    pub fn add(&mut self, event: &Event, print: Print, market: &Market) {
        let Event { symbol, time, .. } = *event;
        self.recent.resize_with(self.recent.len().max(symbol.index() + 1), Recent::default);
        self.recent[symbol.index()].add(event, &print, &market.hours);
        let Some(session) = self.sessions.back_mut() else { return };
        let end = bar_end(Timeframe::Intraday(Duration::minutes(1)), &market.hours, market.session, time, print.length);
        session.latest.resize(session.latest.len().max(symbol.index() + 1), None);
        match session.latest[symbol.index()].map(|index| &mut session.minutes[index as usize]) {
            Some(latest) if latest.end == end => latest.bar.extend(&print),
            _ => {
                let previous = session.latest[symbol.index()].replace(session.minutes.len() as u32);
                session.minutes.push(MinuteBar { symbol, end, bar: print, previous });
            }
        }
    }

    pub fn restate(&mut self, symbol: SymbolId, by: Restatement) {
        for session in &mut self.sessions {
            session.days.iter_mut().filter(|(own, _)| *own == symbol).for_each(|(_, day)| by.print(day));
            session.minutes.iter_mut().filter(|it| it.symbol == symbol).for_each(|minute| by.print(&mut minute.bar));
        }
        if let Some(Recent { prints, seconds, .. }) = self.recent.get_mut(symbol.index()) {
            prints.items.iter_mut().chain(&mut seconds.items).for_each(|(_, print)| by.print(print));
        }
    }

    pub fn close_session(&mut self, market: &Market) {
        let days = market.active.iter().filter_map(|&symbol| Some((symbol, market[symbol].today.as_ref()?.bar)));
        self.sessions.back_mut().into_iter().for_each(|session| session.days = days.clone().collect());
    }
}

impl PastSession {
    /// The latest first.
    pub fn minutes_of(&self, symbol: SymbolId) -> impl Iterator<Item = &MinuteBar> {
        let at = |index: Option<u32>| self.minutes.get(index? as usize);
        std::iter::successors(at(self.latest.get(symbol.index()).copied().flatten()), move |minute| at(minute.previous))
    }
}
