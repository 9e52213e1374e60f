"""Spreads `kestrelc grade` over a Dask cluster, and prints what one machine would.

    pip install distributed
    python3 examples/dask/grade.py --scheduler tcp://head:8786 --shards 32 sweep.kst --tape spy.csv --json

Arguments not listed below go to `kestrelc grade`. On Slurm or Kubernetes, start the cluster with dask-jobqueue or
dask-kubernetes and pass its address. Give each worker one thread, since a shard uses all the cores it finds.
Nothing is copied: every worker needs kestrelc, the current folder, the documents and the tapes at the same paths.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from distributed import Client, KilledWorker, as_completed


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter, allow_abbrev=False
    )
    parser.add_argument("--scheduler", metavar="ADDRESS", help="default: two workers on this machine")
    parser.add_argument("--shards", metavar="N", type=int, default=8, help="default: 8")
    parser.add_argument("--kestrelc", metavar="PATH", default="kestrelc", help="default: the one on PATH")
    parser.add_argument("--json", action="store_true", help="print JSON in place of the table")
    parser.add_argument("--html", metavar="FILE", help="write the report there")
    options, grid = parser.parse_known_args()
    kestrelc = shutil.which(options.kestrelc)
    if kestrelc is None:
        parser.error(f"cannot find {options.kestrelc}; give its path with --kestrelc")
    if options.shards < 1:
        parser.error("--shards must be at least 1")
    output = (["--json"] if options.json else []) + (["--html", options.html] if options.html else [])

    try:
        with connect(options.scheduler) as client, tempfile.TemporaryDirectory() as folder:
            shards = gather(client, [kestrelc, "grade", *grid], options.shards, Path(folder))
            return subprocess.call([kestrelc, "grade", "merge", *shards, *output])
    except (OSError, KilledWorker) as error:
        sys.exit(f"error: {error}")


def connect(scheduler: str | None) -> Client:
    if scheduler:
        return Client(scheduler)
    return Client(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)


def gather(client: Client, command: list[str], count: int, folder: Path) -> list[Path]:
    """Saves each shard in the folder. Dask runs a shard again if its worker dies."""
    commands = [[*command, "--shard", f"{index}/{count}"] for index in range(1, count + 1)]
    # The task is a function of the standard library, so that workers need no copy of this file.
    futures = client.map(subprocess.run, commands, capture_output=True, cwd=os.getcwd(), pure=False)
    paths: list[Path] = []
    for _, done in as_completed(futures, with_results=True):
        # A shard with a failed run still prints its document, and the merge reports that run.
        if not done.stdout or done.returncode < 0:
            sys.stderr.buffer.write(done.stderr)
            print(f"error: shard {done.args[-1]} ended with status {done.returncode}", file=sys.stderr)
            sys.exit(max(done.returncode, 1))
        paths.append(folder / f"{len(paths)}.json")
        paths[-1].write_bytes(done.stdout)
    return paths


if __name__ == "__main__":
    sys.exit(main())
