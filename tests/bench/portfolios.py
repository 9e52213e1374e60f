"""Times two portfolios over synthetic daily bars, a CSV for each symbol, in kestrelc, vectorbt and bt.

The rotation holds, each month, equal weights of the tenth of 500 symbols that rose most in a year. The sweep trades 40
moving-average crosses, each over 50 symbols in one account. Orders fill at the signal's close, as the others assume.

They take turns, and the best time of each counts. kestrelc is timed as a whole process, and the others from loading the
files to having each day's equity. The status is 1 if any variant's P&L differs by 50 cents.
"""

import argparse
import json
import math
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from itertools import product
from pathlib import Path

from peers import KESTRELC, watch

RIVALS = ["vectorbt", "bt"]
CASH = 10_000_000
SIZE = 100
FAST, SLOW = range(10, 60, 10), range(60, 220, 20)
DAYS = 5040
DOLLARS_APART = 0.5
# With less, a year's momentum or the slowest average would leave too little to trade.
LEAST_SCALE = 0.1


@dataclass
class Timing:
    seconds: float
    mib: float
    pnls: list[float]


def leaders(symbols: int) -> int:
    return symbols // 10


def rotation(symbols: int) -> str:
    return f"""USING *
RISK allowance 100%
IMPORT roc FROM std/momentum
PLAN momentum budget 1R
  WHEN month_start
  DO hold if(rank(roc(12, 1mo)) <= {leaders(symbols)}, 100% / {leaders(symbols)}, 0%)
"""


SWEEP = f"""USING *
RISK allowance 100%
PARAM fast = {FAST[0]}
PARAM slow = {SLOW[0]}
PLAN cross budget 2%
  WHEN sma(fast, 1d) crosses above sma(slow, 1d)
  DO buy {SIZE}
  EXIT sma(fast, 1d) crosses below sma(slow, 1d)
GRADE all
  SWEEP fast {FAST[0]}..{FAST[-1]} step {FAST.step}
  SWEEP slow {SLOW[0]}..{SLOW[-1]} step {SLOW.step}
"""


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--scale", type=float, default=1, help="of both the symbols and the 20 years; default: 1")
    parser.add_argument("--turns", type=int, default=3, help="default: 3")
    options = parser.parse_args()
    if not LEAST_SCALE <= options.scale < math.inf or options.turns < 1:
        parser.error(f"--scale must be at least {LEAST_SCALE}, and --turns at least 1")
    days, many, few = (round(size * options.scale) for size in (DAYS, 500, 50))
    jobs = [("rotation", rotation(many), many), ("month-ends", rotation(many), many), ("sweep", SWEEP, few)]
    return int(not all([compare(job, text, symbols, days, options.turns) for job, text, symbols in jobs]))


def compare(job: str, text: str, symbols: int, days: int, turns: int) -> bool:
    """Prints a table, and gives whether the engines agree."""
    timings: dict[str, list[Timing]] = {name: [] for name in ("kestrelc", *RIVALS)}
    with tempfile.TemporaryDirectory() as folder:
        document, tapes = Path(folder, f"{job}.kst"), Path(folder, "synthetic")
        document.write_text(text)
        synthesise(tapes, symbols, days)
        for _ in range(turns):
            timings["kestrelc"].append(time_kestrelc(job, str(document), str(tapes)))
            for rival in RIVALS:
                script = Path(__file__).with_name("portfolio_rivals.py")
                printed, _, mib = watch(sys.executable, str(script), rival, job, str(tapes))
                timings[rival].append(Timing(**json.loads(printed), mib=mib))

    ours, agree = timings["kestrelc"][0].pnls, True
    print(f"{job}: {f'{len(ours)} variants, ' * (len(ours) > 1)}{symbols} synthetic symbols, {days:,} daily bars each")
    best = {name: min(turn.seconds for turn in times) for name, times in timings.items()}
    for name, (first, *_) in timings.items():
        ratio = best[name] / best["kestrelc"]
        print(f"  {name:10} {best[name]:8.3f} s {ratio:6.2f}x   {first.mib:5.0f} MiB   P&L {sum(first.pnls):,.2f}")
        for variant, (own, theirs) in enumerate(zip(ours, first.pnls, strict=True)):
            if not abs(own - theirs) < DOLLARS_APART:
                print(f"the P&L of variant {variant} differs: {own} against {theirs}", file=sys.stderr)
                agree = False
    return agree


def synthesise(tapes: Path, symbols: int, days: int) -> None:
    tapes.mkdir()
    shape = ["--bar", "1d", "--sessions", str(days), "--from", "2005-01-03"]
    for seed in range(symbols):
        symbol = f"S{seed:03}"
        names = ["--symbol", symbol, "-o", str(tapes / f"{symbol}.csv")]
        subprocess.run([KESTRELC, "tape", "synth", "--seed", str(seed), *shape, *names], check=True)


def time_kestrelc(job: str, document: str, tapes: str) -> Timing:
    flags = ["--cash", str(CASH), "--fill", "last-price-v1"]
    if job != "sweep":
        printed, seconds, mib = watch(KESTRELC, "run", document, tapes, *flags, "--lot", "0.000001")
        # `--json` would list every position of every day, which the others are not asked for.
        pnl = printed.decode().split("P&L")[1].split()[0]
        return Timing(seconds, mib, [float(pnl.replace("$", "").replace(",", ""))])
    printed, seconds, mib = watch(KESTRELC, "grade", document, "--tape", tapes, *flags, "--json")
    cells = {(int(c["params"]["fast"]), int(c["params"]["slow"])): c for c in json.loads(printed)["cells"]}
    return Timing(seconds, mib, [float(cells[variant]["runs"][0]["pnl"]) for variant in product(FAST, SLOW)])


if __name__ == "__main__":
    sys.exit(main())
