"""Times a sweep of 100 moving-average crosses over a synthetic tape, in kestrelc and in raptorbt's array mode.

The two take turns on the same number of threads, and each one's best time counts. kestrelc is timed as a whole
process. raptorbt is timed without Python's start-up: one load of the CSV, then signals and its parallel batch call.
The status is 1 if any variant's count of trades differs.
"""

import argparse
import json
import math
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path
from time import perf_counter

Variant = tuple[int, int]
Trades = dict[Variant, int]

FAST, SLOW = range(5, 55, 5), range(60, 260, 20)
VARIANTS = list(product(FAST, SLOW))
BARS_A_DAY = 1440
CASH = 1_000_000
DOCUMENT = f"""
USING SYNTH crypto
PARAM fast = {FAST[0]}
PARAM slow = {SLOW[0]}
PLAN cross budget 1R repeat 1000
  WHEN sma(fast, 1m) crosses above sma(slow, 1m)
  DO buy 100
  EXIT sma(fast, 1m) crosses below sma(slow, 1m)
GRADE all
  SWEEP fast {FAST[0]}..{FAST[-1]} step {FAST.step}
  SWEEP slow {SLOW[0]}..{SLOW[-1]} step {SLOW.step}
"""


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--bars", type=int, default=1_000_000, help="rounded up to whole days; default: a million")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="threads for each; default: every core")
    parser.add_argument("--turns", type=int, default=5, help="default: 5")
    parser.add_argument("--kestrelc", default=os.environ.get("KESTRELC", "target/release/kestrelc"))
    options = parser.parse_args()
    if min(options.bars, options.jobs, options.turns) < 1:
        parser.error("--bars, --jobs and --turns must be at least 1")
    days = math.ceil(options.bars / BARS_A_DAY)

    our_times, peer_times = [], []
    with tempfile.TemporaryDirectory() as folder:
        document, tape = Path(folder, "sweep.kst"), Path(folder, "synthetic.csv")
        document.write_text(DOCUMENT)
        synth = ["tape", "synth", "--seed", "1", "--crypto", "--sessions", str(days), "-o", str(tape)]
        subprocess.run([options.kestrelc, *synth], check=True)
        for _ in range(options.turns):
            seconds, ours = time_kestrelc(options.kestrelc, document, tape, options.jobs)
            our_times.append(seconds)
            seconds, theirs = time_raptorbt(tape, options.jobs)
            peer_times.append(seconds)

    print(f"{len(VARIANTS)} variants, {days * BARS_A_DAY:,} synthetic bars, {options.jobs} threads")
    print(f"kestrelc  {min(our_times):.3f} s  {sum(ours.values()):,} trades")
    print(f"raptorbt  {min(peer_times):.3f} s  {sum(theirs.values()):,} trades")
    print(f"kestrelc is {min(peer_times) / min(our_times):.2f} times as fast")
    for variant in VARIANTS:
        if ours[variant] != theirs[variant]:
            print(f"trades differ at {variant}: {ours[variant]} against {theirs[variant]}", file=sys.stderr)
    return int(ours != theirs)


def time_kestrelc(kestrelc: str, document: Path, tape: Path, jobs: int) -> tuple[float, Trades]:
    flags = ["--tape", str(tape), "--jobs", str(jobs), "--cash", str(CASH), "--r-usd", str(CASH), "--json"]
    start = perf_counter()
    printed = subprocess.check_output([kestrelc, "grade", str(document), *flags])
    seconds = perf_counter() - start
    cells = json.loads(printed)["cells"]
    return seconds, {(int(c["params"]["fast"]), int(c["params"]["slow"])): c["runs"][0]["trades"] for c in cells}


def time_raptorbt(tape: Path, jobs: int) -> tuple[float, Trades]:
    # These are read on import. Without the last, raptorbt looks online for a newer version of itself.
    os.environ.update(RAYON_NUM_THREADS=str(jobs), POLARS_MAX_THREADS=str(jobs), RAPTORBT_NO_VERSION_CHECK="1")
    import raptorbt as rb
    from rivals import crosses, read_columns

    start = perf_counter()
    times, opens, highs, lows, closes, volumes = read_columns(str(tape)).values()
    averages = {length: rb.sma(closes, length) for length in (*FAST, *SLOW)}
    config = rb.BacktestConfig(initial_capital=CASH, fees=0.0, slippage=0.0, fill_timing="next_bar_open")

    def signals(variant: Variant) -> rb.BatchSingleItem:
        return rb.BatchSingleItem(str(variant), *crosses(averages[variant[0]] - averages[variant[1]]))

    trades = {}
    # Each result holds curves as long as the tape, so all hundred at once would take gigabytes.
    size = 5 * jobs
    with ThreadPoolExecutor(jobs) as pool:
        for first in range(0, len(VARIANTS), size):
            batch = VARIANTS[first : first + size]
            items = list(pool.map(signals, batch))
            results = rb.batch_single_backtest(times, opens, highs, lows, closes, volumes, items, config)
            for variant, (_, result) in zip(batch, results, strict=True):
                trades[variant] = result.metrics.total_closed_trades
    return perf_counter() - start, trades


if __name__ == "__main__":
    sys.exit(main())
