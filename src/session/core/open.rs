//! How a Session opens from a carry.

use super::{Mode, SessionCore, ShortcutCounts};
use crate::market::{Action, Calendar, Date, Duration, Event, Ratio, SessionHours, SymbolId, WindowSpan};
use crate::series::{Print, Restatement};
use crate::session::carry::{Kept, SessionCarry};
use crate::session::log::{FORMAT, Log, Note, OwedEvaluation, Record};
use crate::session::plans::Why;
use crate::session::schedule::Schedule;
use crate::session::state::State;
use crate::session::wakes::Wakes;
use crate::session::windows::Windows;
use crate::session::{Dealings, SessionError};
use crate::venue::{Arrival, Destination, FillModel, Simulator};

pub struct Opening {
    pub hours: SessionHours,
    pub mode: Mode,
    /// It has the orders that stand. Without one, a new simulator is told of them.
    pub venue: Option<Destination>,
    pub takes_shortcuts: bool,
    /// False if another run of the tape does.
    pub hashes_events: bool,
    /// That of the last Session that traded, if this one does.
    pub log: Option<Box<Log>>,
    pub why: Option<Box<Why>>,
    /// Why a live run holds entries back, if it does.
    pub paused: Option<String>,
    /// The splits and dividends of the night before.
    pub actions: Vec<(SymbolId, Action)>,
    /// The values of columns that have come since the last close.
    pub inputs: Vec<Event>,
}

impl Opening {
    pub fn new(hours: SessionHours, mode: Mode) -> Self {
        Self {
            hours,
            mode,
            venue: None,
            takes_shortcuts: true,
            hashes_events: true,
            log: None,
            why: None,
            paused: None,
            actions: Vec::new(),
            inputs: Vec::new(),
        }
    }
}

impl SessionCore {
    /// A briefing may follow, and then `start` must.
    pub fn open(mut carry: Box<SessionCarry>, opening: Opening) -> Result<Box<Self>, SessionError> {
        let Opening { hours, mode, venue, takes_shortcuts, hashes_events, log, why, paused, actions, inputs } = opening;
        let SessionCarry { settings, machine, documents, kept } = &mut *carry;
        let Kept { market, account, plans, history, inbox, .. } = kept;
        let (last, document) = (market.hours, machine.program.document.clone());
        market.open_session(hours);
        machine.open_session(market);
        account.open_session(market);
        history.iter_mut().for_each(|history| history.open_session(market));
        plans.set_why(why);
        let mut windows = Windows::new(&documents.starting().document.windows, &hours);
        if documents.is_revision(&machine.program) {
            windows.narrow(&document.windows, hours.open, hours.close);
        }
        let mut log = log.unwrap_or_default();
        log.open(mode == Mode::Trade { is_read: true }, history.is_some().then(|| std::mem::take(inbox)));
        let (now, arrival, is_venue_new) = (hours.open, Arrival::at(hours.open), venue.is_none());
        // Files of currencies count ticks or millions where others have a size.
        let participation = settings.participation.filter(|_| market.calendar != Calendar::Forex);
        let venue = venue.unwrap_or_else(|| {
            Destination::Simulator(Box::new(Simulator::new(
                settings.fill,
                settings.costs(),
                participation,
                takes_shortcuts,
            )))
        });
        let (owed_evaluation, window) = (kept.owed_evaluation, kept.window);
        // The rooms are large, so each goes straight from one box to the other.
        let mut core = Box::new(Self {
            wakes: Wakes::new(
                carry.kept.wakes,
                carry.documents.starting(),
                &carry.machine.program,
                &carry.kept.market,
                &carry.settings,
            ),
            schedule: Schedule::new(document.bars_interval, owed_evaluation == OwedEvaluation::FirstTick),
            digest: (hashes_events && matches!(mode, Mode::Trade { .. } | Mode::Hash)).then(Box::default),
            shortcuts: ShortcutCounts::default(),
            events: 0,
            mode,
            ordinal: carry.kept.ordinal,
            state: State {
                settings: carry.settings,
                takes_shortcuts,
                now,
                arrival,
                follows_daily_bars: matches!(owed_evaluation, OwedEvaluation::ClosingTick { is_daily: true, .. }),
                windows,
                dealings: Dealings::new(now, carry.kept.account.is_holding()),
                market: carry.kept.market,
                machine: carry.machine,
                account: carry.kept.account,
                orders: carry.kept.orders,
                log,
            },
            plans: carry.kept.plans,
            venue,
            documents: carry.documents,
            owed_evaluation,
            last_close: last.close,
            history: carry.kept.history,
        });
        if !inputs.is_empty() {
            core.digest.iter_mut().for_each(|digest| digest.add_all(&inputs, &core.state.market));
            core.take_inputs(&inputs);
        }
        if core.is_trading() {
            core.begin_trading(last.date, window, is_venue_new)?;
            core.note_pause(paused.as_deref());
        }
        actions.into_iter().try_for_each(|(symbol, action)| core.book_action(symbol, action))?;
        // What is owed may fill at once, so it goes only when the night's actions are booked.
        core.send_commands()?;
        core.apply_answers()?;
        core.send_commands()?;
        Ok(core)
    }

