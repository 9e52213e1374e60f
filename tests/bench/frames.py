"""Times a run over a frame of synthetic minute bars in kestrelc, and over the same arrays in raptorbt.

They take turns. It prints the best time of each, and the middle of the turns' own ratios, whose two times have met the
same load on the machine. Signals are included, and loading is not. The status is 1 if the counts of trades differ.
"""

import argparse
import math
import os
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable
from statistics import median
from time import perf_counter

import kestrelc
import pandas as pd
from peers import CASH, WORKLOADS
from rivals import import_raptorbt, read_columns


def timed(work: Callable[[], object]) -> float:
    start = perf_counter()
    work()
    return perf_counter() - start


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--scale", type=float, default=1, help="of a million bars; default: 1")
    parser.add_argument("--turns", type=int, default=9, help="default: 9")
    options, bars = parser.parse_args(), WORKLOADS[0]
    warnings.simplefilter("ignore", kestrelc.DocumentWarning)
    with tempfile.TemporaryDirectory() as folder:
        tape, days = os.path.join(folder, "synthetic.csv"), str(math.ceil(bars.days * options.scale))
        synth = ["tape", "synth", "--seed", "1", "--crypto", "--sessions", days, "-o", tape]
        subprocess.run([sys.executable, "-m", "kestrelc", *synth], check=True)
        arrays = read_columns(tape)
    frame = pd.DataFrame(arrays).assign(time=pd.to_datetime(arrays["time"], utc=True))
    theirs = import_raptorbt()(arrays)

    def ours() -> kestrelc.Result:
        return kestrelc.run(bars.document(), {"SYNTH": frame}, cash=CASH, r_usd=CASH)

    turns = [(timed(ours), timed(theirs)) for _ in range(options.turns)]
    own, other = map(min, zip(*turns, strict=True))
    counts = len(ours().trades), theirs()
    print(f"{len(frame):,} synthetic bars in memory")
    print(f"  kestrelc  {own:6.3f} s   1.0x   {counts[0]:,} trades")
    print(f"  raptorbt  {other:6.3f} s {other / own:5.1f}x   {counts[1]:,} trades")
    print(f"  turn by turn       {median(turn[1] / turn[0] for turn in turns):5.1f}x")
    return int(counts[0] != counts[1])


if __name__ == "__main__":
    sys.exit(main())
