//! `SessionCore`: the state of one Session, and how it opens from a carry.

use std::collections::VecDeque;
use std::sync::Arc;

use super::SessionError;
use super::bus::{Bus, FORMAT, Record};
use super::cadence::Cadence;
use super::carry::{OwedEvaluation, SessionCarry};
use super::commitment::Commitment;
use super::desk::Desk;
use super::digest::EventDigest;
use super::equity::Equity;
use super::lull::Lull;
use super::order::Arrival;
use super::pace::Pace;
use super::phrases::Phrases;
use super::plan::{Activity, Plan};
use super::reader::{Reader, Subject};
use super::revision::Pending;
use super::wakes::Wakes;
use super::why::Why;
use super::windows::Windows;
use crate::bytecode::{Machine, Program, Routine};
use crate::check::typed::Ttl;
use crate::market::{Duration, Event, Money, OnClose, Overflow, SessionHours, SymbolId, Timestamp};
use crate::series::{History, Market, Value};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mode {
    /// `is_read` if someone takes the Bus's lines.
    Trade { is_read: bool },
    /// Only updates the series.
    WarmUp,
    /// Evaluates each tick in its own Session, closing ticks too, and sends no orders.
    Observe,
}

pub struct SessionCore {
    pub(super) mode: Mode,
    pub(super) ordinal: u32,
    pub(super) desk: Desk,
    pub(super) machine: Machine,
    pub(super) bus: Bus,
    pub(super) phrases: Box<Phrases>,
    /// Empty until it has an event.
    pub(super) digest: Option<Box<EventDigest>>,
    /// False if another run of the tape does.
    pub hashes_events: bool,
    pub(super) events: u64,
    pub(super) equity: Equity,
    pub(super) lull: Lull,
    pub(super) realized: Money,
    pub(super) cadence: Cadence,
    /// The plans by falling priority, then in document order.
    pub(super) by_priority: Vec<usize>,
    /// The tag that the tape has set for each regime.
    pub(super) tape_tags: Vec<(SymbolId, SymbolId)>,
    pub regime_notes: Vec<super::RegimeNote>,
    /// Kept within a round of entries, once one has needed it.
    pub(super) committed_by_others: Option<Commitment>,
    /// That of the plans which a new document has left out.
    pub(super) dropped_activity: Vec<(Arc<str>, Activity)>,
    pub(super) is_halted: bool,
    /// The halt is an earlier Session's, and ends with the window that brought it here.
    pub(super) is_halt_carried: bool,
    /// The earliest `ttl` or window's end that has yet to take effect.
    pub(super) next_deadline: Timestamp,
    /// When an order that is sent now reaches the market.
    pub(super) arrival: Arrival,
    pub(super) orders_sent: u32,
    pub(super) trades_options: bool,
    /// The last Session's until `start`, and then this one's.
    pub(super) owed_evaluation: OwedEvaluation,
    last_close: Timestamp,
    pub(super) starting: Arc<Program>,
    /// The tighter of the starting document's and the standing one's.
    pub(super) day_loss: Option<Money>,
    pub(super) wakes: Wakes,
    pub(super) pending: VecDeque<Pending>,
    pub is_stood_down: bool,
    pub history: Option<History>,
    pub why: Option<Box<Why>>,
}