    fn begin_trading(
        &mut self,
        last_day: Date,
        window: Option<WindowSpan>,
        is_venue_new: bool,
    ) -> Result<(), SessionError> {
        self.write_header();
        self.refuse_missed_expiry()?;
        let revision = self.is_revised().then(|| self.program().document.clone());
        self.plans.set_limits(
            &self.documents.starting().document,
            revision.as_deref().map(|it| &**it),
            &mut self.state,
        )?;
        self.plans.count_from_marks(&self.documents.starting().document, &mut self.state);
        if self.ordinal > 0 {
            self.plans
                .finance(last_day.duration_until(self.state.market.hours.date).as_hours() / 24, &mut self.state)?;
        }
        if is_venue_new {
            self.plans.send_again(&mut self.state);
            self.send_commands()?;
        }
        self.venue.open_session();
        self.plans.open_session(window, &mut self.state)?;
        self.wakes.plan_briefing(&self.state);
        Ok(())
    }

    fn write_header(&mut self) {
        let (state, ordinal) = (&mut self.state, self.ordinal);
        let (SessionHours { date, open, close }, header) = (state.market.hours, self.documents.header());
        state.log.write(Record::Session { format: FORMAT, ordinal, date: &date.to_string(), open, close, header });
        self.documents.keep_only_hashes();
        if state.settings.costs().are_none() {
            state.note(Note::NoCosts);
        }
        if state.settings.fill == FillModel::LastPrice {
            state.note(Note::OptimisticFills);
        }
        if !state.market.calendar.knows(date) {
            state.note(Note::CalendarUnknown);
        }
    }

    fn refuse_missed_expiry(&self) -> Result<(), SessionError> {
        let State { account, market, .. } = &self.state;
        let holders = self.plans.in_order(account.option_holders().to_vec());
        for leg in holders.into_iter().filter_map(|id| account.position(id)).flat_map(|held| held.legs().iter()) {
            if let Some(option) = market[leg.symbol].option.as_ref().filter(|it| it.expiry.date < market.hours.date) {
                let contract = market.name(leg.symbol).clone();
                return Err(SessionError::MissingExpiry { contract, expiry: option.expiry.date });
            }
        }
        Ok(())
    }

    /// Whether a split or a dividend can still take effect this Session.
    pub fn takes_action_on(&self, symbol: SymbolId) -> bool {
        self.state.market[symbol].today.is_none()
    }

    pub fn take_action(&mut self, symbol: SymbolId, action: Action) -> Result<(), SessionError> {
        self.book_action(symbol, action)?;
        self.send_commands()
    }

    /// One of a symbol that has had no price changes nothing.
    pub(super) fn book_action(&mut self, symbol: SymbolId, action: Action) -> Result<(), SessionError> {
        let (name, state) = (self.state.market.name(symbol).clone(), &mut self.state);
        let Some(close) = state.market[symbol].spot else { return Ok(()) };
        let by = Restatement::new(action, close).ok_or_else(|| SessionError::ImpossibleAction {
            symbol: name.clone(),
            action,
            close,
        })?;
        state.log.write(Record::Action { time: state.now, symbol: &name, action });
        if action == Action::Split(Ratio { new: 1, old: 1 }) {
            return Ok(());
        }
        self.plans.take_action(symbol, action, by, state)?;
        state.machine.restate(symbol, by);
        self.history.iter_mut().for_each(|history| history.restate(symbol, by));
        Ok(())
    }

    /// Rings the bell, and evaluates the last Session's closing tick if it had one. That tick knows nothing of the
    /// morning's prices.
    pub fn start(&mut self, pre_market: &[(SymbolId, Print)]) -> Result<(), SessionError> {
        let owed = std::mem::replace(&mut self.owed_evaluation, OwedEvaluation::None);
        if let OwedEvaluation::ClosingTick { is_due, is_daily } = owed {
            let (latency, open) = (self.state.settings.latency, self.state.now);
            if is_daily || latency > Duration::ZERO {
                self.state.arrival = Arrival::after(if is_daily { self.last_close } else { open } + latency);
            }
            if self.is_trading() {
                self.plans.pass_deadlines(&mut self.state)?;
                self.plans.enforce_limits(&mut self.state, || self.wakes.note_halt())?;
            }
            if is_due {
                self.evaluate();
            }
            if self.is_trading() {
                self.act(is_due)?;
            }
        }
        self.state.market.end_days();
        let is_read = !pre_market.is_empty()
            && self.is_trading()
            && self.program().demands.values().any(|demands| demands.reads_pre_market);
        let State { market, log, now, .. } = &mut self.state;
        for &(id, prices) in pre_market {
            market.set_pre_market(id, prices);
            if is_read {
                let (symbol, Print { high, low, volume, .. }) = (market.name(id), prices);
                log.write(Record::PreMarket { time: *now, symbol, high, low, volume: volume.known() });
            }
        }
        self.state.machine.mark_dirty();
        Ok(())
    }
}
