//! Runs at a stand-in broker, whose clock is the test's.

mod stand_in;

use std::cell::{Cell, RefCell};
use std::sync::Arc;

use indexmap::IndexMap;
use jiff::civil::date;
use stand_in::{Candle, Habits, StandIn};
use tempfile::TempDir;

use super::broker::{Account, Broker, Events, Fault, Holding, News, Order, OrderState, Wanted};
use super::entry::{Row, batch_of};
use super::{LiveError, LiveOptions, Shadow, Told, replay, trade};
use crate::author::{Answer, Author, Frame, NoAnswer};
use crate::check::typed::Checked;
use crate::instance::{Instance, InstanceBlotter, Period};
use crate::market::{Calendar, Date, Duration, Money, Price, Quantity, Side, Symbol, Timestamp};
use crate::session::{Fill, Mode, Settings};
use crate::store::{Folder, LIVE_JOURNAL};

const CROSS: &str = "WHEN sma(2, 15m) crosses above sma(4, 15m)";

/// Each with the most shares that it may hold of a symbol before the split, and whether every position has a stop.
fn documents() -> Vec<(String, i32, bool)> {
    let plan = |clauses: &str| format!("USING A\nPLAN a budget 1R repeat 9 {CROSS} {clauses}");
    vec![
        (plan("DO buy 10 STOP -0.8% TP +0.4% frac 0.5 TP +1.1%"), 10, true),
        (plan("DO buy 10 STOP trail 0.7%"), 10, true),
        (plan("DO buy 10 @ spot - 15c STOP -1% EXIT time_held > 100m"), 10, true),
        (plan("DO buy 10 @ stop spot + 15c STOP -0.6% TP +0.9%"), 10, true),
        (plan("DO buy 10 STOP -2% RELOAD WHEN spot < basis - 30c buy 10 max 2 TP +0.5%"), 30, true),
        (plan("DO short 10 STOP -0.7% TP +0.7%").replace("PLAN", "RISK shorts 50%\nPLAN"), 10, true),
        (
            plan("DO buy 10 STOP -1%").replace("PLAN", "activeWindow daily 10:00-15:00 ET onClose flatten\nPLAN"),
            10,
            true,
        ),
        ("USING A\nPLAN a budget 1R WHEN clock >= 15:00 ET DO buy 5 @ moc EXIT clock < 11:00 ET".into(), 5, false),
        (
            format!(
                "USING A, B\nPLAN a budget 0.2R repeat 9 {CROSS} DO buy 10 STOP -1% TP +1%\nPLAN b budget 0.2R DO buy 4 STOP -1.5%"
            ),
            14,
            true,
        ),
    ]
}

/// A Wednesday that warms the series, and then through a weekend on which the clocks change, to a split on the Tuesday.
fn candles(calendar: Calendar, bar: Duration, seed: u64) -> Vec<Candle> {
    let mut dice = StandIn::new(
        calendar,
        vec![Candle { start: Timestamp(0), end: Timestamp(0), prices: vec![], split: None }],
        bar,
        0,
        Habits::default(),
        seed,
    );
    let (mut cents, mut candles) = ([10_000, 6_000], Vec::new());
    for (number, day) in calendar.days_after(date(2024, 3, 6)).take(4).enumerate() {
        let hours = calendar.hours(day);
        let mut split = (number == 3 && !calendar.is_continuous()).then_some(2);
        cents = cents.map(|cents| (cents + dice.roll(161) as i64 - 80) / i64::from(split.unwrap_or(1)));
        for start in
            std::iter::successors(Some(hours.open), |start| Some(*start + bar)).take_while(|start| *start < hours.close)
        {
            let prices = ["A", "B"].into_iter().zip(&mut cents).map(|(name, close)| {
                let open = std::mem::replace(close, *close + dice.roll(61) as i64 - 30);
                let prices = [
                    open,
                    open.max(*close) + 1 + dice.roll(15) as i64,
                    open.min(*close) - 1 - dice.roll(15) as i64,
                    *close,
                ];
                (Symbol::new(name), prices.map(|cents| Price(cents * 10_000_000)))
            });
            candles.push(Candle {
                start,
                end: hours.close.min(start + bar),
                prices: prices.collect(),
                split: split.take(),
            });
        }
    }
    candles
}

