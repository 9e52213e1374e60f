//! What a quote costs in a small option chain and in a large one, through the whole binary.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;

const QUOTES: usize = 2_000_000;
const PLAN: &str = "USING XYZ PLAN a budget 1R DO sell 1 25delta P 1dte, buy 1 (prev - 1) P STOP 3x TP +90%";

pub fn run() {
    let folder = tempfile::tempdir().expect("a scratch folder");
    let [plan, small, large] = ["plan.kst", "small.csv", "large.csv"].map(|name| folder.path().join(name));
    fs::write(&plan, PLAN).expect("room for the plan");
    for (name, per_tick) in [("each quote at its own time", Some(1)), ("the whole chain at each time", None)] {
        write_chain(&small, 100, per_tick).expect("room for the tape");
        write_chain(&large, 10_000, per_tick).expect("room for the tape");
        let times = crate::best_times(5, [&mut || crate::trade(&plan, &small), &mut || crate::trade(&plan, &large)]);
        let [small, large] = times.map(|time| time / QUOTES as u32);
        println!(
            "  {name}: {small:.0?} among 100, {large:.0?} among 10,000, {:.2}x",
            times[1].div_duration_f64(times[0])
        );
    }
}

/// Synthetic quotes, with the contracts in an order that is not that of their names.
fn write_chain(path: &Path, contracts: usize, per_tick: Option<usize>) -> std::io::Result<()> {
    let mut file = BufWriter::new(File::create(path)?);
    writeln!(file, "time,symbol,bid,ask")?;
    for quote in 0..QUOTES {
        let place = quote % contracts;
        let millis = quote / per_tick.unwrap_or(contracts) * per_tick.unwrap_or(contracts) * 10;
        let time = 1_709_562_600_000 + millis;
        if place == 0 {
            writeln!(file, "{time},XYZ,500,500.02")?;
        }
        let (right, day, strike) = (
            ["C", "P"][place % 2],
            5 + place / 2 % 2,
            500.0 + 0.2 * ((place / 4) as f64 - contracts as f64 / 8.0 + 0.5),
        );
        let moneyness = if right == "C" { 500.0 - strike } else { strike - 500.0 };
        let bid = moneyness.max(0.0) + 2.0 / (1.0 + moneyness.abs()) + (quote % 3) as f64 * 0.01;
        writeln!(file, "{time},XYZ24030{day}{right}{:08.0},{bid:.2},{:.2}", strike * 1000.0, bid + 0.02)?;
    }
    file.flush()
}
