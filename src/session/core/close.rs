//! The close: last flattening, expiry, the settlement, and the carry that is handed on.

use super::{SessionCore, ShortcutCounts};
use crate::market::{Action, Overflow, SymbolId};
use crate::session::carry::{Kept, SessionCarry};
use crate::session::log::{Blotter, Log, Note, OwedEvaluation, Record, Settlement};
use crate::session::plans::{RegimeNote, Why};
use crate::session::state::State;
use crate::session::{Dealings, PlanId, SessionError};
use crate::venue::{Destination, Stage};

/// The overnight move, as a share of the prior close, beyond which a split is suspected.
pub const SUSPECT_GAP: f64 = 0.4;

pub struct Closed {
    /// Empty if the Session did not trade. Its positions are left to be taken from the carry.
    pub blotter: Option<(Blotter, Settlement)>,
    pub dealings: Dealings,
    /// That of its events, if it hashed them.
    pub digest: Option<String>,
    /// The Bus's lines that had not been taken.
    pub lines: Vec<u8>,
    pub carry: Box<SessionCarry>,
    pub log: Box<Log>,
    pub venue: Destination,
    pub why: Option<Box<Why>>,
    pub regime_notes: Vec<RegimeNote>,
    pub shortcuts: ShortcutCounts,
}

impl SessionCore {
    /// `digest` is that of its events, if it has not hashed them itself. `rolls` take effect after the last trade.
    pub fn close(
        mut self: Box<Self>,
        digest: Option<String>,
        rolls: &[(SymbolId, Action)],
    ) -> Result<Closed, SessionError> {
        let (close, is_trading) = (self.state.market.hours.close, self.is_trading());
        self.state.now = close;
        self.complete_bars(close);
        if is_trading {
            self.let_venue_work(Stage::Close, &[])?;
        }
        let wakes = self.wakes.close(is_trading, &mut self.state);
        if is_trading {
            self.end_day()?;
        }
        for &(symbol, roll) in rolls {
            self.book_action(symbol, roll)?;
            self.send_commands()?;
        }
        // The Bus knows plans by name, so namesakes come together.
        let changed = if is_trading { self.plans.with_namesakes(self.state.orders.take_changed()) } else { Vec::new() };
        let digest = digest.or_else(|| self.digest.take().map(|own| own.finish()));
        let settlement = is_trading.then(|| self.settle(digest.clone().unwrap_or_default(), &changed)).transpose()?;
        self.history.iter_mut().for_each(|history| history.close_session(&self.state.market));
        if self.owed_evaluation == OwedEvaluation::None && self.schedule.is_owed_at(close) {
            self.owed_evaluation = OwedEvaluation::FirstTick;
        }

        let (why, regime_notes) = (self.plans.take_why(), self.plans.take_regime_notes());
        let (window, mut log) = (self.state.windows.spanning(close).filter(|_| is_trading), self.state.log);
        let (ordinal, inbox) = (self.ordinal + u32::from(is_trading), log.take_inbox());
        let carry = Box::new(SessionCarry {
            settings: self.state.settings,
            machine: self.state.machine,
            documents: self.documents,
            kept: Kept {
                ordinal,
                market: self.state.market,
                account: self.state.account,
                orders: self.state.orders,
                plans: self.plans,
                window,
                owed_evaluation: self.owed_evaluation,
                wakes,
                history: self.history,
                inbox,
            },
        });
        let (mut blotter, mut lines) = (None, Vec::new());
        if let Some(settlement) = settlement {
            log.write(Record::Carry(&carry.record(&changed)));
            let (own, last_lines) = log.finish();
            (blotter, lines) = (Some((own, settlement)), last_lines);
        }
        Ok(Closed {
            blotter,
            dealings: self.state.dealings,
            digest,
            lines,
            carry,
            log,
            venue: self.venue,
            why,
            regime_notes,
            shortcuts: self.shortcuts,
        })
    }

    fn end_day(&mut self) -> Result<(), SessionError> {
        let (plans, fresh_at) = self.plans.begin_close(&mut self.state)?;
        for id in plans {
            let must_flatten = self.plans.last_orders(id, fresh_at, &mut self.state);
            if must_flatten {
                self.let_venue_work(Stage::Close, &[])?;
            }
            self.plans.end_day(id, must_flatten, &mut self.state)?;
        }
        self.send_commands()?;
        self.note_suspected_splits();
        self.note_unpriced_symbols();
        Ok(())
    }

    fn note_suspected_splits(&mut self) {
        let State { market, log, now, .. } = &mut self.state;
        for symbol in market.jumped() {
            if let Some(gap) = market[symbol].gap().to_f64().filter(|gap| gap.abs() > SUSPECT_GAP) {
                let percent = libm::rint(gap * 100.0) as i64;
                log.note(*now, Note::SuspectedSplit { symbol: market.name(symbol).clone(), percent });
            }
        }
    }

    fn settle(&mut self, events_sha256: String, changed: &[PlanId]) -> Result<Settlement, Overflow> {
        self.state.account.mark(&[], &self.state.market)?;
        let settlement = Settlement {
            one_r: self.plans.one_r(),
            events: self.events,
            events_sha256,
            equity: self.state.account.range(),
            gap_pnl: self.state.account.gap_pnl(),
            positions: self.plans.held_by(changed, &self.state.account, &self.state.market),
        };
        self.state.log.write(Record::Settle(&settlement));
        Ok(settlement)
    }
}