impl SessionCore {
    /// A briefing may follow, and then `start` must.
    pub fn open(carry: SessionCarry, hours: SessionHours, mode: Mode) -> Result<Self, SessionError> {
        let SessionCarry { settings, ordinal, cash, mut market, mut machine, starting, mut history, .. } = carry;
        let (program, last_close) = (machine.program.clone(), market.hours.close);
        market.open_session(hours);
        machine.open_session(&market);
        history.iter_mut().for_each(|history| history.open_session(&market));
        let mut windows = Windows::new(&starting.document.windows, &hours);
        if !Arc::ptr_eq(&program, &starting) {
            windows.narrow(&program.document.windows, hours.open, hours.close);
        }
        let pace = Pace::new(starting.document.band.as_ref(), settings.band);
        let window_goes_on = carry.window.is_some_and(|span| span.end > hours.open);
        let plans = carry.plans.into_iter().zip(&program.plans).map(|(carried, code)| Plan {
            position: carried.position,
            entries_filled: if window_goes_on { carried.entries_filled } else { 0 },
            is_barred: code.is_retired,
            ..Plan::new(code.clone())
        });
        let plans = plans.collect();
        let mut desk = Desk { settings, market, now: hours.open, windows, plans, cash, opening_equity: cash };
        desk.opening_equity = desk.equity()?;
        let mut core = Self {
            mode,
            ordinal,
            machine,
            phrases: carry.phrases,
            bus: Bus::new(mode == Mode::Trade { is_read: true }, history.is_some().then_some(carry.inbox)),
            digest: None,
            hashes_events: true,
            events: 0,
            equity: Equity::new(&desk),
            lull: Lull::default(),
            realized: carry.realized,
            cadence: Cadence::new(program.document.bars_interval, carry.owed_evaluation == OwedEvaluation::FirstTick),
            by_priority: Vec::new(),
            tape_tags: Vec::new(),
            regime_notes: Vec::new(),
            committed_by_others: None,
            dropped_activity: Vec::new(),
            is_halted: carry.is_halted && window_goes_on,
            is_halt_carried: carry.is_halted && window_goes_on,
            next_deadline: Timestamp::NEVER,
            arrival: Arrival::at(hours.open),
            orders_sent: 0,
            trades_options: false,
            owed_evaluation: carry.owed_evaluation,
            last_close,
            starting,
            day_loss: None,
            wakes: Wakes::new(&program, pace, &carry.wakes, &desk.market),
            pending: carry.pending,
            is_stood_down: carry.is_stood_down,
            history,
            why: None,
            desk,
        };
        if core.is_trading() {
            core.begin_trading(carry.window.is_some_and(|span| !window_goes_on && span.on_close == OnClose::Flatten))?;
            core.take_up_document();
            core.plan_briefing(Timestamp::EARLIEST);
            core.apply_pending()?;
        }
        Ok(core)
    }

    /// Rings the bell, and evaluates the last Session's closing tick if it had one.
    pub fn start(&mut self) -> Result<(), Overflow> {
        let owed = std::mem::replace(&mut self.owed_evaluation, OwedEvaluation::None);
        if let OwedEvaluation::ClosingTick { is_due, is_daily } = owed {
            let (latency, open) = (self.desk.settings.latency, self.desk.now);
            if is_daily || latency > Duration::ZERO {
                self.arrival = Arrival::after(if is_daily { self.last_close } else { open } + latency);
            }
            self.pass_deadlines()?;
            self.enforce_limits()?;
            if is_due {
                self.machine.evaluate(&self.desk.reader());
            }
            self.act(is_due)?;
        }
        self.desk.market.end_days();
        self.machine.mark_dirty();
        Ok(())
    }

    /// Works out what follows from the standing document's plans and limits.
    pub(super) fn take_up_document(&mut self) {
        let program = &self.machine.program;
        self.by_priority = (0..program.plans.len()).collect();
        self.by_priority.sort_by_key(|plan| std::cmp::Reverse(program.plans[*plan].priority));
        self.trades_options = program.plans.iter().any(|plan| plan.trades_options());
        self.day_loss = program.day_loss.into_iter().chain(self.starting.day_loss).min();
        self.next_deadline = self.next_deadline.min(self.desk.windows.next_end());
    }

    pub(super) fn run_pace(&self) -> Pace {
        Pace::new(self.starting.document.band.as_ref(), self.desk.settings.band)
    }

    /// Whether an author has replaced the starting document.
    pub fn is_revised(&self) -> bool {
        !Arc::ptr_eq(&self.machine.program, &self.starting)
    }