struct Trial {
    document: Arc<Checked>,
    broker: StandIn,
    folder: TempDir,
    said: Vec<String>,
    stop_at: Timestamp,
    flattens: bool,
}

/// Tells the time to a test that waits for it.
struct Clocked<'a>(&'a mut StandIn, &'a Cell<Timestamp>);

impl Broker for Clocked<'_> {
    fn start(&mut self, wanted: &Wanted) -> Result<Account, Fault> {
        self.0.start(wanted)
    }
    fn history(&mut self, symbols: &[Symbol], bar: Duration, from: Timestamp, to: Timestamp) -> Result<Events, Fault> {
        self.0.history(symbols, bar, from, to)
    }
    fn news(&mut self, until: Timestamp) -> Result<News, Fault> {
        self.0.news(until).inspect(|news| self.1.set(news.now))
    }
    fn submit(&mut self, order: &Order) -> Result<OrderState, Fault> {
        self.0.submit(order)
    }
    fn cancel(&mut self, id: &str) -> Result<(), Fault> {
        self.0.cancel(id)
    }
    fn order(&mut self, id: &str) -> Result<Option<OrderState>, Fault> {
        self.0.order(id)
    }
    fn positions(&mut self) -> Result<Vec<Holding>, Fault> {
        self.0.positions()
    }
}

impl Trial {
    fn new(text: &str, habits: Habits, seed: u64) -> Self {
        Self::on(text, Duration::minutes(15), habits, seed)
    }

    fn on(text: &str, bar: Duration, habits: Habits, seed: u64) -> Self {
        let analysis = crate::check::check("test", text, &Default::default());
        let document = Arc::new(analysis.checked.unwrap_or_else(|| panic!("{text}\n{:?}", analysis.diagnostics)));
        let candles = candles(document.calendar, bar, seed);
        let first = candles.len() / 4;
        let broker = StandIn::new(document.calendar, candles, bar, first, habits, seed);
        Self {
            document,
            broker,
            folder: tempfile::tempdir().unwrap(),
            said: Vec::new(),
            stop_at: Timestamp::NEVER,
            flattens: false,
        }
    }

    fn day(&self, number: usize) -> Date {
        self.document.calendar.days_after(date(2024, 3, 6)).nth(number).unwrap()
    }

    fn once(&mut self, author: Option<Box<dyn Author>>) -> Result<InstanceBlotter, LiveError> {
        let (now, last_day, said) = (Cell::new(self.broker.now), Some(self.day(3)), RefCell::new(&mut self.said));
        let wish = LiveOptions {
            document: self.document.clone(),
            settings: Settings { stale_after: Duration::minutes(20), ..Settings::default() },
            folder: self.folder.path(),
            bar: self.broker.bar,
            quotes: false,
            last_day,
            flattens: self.flattens,
            author,
            must_stop: &|| now.get() >= self.stop_at,
            tell: &mut |told| match told {
                Told::News(text) | Told::LastStatus(text) => said.borrow_mut().push(text),
                Told::Status(_) => {}
            },
        };
        trade(wish, &mut Clocked(&mut self.broker, &now))
    }

