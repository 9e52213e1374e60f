//! How the time to check a document grows with its length.

use std::hint::black_box;

pub fn run() {
    let [short, long, longer] = [100, 1_000, 10_000].map(document);
    let check = |text: &str| drop(black_box(kestrelc::compile(text).expect("the document checks")));
    let times = crate::best_times(30, [&mut || check(&short), &mut || check(&long), &mut || check(&longer)]);
    println!("     100 lines  {:.2?}", times[0]);
    println!("   1,000 lines  {:.2?}  {:.1}x", times[1], times[1].div_duration_f64(times[0]));
    println!("  10,000 lines  {:.2?}  {:.1}x", times[2], times[2].div_duration_f64(times[1]));
}

/// Plans of ten lines each, no two alike.
pub fn document(lines: usize) -> String {
    let plans = (1..=lines / 10).map(|n| {
        format!(
            "# Buys a stretch above the average of {n} bars.
LET stretched{n} = spot > sma({n}, 5m) + 2 * atr(14, 5m)
PLAN push-{n} budget 0.001R ttl 15:30
  WHEN stretched{n} AND rsi(14, 5m) < 70 AND NOT phase open
  DO buy 0.001R @ lean(bid, ask, 0.25) esc ask 30s
  STOP -0.5%
  STOP basis WHEN fills.count > 1
  TP +1% frac 0.5
  EXIT spot < VWAP held 2m

"
        )
    });
    format!("USING SPY {}", plans.collect::<String>())
}
