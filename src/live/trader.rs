//! A run at a broker, from its start to its stop. Whatever it hears or does goes through `record`.

use std::hash::{BuildHasher, RandomState};
use std::path::Path;
use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};

use super::broker::{Broker, Events, Fault, Listing};
use super::desk::Desk;
use super::entry::{Beginning, Entry};
use super::feed::Feed;
use super::preflight::{Demands, missing_limits};
use super::run::Run;
use super::status::record_text;
use super::{LiveError, Thinker};
use crate::author::{Author, Conversation};
use crate::check::typed::Checked;
use crate::instance::{InstanceBlotter, Period};
use crate::market::{Calendar, Date, Duration, Interval, Symbol, Timestamp};
use crate::report::civil;
use crate::session::Settings;
use crate::store::{Answer, Journal, Manifest, StoreError, TradedRun};

/// How far back a new run's bars go, and its daily bars before those.
const WARM_UP: Duration = Duration::minutes(30 * 24 * 60);
const DAILY_WARM_UP: Duration = Duration::minutes(3 * 366 * 24 * 60);
/// How long a run that is told to stop waits for its orders to settle.
const LAST_WAIT: Duration = Duration::seconds(45);
/// A clock that moves further at once is wrong, and to follow it would close every Session on the way for good.
const LONGEST_LEAP: Duration = Duration::minutes(31 * 24 * 60);
/// How often a request at the start is tried again, after a pause in real time that doubles.
const START_TRIES: u32 = 6;
const PAUSE: std::time::Duration = std::time::Duration::from_millis(250);

/// What to trade, and for how long.
pub struct LiveOptions<'a> {
    pub document: Arc<Checked>,
    pub settings: Settings,
    pub folder: &'a Path,
    pub bar: Duration,
    pub quotes: bool,
    pub last_day: Option<Date>,
    /// Whether it only closes its positions, and stops.
    pub flattens: bool,
    pub author: Option<Box<dyn Author>>,
    /// Asked as often as there is news.
    pub must_stop: &'a dyn Fn() -> bool,
    pub tell: &'a mut dyn FnMut(Told),
}

pub enum Told {
    /// Something has happened.
    News(String),
    /// How things stand now, and at the end.
    Status(String),
    LastStatus(String),
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Aim {
    Trade,
    Flatten,
    /// With the time at which it stops in any case.
    Stop(Timestamp),
}

pub(super) struct Trader<'a> {
    pub run: Run,
    pub broker: &'a mut dyn Broker,
    pub desk: Desk,
    pub feed: Feed,
    /// The broker's clock.
    pub now: Timestamp,
    pub aim: Aim,
    /// Whether every tick that has come has been played.
    pub is_caught_up: bool,
    pub listings: IndexMap<Symbol, Listing>,
    pub traded: IndexSet<Symbol>,
    pub chains: Vec<Symbol>,
    pub stale_after: Duration,
    pub last_day: Option<Date>,
    pub thinker: Option<Thinker>,
    /// These three are only shown.
    pub last_wake: Option<(Timestamp, String)>,
    pub trouble: Option<String>,
    pub positions: Vec<String>,
    saved: TradedRun,
    journal: Journal,
    /// The open Session's lines.
    bus: Vec<u8>,
    tell: &'a mut dyn FnMut(Told),
}

/// Trades until it is stopped, or goes on with the run that the folder holds.
pub fn trade<'a>(trade: LiveOptions<'a>, broker: &'a mut dyn Broker) -> Result<InstanceBlotter, LiveError> {
    let must_stop = trade.must_stop;
    let mut trader = Trader::start(trade, broker)?;
    let outcome = trader.go_round(must_stop);
    let status = trader.status();
    (trader.tell)(Told::LastStatus(status));
    outcome?;
    let result = trader.run.finish()?;
    save_lines(&mut trader.run, &mut trader.bus, &trader.saved)?;
    trader.saved.write_result(&result)?;
    trader.thinker.into_iter().for_each(|thinker| thinker.conclude(&result.sessions));
    Ok(result)
}