    pub(super) fn advance_to(&mut self, time: Timestamp) {
        (self.desk.now, self.arrival) = (time, Arrival::after(time + self.desk.settings.latency));
    }

    fn begin_trading(&mut self, missed_flatten: bool) -> Result<(), SessionError> {
        let (desk, hours) = (&self.desk, self.desk.market.hours);
        self.bus.write(Record::Session {
            format: FORMAT,
            ordinal: self.ordinal,
            date: &hours.date.to_string(),
            open: hours.open,
            close: hours.close,
            settings: &self.phrases.settings,
            document: &self.phrases.document,
            imports: &self.machine.program.document.imports,
        });
        let mut options =
            desk.held_legs().filter_map(|leg| Some((leg.symbol, desk.market[leg.symbol].option.as_ref()?)));
        if let Some((symbol, option)) = options.find(|(_, option)| option.expiry.date < hours.date) {
            let contract = desk.market.name(symbol).clone();
            return Err(SessionError::MissingExpiry { contract, expiry: option.expiry.date });
        }
        drop(options);
        if !self.desk.settings.has_costs() {
            self.receipt("no_costs", "fills carry no fees or slippage; set them with --fee-per-share, --fee-per-contract, --fee-bps or --slippage-bps");
        }
        if self.ordinal > 0 {
            self.receipt("financing_not_modelled", "no interest, dividends or funding accrue between sessions");
        }
        if !self.desk.market.calendar.knows(hours.date) {
            self.receipt(
                "calendar_unknown",
                "holidays and early closes are unknown this far back, so the day counts as a full session",
            );
        }
        for plan in 0..self.desk.plans.len() {
            if !self.desk.plans[plan].code.starts_dormant {
                self.arm(plan, hours.open);
            }
            self.resend_exits(plan)?;
        }
        if missed_flatten {
            self.flatten_from(self.arrival)?;
        }
        Ok(())
    }

    pub(super) fn arm(&mut self, plan: usize, time: Timestamp) {
        let (market, plan) = (&self.desk.market, &mut self.desk.plans[plan]);
        plan.armed = Some(time);
        plan.deadline = match &plan.code.ttl {
            Some(Ttl::At(clock)) => market.calendar.instant(&market.hours, clock.time, clock.zone.as_ref()),
            Some(Ttl::After(length)) => time + *length,
            None => Timestamp::NEVER,
        };
        self.next_deadline = self.next_deadline.min(plan.deadline);
    }

    pub fn program(&self) -> &Arc<Program> {
        &self.machine.program
    }

    pub fn fills(&self) -> &[super::Fill] {
        &self.bus.open.fills
    }

    pub fn market(&mut self) -> &mut Market {
        &mut self.desk.market
    }

    pub fn event_count(&self) -> u64 {
        self.events
    }

    /// The digest that the Session would settle with if these events were its last.
    pub fn digest_with(&self, events: &[Event]) -> String {
        let mut digest = self.digest.clone().unwrap_or_default();
        events.iter().for_each(|event| digest.add(event, &self.desk.market));
        digest.finish()
    }

    /// The Bus's lines since the last call.
    pub fn take_lines(&mut self) -> Vec<u8> {
        self.bus.take_lines()
    }

    pub fn show(&mut self, routine: &Routine) -> Value {
        self.read(routine, Subject::Nothing)
    }

    pub(super) fn read(&mut self, routine: &Routine, subject: Subject) -> Value {
        self.machine.read(routine, &Reader { desk: &self.desk, subject })
    }

    pub(super) fn receipt(&mut self, kind: &str, message: impl AsRef<str>) {
        self.bus.write(Record::Receipt { time: self.desk.now, kind, count: 1, message: message.as_ref() });
    }

    pub fn is_trading(&self) -> bool {
        matches!(self.mode, Mode::Trade { .. })
    }
}