    /// Starts it again after each death, which may cut a line of the journal short. Gives how many there were too.
    fn run_to_the_end(&mut self) -> (InstanceBlotter, usize) {
        for deaths in 0.. {
            match self.once(None) {
                Ok(result) => return (result, deaths),
                Err(error) => assert!(
                    error.to_string().ends_with("killed") && deaths < 2_000,
                    "{error}\n{}",
                    self.said.join("\n")
                ),
            }
            let mut journal =
                std::fs::File::options().append(true).open(self.folder.path().join(LIVE_JOURNAL)).unwrap();
            std::io::Write::write_all(&mut journal, br#"{"send":{"ord"#).unwrap();
            let minutes = self.broker.roll(self.broker.habits.down_for + 1);
            self.broker.go_on_until(self.broker.now + Duration::minutes(minutes as i64));
        }
        unreachable!()
    }

    fn backtest(&self) -> InstanceBlotter {
        let events = self.broker.candles.iter().flat_map(|candle| self.broker.events_of(candle));
        let row = |(time, event): (_, crate::Event)| {
            Row::new(time, event.symbol.clone(), event.at(time, self.document.calendar).unwrap(), &[])
        };
        let period = Period { from: Some(self.day(1)), to: None };
        let mut instance =
            Instance::new(self.document.clone(), Settings::default(), period, Mode::Trade { is_read: false });
        instance.push(&batch_of(&Vec::from_iter(events.map(row)), &mut Default::default())).unwrap();
        instance.finish().unwrap()
    }

    /// The books are the broker's, it was never asked to break a rule, and the journal gives the run again.
    #[track_caller]
    fn check_books(&self, result: &InstanceBlotter, context: &str) {
        let context = format!("{context}\n{}", self.said.join("\n"));
        assert_eq!(self.broker.breaches, [""; 0], "{context}");
        let mut sums = IndexMap::<_, (Quantity, Money)>::new();
        let booked = result
            .sessions
            .iter()
            .flat_map(|session| &session.fills)
            .map(|fill| (fill.symbol.clone(), signed(fill), fill.price));
        for (sign, (symbol, qty, price)) in
            booked.map(|fill| (1, fill)).chain(self.broker.fills.iter().map(|fill| (-1, fill.clone())))
        {
            let sum = sums.entry((symbol, qty.0 > 0)).or_default();
            *sum = (sum.0 + Quantity(qty.0 * sign), sum.1 + price.times(Quantity(qty.0 * sign)).unwrap());
        }
        // Average prices are rounded to nine places.
        assert!(
            sums.values().all(|(qty, cash)| *qty == Quantity::ZERO && cash.abs() < Money(1_000)),
            "{sums:?}\n{context}"
        );
        let mut held = self.broker.held.clone();
        result.sessions.last().iter().flat_map(|last| &last.positions).for_each(|it| held[&it.symbol] -= it.qty);
        assert!(held.values().all(|qty| *qty == Quantity::ZERO), "{held:?}\n{context}");
        let replayed = replay::<LiveError>(&Folder::open(self.folder.path()).unwrap(), None, |_| Ok(())).unwrap().0;
        assert_eq!(replayed.instance_run_id, result.instance_run_id, "{context}");
    }

    fn has_said(&self, words: &str) -> bool {
        self.said.iter().any(|line| line.contains(words))
    }
}

fn signed(fill: &Fill) -> Quantity {
    if fill.side == Side::Buy { fill.qty } else { -fill.qty }
}

/// By plan, with the parts of a stop that rested in slices as one.
fn fills(result: &InstanceBlotter) -> Vec<String> {
    let mut fills = IndexMap::<_, Quantity>::new();
    for fill in result.sessions.iter().flat_map(|session| &session.fills) {
        *fills.entry((fill.plan.clone(), fill.time, fill.reason.name(), fill.price)).or_default() += signed(fill);
    }
    fills.sort_keys();
    fills.iter().map(|((plan, time, reason, price), qty)| format!("{plan} {time} {reason} {qty} @ {price}")).collect()
}

fn seeds(quick: u64) -> std::ops::Range<u64> {
    0..if std::env::var_os("KESTREL_THOROUGH").is_some() { 3 * quick } else { quick }
}

#[test]
fn with_no_faults_it_makes_the_backtests_fills_through_a_weekend_a_change_of_the_clocks_and_a_split() {
    for (text, _, has_stops) in documents() {
        let mut count = 0;
        for seed in seeds(3) {
            let mut trial = Trial::new(&text, Habits::default(), seed);
            trial.broker.expects_stops = has_stops;
            let result = trial.once(None).unwrap();
            let context = format!("{text}, seed {seed}");
            assert_eq!(fills(&result), fills(&trial.backtest()), "{context}\n{}", trial.said.join("\n"));
            trial.check_books(&result, &context);
            count += fills(&result).len();
        }
        assert!(count > 8, "{text}");
    }
}

#[test]
fn so_it_does_on_daily_bars_and_in_coins() {
    let daily = "USING A, B\nRISK allowance 100%\nPLAN a budget 1R DO hold if(close(1d) > open(1d), 30%, 10%) STOP -5%";
    let coins =
        format!("USING A crypto\nPLAN a budget 1R repeat 9 {CROSS} DO buy 2 STOP trail 0.5% EXIT time_held > 3h");
    for (text, bar) in [(daily, Duration::DAY), (&coins, Duration::minutes(15))] {
        let mut trial = Trial::on(text, bar, Habits { lacks_pairs: true, ..Habits::default() }, 1);
        let result = trial.once(None).unwrap();
        assert!(fills(&result).len() > 3);
        assert_eq!(fills(&result), fills(&trial.backtest()), "{}", trial.said.join("\n"));
        trial.check_books(&result, text);
    }
}

#[test]
fn killed_before_and_after_each_order_and_cancel_it_sends_none_twice_and_loses_no_fill() {
    for (seed, (text, ..)) in (0..).zip(documents()) {
        let mut trial = Trial::new(&text, Habits { dies_at_every_order: true, ..Habits::default() }, seed);
        let (result, deaths) = trial.run_to_the_end();
        assert!(deaths >= 2 * trial.broker.orders.len() && deaths > 0, "{text}");
        trial.check_books(&result, &text);
        let trades = |result: &InstanceBlotter| {
            result.sessions.iter().flat_map(|it| &it.fills).map(|fill| fill.qty).sum::<Quantity>()
        };
        assert_eq!(
            (trades(&result), result.pnl),
            (trades(&trial.backtest()), trial.backtest().pnl),
            "{text}\n{}",
            trial.said.join("\n")
        );
    }
}

#[test]
fn under_faults_and_deaths_it_ends_with_the_brokers_positions_behind_their_stops() {
    for (seed, (text, most, has_stops)) in seeds(18).zip(documents().into_iter().cycle()) {
        let habits = Habits {
            faults: 3 + seed % 4 * 4,
            deaths: seed % 2 * 3,
            down_for: seed % 3 * 100,
            lacks_pairs: seed % 5 == 0,
            ..Habits::default()
        };
        let mut trial = Trial::new(&text, habits, seed);
        trial.stop_at = trial.broker.candles.last().unwrap().start - Duration::minutes(50);
        trial.run_to_the_end();
        // The last reports may have been lost, as at any stop.
        (trial.broker.habits.faults, trial.broker.habits.deaths) = (0, 0);
        let (result, context) = (trial.once(None).unwrap(), format!("{text}, seed {seed}"));
        trial.check_books(&result, &context);
        assert!(!has_stops || trial.broker.unguarded().is_empty(), "{context}\n{}", trial.said.join("\n"));
        let mut held = IndexMap::<_, Quantity>::new();
        for (symbol, qty, _) in trial.broker.fills.iter().take(fills_before_the_split(&result)) {
            *held.entry(symbol).or_default() += *qty;
            assert!(held[symbol].abs() <= Quantity::whole(most), "{context}\n{}", trial.said.join("\n"));
        }
    }
}

#[test]
fn targets_with_no_stop_beside_them_sell_no_more_than_is_held() {
    let text = format!("USING A\nPLAN a budget 1R {CROSS} DO buy 8 TP +0.4% frac 0.5 TP +1.1%");
    let mut trial = Trial::new(&text, Habits::default(), 45);
    trial.run_to_the_end();
    let result = trial.once(None).unwrap();
    assert!(result.sessions.iter().flat_map(|session| &session.fills).count() > 1);
    trial.check_books(&result, &text);
}

fn fills_before_the_split(result: &InstanceBlotter) -> usize {
    result.sessions.iter().take(2).map(|session| session.fills.len()).sum()
}

const HOLDER: &str = "USING A\nPLAN a budget 1R DO buy 10 STOP -8%\nPLAN b budget 0.5R DO buy 1 @ spot - $9";

#[test]
fn told_to_stop_it_cancels_entries_and_leaves_stops_and_can_then_flatten() {
    let mut trial = Trial::new(HOLDER, Habits::default(), 1);
    trial.stop_at = trial.broker.now + Duration::minutes(90);
    trial.once(None).unwrap();
    let open = Vec::from_iter(trial.broker.open_orders().map(|it| (it.order.legs[0].qty, it.order.stop.is_some())));
    assert_eq!(open, [(Quantity::whole(-10), true)]);
    assert!(trial.said.last().unwrap().contains("Positions  10 A from"), "{:?}", trial.said);
    (trial.stop_at, trial.flattens) = (Timestamp::NEVER, true);
    let result = trial.once(None).unwrap();
    trial.check_books(&result, "");
    assert_eq!((trial.broker.open_orders().count(), trial.broker.held[0], result.trades), (0, Quantity::ZERO, 1));
}

#[test]
fn positions_that_differ_stop_entries_and_are_never_touched() {
    let mut trial = Trial::new(HOLDER, Habits::default(), 1);
    trial.broker.held.extend([(Symbol::new("A"), Quantity::whole(7)), (Symbol::new("B"), Quantity::whole(3))]);
    assert_eq!(trial.once(None).unwrap().sessions.len(), 3);
    assert!(
        trial.broker.orders.is_empty() && trial.has_said("while the broker holds 7 A and the books 0;"),
        "{:?}",
        trial.said
    );

    // Someone sells six of the run's ten.
    let mut trial = Trial::new(HOLDER, Habits::default(), 1);
    trial.stop_at = trial.broker.now + Duration::minutes(60);
    trial.once(None).unwrap();
    (trial.broker.held[0], trial.stop_at) = (Quantity::whole(4), trial.stop_at + Duration::minutes(60));
    let result = trial.once(None).unwrap();
    assert_eq!((fills(&result).len(), trial.broker.unguarded().len(), trial.broker.breaches.len()), (1, 0, 0));
    assert!(trial.has_said("the broker holds 4 A and the books 10"));
}

#[test]
fn a_silent_feed_stops_entries_until_it_speaks_and_a_window_flattens_all_the_same() {
    let text = "USING A\nactiveWindow daily 09:30-12:00 ET onClose flatten\nPLAN a budget 0.4R DO buy 1 STOP -8%\n\
                PLAN b budget 0.4R WHEN clock >= 11:00 ET DO buy 2 STOP -8%";
    let at = |time: &str| format!("2024-03-08T{time}:00Z").parse::<Timestamp>().unwrap();
    let day = |silence| {
        let mut trial = Trial::new(text, Habits::default(), 1);
        trial.broker.silence = silence;
        let result = trial.once(None).unwrap();
        assert!(trial.has_said("while the feed is silent"));
        Vec::from_iter(
            result.sessions[0].fills.iter().map(|fill| format!("{} {}", fill.plan, &fill.time.to_string()[11..16])),
        )
    };
    assert_eq!(day(at("15:05")..at("16:20")), ["a 14:30", "b 16:30", "a 17:00", "b 17:00"]);
    assert_eq!(day(at("15:05")..at("19:00")), ["a 14:30", "a 17:00"]);
}

#[test]
fn a_run_that_starts_or_comes_back_at_noon_enters_on_what_is_true_then_and_not_on_what_it_missed() {
    let text = "USING A\nPLAN now budget 0.3R DO buy 1 @ spot - $9 STOP -8%\nPLAN past budget 0.3R WHEN clock == 10:30 ET DO buy 2";
    let mut trial = Trial::new(text, Habits::default(), 1);
    trial.broker.go_on_until(trial.broker.now + Duration::minutes(160));
    for sent in 1..=2 {
        trial.stop_at = trial.broker.now + Duration::minutes(30);
        trial.once(None).unwrap();
        let sizes = Vec::from_iter(trial.broker.orders.values().map(|it| it.order.legs[0].qty));
        assert_eq!(sizes, vec![Quantity::whole(1); sent], "{}", trial.said.join("\n"));
    }
}

#[test]
fn a_window_that_ends_at_the_close_is_flattened_before_it() {
    let mut trial = Trial::new(
        "USING A\nactiveWindow daily 09:30-16:00 ET onClose flatten\nPLAN a budget 1R DO buy 1 STOP -8%",
        Habits::default(),
        1,
    );
    let result = trial.once(None).unwrap();
    assert!(result.sessions.iter().all(|session| session.fills.len() == 2 && session.positions.is_empty()));
    assert!(trial.has_said("15:59:00  filled: sell 1 A"), "{:?}", trial.said);
}

#[test]
fn entries_that_fit_only_one_at_a_time_do_not_both_go() {
    let plan = |name| format!("PLAN {name} budget 0.5R DO buy 600 STOP -0.5%\n");
    let mut trial = Trial::new(&format!("USING A\n{}{}", plan("a"), plan("b")), Habits::default(), 1);
    let result = trial.once(None).unwrap();
    assert_eq!(fills(&result), fills(&trial.backtest()), "{}", trial.said.join("\n"));
    assert!(result.sessions[0].receipts.iter().any(|receipt| receipt.kind == "entry_refused"));
}

#[test]
fn without_pairs_a_target_is_watched_and_the_stop_makes_way_for_it() {
    let mut trial = Trial::new(&documents()[0].0, Habits { lacks_pairs: true, ..Habits::default() }, 2);
    trial.broker.expects_stops = true;
    let result = trial.once(None).unwrap();
    trial.check_books(&result, "");
    assert!(fills(&result).iter().any(|fill| fill.contains(" tp ")));
}

#[test]
fn what_keeps_a_run_from_starting_is_named_before_any_order() {
    let text = "USING A, B, C\nRISK shorts 50%\nPLAN a budget 0.1R DO short 1 STOP -1%\nPLAN b budget 0.1R USING A DO buy 1 atm C 7dte";
    let mut trial = Trial::new(text, Habits::default(), 1);
    trial.broker.blocked = Some("it is under review".into());
    insta::assert_snapshot!(trial.once(None).unwrap_err());
    assert!(trial.broker.orders.is_empty() && trial.folder.path().read_dir().unwrap().next().is_none());
    assert!(
        Trial::new(HOLDER, Habits::default(), 1)
            .once(Some(Box::new(Slow(None))))
            .unwrap_err()
            .to_string()
            .contains("RISK per-symbol")
    );
}

/// It answers only once it is let.
struct Slow(Option<std::sync::mpsc::Receiver<()>>);

impl Author for Slow {
    fn wake(&mut self, _: &Frame) -> Result<Answer, NoAnswer> {
        self.0.as_ref().map(|leave| leave.recv());
        Ok(Answer::default())
    }
}

#[test]
fn the_market_goes_on_while_an_agent_thinks() {
    let text = documents()[0].0.replace("PLAN", "RISK day-loss 1R -> halt\nRISK per-symbol 20%\nRISK symbols A\nPLAN");
    let (mut trial, (_leave, waits)) = (Trial::new(&text, Habits::default(), 1), std::sync::mpsc::channel());
    let result = trial.once(Some(Box::new(Slow(Some(waits))))).unwrap();
    assert_eq!(fills(&result), fills(&trial.backtest()));
    assert!(trial.said.last().unwrap().contains("open at 2024-03-08 09:25:00 ET; thinking"), "{:?}", trial.said.last());
}

#[test]
fn each_fill_is_set_beside_the_simulators() {
    let mut trial = Trial::new(&documents()[0].0, Habits { lacks_pairs: true, ..Habits::default() }, 2);
    trial.once(None).unwrap();
    let shadow = Some(Shadow::new(Settings::default()));
    let (result, shadow) =
        replay::<LiveError>(&Folder::open(trial.folder.path()).unwrap(), shadow, |_| Ok(())).unwrap();
    insta::assert_snapshot!(shadow.unwrap().page(&result, &Calendar::Nyse.zone()));
}