impl<'a> Trader<'a> {
    fn start(trade: LiveOptions<'a>, broker: &'a mut dyn Broker) -> Result<Self, LiveError> {
        let LiveOptions { document, settings, folder, bar, quotes, last_day, flattens, author, tell, .. } = trade;
        let (missing, calendar) = (missing_limits(&document), document.calendar);
        if author.is_some() && !missing.is_empty() {
            let lines = missing.join(", ");
            return Err(LiveError::Refused(format!(
                "an agent needs limits that it cannot loosen; add lines such as {lines}"
            )));
        } else if bar != Duration::DAY && (bar <= Duration::ZERO || !Duration::minutes(30).is_multiple_of(bar)) {
            return Err(LiveError::Refused(format!(
                "a live run cannot take bars of {}; give --bar 1d, or a length that divides 30m",
                Interval::name(bar)
            )));
        }
        let saved = TradedRun::open(folder, Manifest::new(&document, settings.clone(), Period::default()))?;
        let (mut bus, mut positions) = (Vec::new(), Vec::new());
        let collect = |run: &mut Run| {
            positions = run.instance.session().map_or(std::mem::take(&mut positions), |core| core.holdings());
            save_lines(run, &mut bus, &saved).map(drop).map_err(LiveError::from)
        };
        let earlier = Run::recall(&saved.folder, document.clone(), settings.clone(), None, collect)?;
        if let Some(began) = earlier.as_ref().map(|run| run.beginning.bar).filter(|began| *began != bar) {
            return Err(StoreError::AnotherTrade {
                folder: folder.into(),
                how: format!("it began with --bar {began}"),
            }
            .into());
        } else if flattens && earlier.is_none() {
            return Err(LiveError::Refused(format!(
                "{} holds no run, so there is nothing to flatten; give --out its folder",
                folder.display()
            )));
        }

        if !matches!(document.calendar, Calendar::Nyse | Calendar::Crypto) {
            return Err(LiveError::Refused(format!(
                "the broker lacks the market `{}`, and trades only US shares, their options and coins; \
                 to try this document on live prices, use `run --follow`",
                document.calendar.row().name
            )));
        }
        if let Some(column) = document.exprs.inputs().first() {
            let mend = "give it to `run --follow` on a live tape that has the column";
            return Err(LiveError::Refused(format!(
                "the document reads `INPUT {column}`, which no broker's feed has; {mend}"
            )));
        }
        let demands = Demands::of(&document, &settings, bar, quotes);
        let account = patiently(|| broker.start(&demands.wanted))?;
        let faults = demands.faults(&account, earlier.is_none().then_some(settings.cash));
        if !faults.is_empty() {
            return Err(LiveError::Refused(format!(
                "no order was sent, because at this broker\n  {}",
                faults.join("\n  ")
            )));
        }
        let (now, journal, stale_after) = (account.now, saved.journal()?, settings.stale_after);
        let name = format!("k{:010x}", RandomState::new().hash_one(now.0) >> 24);
        let (is_new, beginning) = (earlier.is_none(), Beginning { name, from: first_day(calendar, now), bar });
        let run = earlier.unwrap_or_else(|| Run::new(&saved.folder, document, settings, beginning));
        let missed = history(broker, &demands, &run, now)?;
        saved.go_on(run.instance.blotters().len())?;
        if is_new {
            journal.add(&Entry::Begin(run.beginning.clone()))?;
        }
        let thinker = author.map(|author| Thinker::start(Conversation::new(author).with_journal(run.notes.clone())));
        let mut trader = Self {
            feed: Feed::new(calendar, bar, demands.wanted.symbols.len()),
            aim: if flattens { Aim::Flatten } else { Aim::Trade },
            listings: account.listings.into_iter().map(|listing| (listing.symbol.clone(), listing)).collect(),
            traded: demands.traded,
            chains: demands.wanted.chains,
            positions: positions.iter().map(|(symbol, qty)| format!("{qty} {symbol}")).collect(),
            desk: Desk::default(),
            is_caught_up: false,
            last_wake: None,
            trouble: None,
            run,
            broker,
            now,
            stale_after,
            last_day,
            thinker,
            saved,
            journal,
            bus,
            tell,
        };
        if !is_new {
            let held = if trader.positions.is_empty() { "nothing".into() } else { trader.positions.join(", ") };
            trader.say(format!("going on with the run in {}, which holds {held}", folder.display()));
        }
        trader.take_events(missed)?;
        Ok(trader)
    }

