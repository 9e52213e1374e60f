"""Times one run over synthetic bars and one over synthetic quotes, in kestrelc and in other backtesters.

They take turns, and the best time of each counts. "whole" is loading the CSV and trading it: for kestrelc, the whole
process. "engine" is trading it once it is in memory, signals included; kestrelc hashes the events as it loads them.
The status is 1 if the counts of trades differ: on bars at all, and on quotes, where each engine starts its averages in
its own way, by over 1% and 2 trades.
"""

import argparse
import json
import math
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from time import perf_counter
from typing import Any

KESTRELC = os.environ.get("KESTRELC", "target/release/kestrelc")
CASH = "100000000"
PARTS = ["whole", "engine"]
ENGINE_BENCHMARK = ["cargo", "bench", "--quiet", "--bench", "bench", "--", "engine"]


@dataclass
class Workload:
    kind: str
    days: int
    fast: str
    slow: str
    rivals: list[str]

    def document(self) -> str:
        enter, leave = (f"{self.fast} crosses {way} {self.slow}" for way in ("above", "below"))
        return f"USING SYNTH crypto PLAN cross budget 1R repeat 10000 WHEN {enter} DO buy 100 EXIT {leave}"


@dataclass
class Timing:
    whole: float
    engine: float
    trades: int
    mib: float


WORKLOADS = [
    Workload("bars", 695, "sma(10, 1m)", "sma(30, 1m)", ["raptorbt", "backtesting.py"]),
    Workload("quotes", 70, "ema(100, tick)", "ema(1000, tick)", ["raptorbt", "hftbacktest"]),
]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--scale", type=float, default=1, help="of a million bars and two million quotes; default: 1")
    parser.add_argument("--turns", type=int, default=5, help="default: 5")
    options = parser.parse_args()
    if min(options.scale, options.turns) <= 0:
        parser.error("--scale and --turns must be above 0")
    return int(not all([compare(workload, options.scale, options.turns) for workload in WORKLOADS]))


def compare(workload: Workload, scale: float, turns: int) -> bool:
    """Prints a table, and gives whether the engines agree."""
    timings: dict[str, list[Timing]] = {name: [] for name in ("kestrelc", *workload.rivals)}
    with tempfile.TemporaryDirectory() as folder:
        document, tape = f"{folder}/cross.kst", f"{folder}/synthetic.csv"
        Path(document).write_text(workload.document())
        size = ["--kind", workload.kind, "--sessions", str(math.ceil(workload.days * scale))]
        subprocess.run([KESTRELC, "tape", "synth", "--seed", "1", "--crypto", *size, "-o", tape], check=True)
        for _ in range(turns):
            _, seconds, mib = watch(KESTRELC, "run", document, tape, "--cash", CASH, "--r-usd", CASH)
            ours = json.loads(subprocess.check_output([*ENGINE_BENCHMARK, document, tape, CASH]))
            timings["kestrelc"].append(Timing(seconds, ours["seconds"], ours["trades"], mib))
            for rival in workload.rivals:
                printed, _, mib = watch(sys.executable, str(Path(__file__).with_name("rivals.py")), rival, tape)
                theirs: dict[str, Any] = json.loads(printed)
                timings[rival].append(Timing(**theirs, mib=mib))

    print(f"{ours['events']:,} synthetic {workload.kind}")
    best = {name: [min(getattr(turn, part) for turn in turns) for part in PARTS] for name, turns in timings.items()}
    for name, times in timings.items():
        parts = zip(PARTS, best[name], best["kestrelc"], strict=True)
        shown = "   ".join(f"{part} {seconds:6.3f} s {seconds / own:5.1f}x" for part, seconds, own in parts)
        print(f"  {name:15} {shown}   {times[0].mib:5.0f} MiB   {times[0].trades:,} trades")
    slack = max(2, ours["trades"] / 100) if workload.kind == "quotes" else 0
    return all(abs(times[0].trades - ours["trades"]) <= slack for times in timings.values())


def watch(*command: str) -> tuple[bytes, float, float]:
    """Gives what a process prints, its seconds and its peak memory in MiB."""
    start = perf_counter()
    with tempfile.TemporaryFile() as said, subprocess.Popen(command, stdout=subprocess.PIPE, stderr=said) as process:
        printed = process.stdout.read() if process.stdout else b""
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            said.seek(0)
            sys.exit(f"`{' '.join(command)}` failed:\n{said.read().decode()}")
    return printed, perf_counter() - start, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


if __name__ == "__main__":
    sys.exit(main())
