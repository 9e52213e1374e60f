//! What a tick costs that wakes an author of 50 symbols: its frame, the tokens and the fence, and then the revision.
//! The author answers at once, and the minute bars are a synthetic walk.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use kestrelc::{
    Answer, Author, Duration, Event, Frame, Instance, Money, NoAnswer, Price, Quantity, Settings, Timestamp,
};

const SYMBOLS: usize = 50;
const DAYS: i64 = 5;

/// The document for a wake of that number.
type Revise = fn(usize) -> String;

struct Reviser(Option<Revise>, Arc<AtomicUsize>);

impl Author for Reviser {
    fn wake(&mut self, _: &Frame) -> Result<Answer, NoAnswer> {
        let (mut answer, count) = (Answer::default(), self.1.fetch_add(1, Ordering::Relaxed));
        answer.document = self.0.map(|revise| revise(count));
        Ok(answer)
    }
}

pub fn run() {
    let view = |budget: u32| document(&format!("VIEW all budget {budget} levels plans tape 5m"), 20, 0);
    measure("the default frame", &document("", 20, 0), None);
    measure("a view of 2,000 tokens", &view(2_000), None);
    measure("a view of 8,000 tokens", &view(8_000), None);
    measure("the default frame and a new threshold", &document("", 20, 0), Some(|count| document("", 20, count % 9)));
    let with_new_average: Revise = |count| document("", 20 + count % 9, 0);
    measure("the default frame and a new average, which is warmed", &document("", 20, 0), Some(with_new_average));
}

fn document(view: &str, period: usize, tenths: usize) -> String {
    format!(
        "USING {} BAND scalp WAKE often every 5m {view} PLAN dip budget 0.02R repeat 9
        WHEN spot < sma({period}, 1m) - 5.{tenths} * atr(14, 1m) DO buy 1 STOP -0.5% TP +0.3%",
        crate::watchlist(SYMBOLS).join(", ")
    )
}

fn measure(name: &str, document: &str, revise: Option<Revise>) {
    let (program, wakes) = (kestrelc::compile(document).expect("a sound plan"), Arc::<AtomicUsize>::default());
    let mut settings = Settings::default();
    (settings.cash, settings.r_usd) = (Money::whole(1_000_000), Money::whole(1_000_000));
    let mut instance = Instance::with_author(&program, settings, Reviser(revise, wakes.clone())).expect("no dates");

    let open: Timestamp = "2024-03-04T14:30:00Z".parse().expect("a time");
    let (symbols, mut cents, mut state, mut times) =
        (crate::watchlist(SYMBOLS), [10_000i64; SYMBOLS], 1u64, Vec::new());
    for minute in (0..DAYS).flat_map(|day| (1..=390).map(move |minute| day * 1440 + minute)) {
        let bars = Vec::from_iter(symbols.iter().zip(&mut cents).map(|(symbol, close)| {
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            let first = std::mem::replace(close, *close + (state >> 32) as i64 % 11 - 5);
            let prices = [first, first.max(*close) + 1, first.min(*close) - 1, *close];
            let prices = prices.map(|cents| format!("{cents}e-2").parse::<Price>().expect("a price"));
            Event::bar(symbol, Duration::minutes(1), prices, Quantity::whole(1 + (state >> 52) as i32))
        }));
        let before = wakes.load(Ordering::Relaxed);
        let time = crate::timed(|| instance.tick(open + Duration::minutes(minute), &bars).expect("a sound tick"));
        times.extend((wakes.load(Ordering::Relaxed) == before + 1).then_some(time));
    }
    times.sort_unstable();
    let [median, rare] = [50, 90].map(|hundredths| times[times.len() * hundredths / 100]);
    println!("  {name}: median {median:.2?}, 90th percentile {rare:.2?}, of {} wakes", times.len());
}