    fn go_round(&mut self, must_stop: &dyn Fn() -> bool) -> Result<(), LiveError> {
        loop {
            if must_stop() && !matches!(self.aim, Aim::Stop(_)) {
                self.aim = Aim::Stop(self.now + LAST_WAIT);
                self.say("stopping: entries are cancelled, and stops stay at the broker".into());
            }
            while self.step()? {}
            if self.is_over() {
                return Ok(());
            }
            let status = self.status();
            (self.tell)(Told::Status(status));
            let last = if let Aim::Stop(time) = self.aim { time } else { Timestamp::NEVER };
            match self.broker.news(self.desk_is_due().min(self.clock_is_due()).min(last).min(self.now + Duration::DAY))
            {
                Ok(news) if news.now - self.now > LONGEST_LEAP => {
                    return Err(broken(&format!(
                        "its clock leapt from {} to {}, which is over 31 days; set it right, and start the run again",
                        self.now, news.now
                    )));
                }
                Ok(news) => {
                    (self.now, self.trouble) = (self.now.max(news.now), None);
                    news.orders.into_iter().try_for_each(|state| self.hear(state))?;
                    self.take_events(news.events)?;
                }
                Err(fault) => {
                    self.bear(fault)?;
                    std::thread::sleep(PAUSE);
                    self.now = self.now + Duration(PAUSE.as_nanos() as i64);
                }
            }
        }
    }

    /// Does the next thing that is due. Fills that came while it was down are booked before the prices that followed them.
    fn step(&mut self) -> Result<bool, LiveError> {
        if !self.knows_its_orders() {
            return self.work_desk(false);
        }
        self.is_caught_up = !self.keep_time()?;
        Ok(!self.is_caught_up || self.consult()? || self.work_desk(true)?)
    }

    /// Takes the author's answer, or shows it a wake.
    fn consult(&mut self) -> Result<bool, LiveError> {
        let (Some(thinker), Some(core), Aim::Trade) = (&mut self.thinker, self.run.instance.session(), self.aim) else {
            return Ok(false);
        };
        if let Some((decision, notes)) = thinker.answer() {
            let (session, answer) = (core.ordinal(), Answer::of(&decision, core.now(), true));
            return self.record(Entry::Answer { session, answer, notes }).map(|()| true);
        }
        if let Some(woken) = thinker.ask(&self.run.waiting, core) {
            self.last_wake = Some((self.now, woken.names.join(", ")));
        }
        Ok(false)
    }

    fn is_over(&mut self) -> bool {
        let is_past_last_day =
            self.run.open_hours().is_none() && self.last_day.is_some_and(|last| self.next_hours().date > last);
        if is_past_last_day && self.aim == Aim::Trade {
            self.aim = Aim::Stop(self.now + LAST_WAIT);
        }
        let is_flat = self.run.instance.session().map_or(self.positions.is_empty(), |core| core.holdings().is_empty());
        match self.aim {
            Aim::Trade => false,
            Aim::Flatten => (is_flat || is_past_last_day) && self.is_settled(),
            Aim::Stop(last) => self.now >= last || self.is_settled(),
        }
    }

    fn take_events(&mut self, events: Events) -> Result<(), LiveError> {
        for fault in self.feed.add(events, self.run.last_tick, self.now) {
            self.record(Entry::Skipped(fault))?;
        }
        Ok(())
    }

    /// An entry is applied first, so that one which ends the run is never played again. Nothing that follows from it
    /// leaves the process until it is on the disk.
    pub fn record(&mut self, mut entry: Entry) -> Result<(), LiveError> {
        if matches!(entry, Entry::Close(_)) {
            self.status();
        }
        let fits = self.run.apply(&mut entry, "the agent's answer")?;
        assert!(fits, "the run's own entries fit it");
        self.journal.add(&entry)?;
        let lines = save_lines(&mut self.run, &mut self.bus, &self.saved)?;
        lines.split_inclusive(|byte| *byte == b'\n').filter_map(record_text).for_each(|text| self.say(text));
        match entry {
            Entry::Skipped(cause) => self.say(format!("skipped {cause}")),
            Entry::Pause(None) => self.say("entries may be sent".into()),
            _ => {}
        }
        Ok(())
    }

    pub fn say(&mut self, text: String) {
        (self.tell)(Told::News(format!("{}  {text}", civil(self.now, &self.run.instance.calendar().zone()))));
    }

    /// Goes on after a request that came to nothing, unless none can succeed.
    pub fn bear(&mut self, fault: Fault) -> Result<(), LiveError> {
        match fault {
            Fault::Broken(why) => return Err(broken(&why)),
            Fault::Refused(why) | Fault::Unsure(why) if self.trouble.as_ref() != Some(&why) => {
                self.say(format!("no answer from the broker, so the run tries again: {why}"));
                self.trouble = Some(why);
            }
            _ => {}
        }
        Ok(())
    }
}

fn broken(why: &str) -> LiveError {
    LiveError::Refused(format!("the broker cannot be used: {why}"))
}

/// Writes each Bus that has ended, and gives the new lines.
fn save_lines(run: &mut Run, bus: &mut Vec<u8>, saved: &TradedRun) -> Result<Vec<u8>, StoreError> {
    let mut new = Vec::new();
    for lines in run.instance.take_lines() {
        bus.extend(&lines.bytes);
        new.extend(lines.bytes);
        if lines.is_end {
            saved.write_bus(lines.ordinal as usize, &std::mem::take(bus))?;
        }
    }
    Ok(new)
}

/// That of the Session which is open, or else of the next.
fn first_day(calendar: Calendar, now: Timestamp) -> Date {
    let yesterday = calendar.zone().date(now - Duration::DAY);
    calendar.days_after(yesterday).find(|day| calendar.hours(*day).close > now).unwrap_or(yesterday)
}

/// What has happened since the run's last tick, or what warms a new one. It reaches back to that day's open for its actions.
fn history(broker: &mut dyn Broker, demands: &Demands, run: &Run, now: Timestamp) -> Result<Events, LiveError> {
    let (calendar, bar, symbols) = (run.instance.calendar(), run.beginning.bar, &demands.wanted.symbols);
    let eve_of =
        |time| calendar.hours(calendar.zone().date(time)).open - Duration(i64::from(!calendar.is_continuous()));
    let first_open = calendar.hours(run.beginning.from).open;
    let fine = eve_of(if bar == Duration::DAY { first_open - DAILY_WARM_UP } else { first_open - WARM_UP });
    let daily = if demands.reads_days { eve_of(first_open - DAILY_WARM_UP) } else { fine };
    let seen = if run.last_tick > Timestamp::EARLIEST { eve_of(run.last_tick) } else { Timestamp::EARLIEST };
    let mut events = Vec::new();
    for (bar, from, to) in [(Duration::DAY, daily.max(seen), fine), (bar, fine.max(seen), now)] {
        if from < to {
            events.extend(patiently(|| broker.history(symbols, bar, from, to))?);
        }
    }
    Ok(events)
}

fn patiently<T>(mut request: impl FnMut() -> Result<T, Fault>) -> Result<T, LiveError> {
    let mut outcome = request();
    for tries in 0..START_TRIES {
        if matches!(outcome, Err(Fault::Unsure(_))) {
            std::thread::sleep(PAUSE * (1 << tries));
            outcome = request();
        }
    }
    outcome.map_err(|fault| broken(&fault.to_string()))
}
