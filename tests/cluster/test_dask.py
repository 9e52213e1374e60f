"""Runs the Dask driver and the built binary on a real cluster of processes, on loopback."""

import os
import shlex
import signal
import subprocess
import sys
import tempfile
import time
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from distributed import Client, LocalCluster

ROOT = Path(__file__).resolve().parents[2]
KESTRELC = os.path.abspath(os.environ.get("KESTRELC", ROOT / "target/debug/kestrelc"))
GRID = ["sweep.kst", "--tape", "1.csv", "--tape", "2.csv", "--holdout", "40%"]
DOCUMENT = """
USING SPY
PARAM fast = 5
PLAN cross budget 1R repeat 20
  WHEN sma(fast, 1m) crosses above sma(30, 1m)
  DO buy 100
  STOP -0.5%
  EXIT sma(fast, 1m) crosses below sma(30, 1m)
GRADE all BY weekday SWEEP fast 5..20 step 5
"""

# Notes which workers start shard 2. The first try lasts as long as its worker, so only a kill lets the grade finish.
STALLING = f"""#!/bin/sh
case "$*" in *"--shard 2/3")
  echo $PPID >> workers
  if mkdir stalled; then
    while kill -0 $PPID; do sleep 0.1; done
    exit 1
  fi
esac
exec {shlex.quote(KESTRELC)} "$@"
"""


class Driver(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (self.folder / "sweep.kst").write_text(DOCUMENT)
        for seed in "12":
            self.kestrelc("tape", "synth", "--seed", seed, "--symbol", "SPY", "-o", f"{seed}.csv")

    def test_its_own_cluster_gives_the_table_and_page_of_one_machine(self) -> None:
        done = self.drive(KESTRELC, *GRID, "--html", "spread.html")
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertEqual(done.stdout, self.kestrelc("grade", *GRID, "--html", "alone.html"))
        self.assertEqual((self.folder / "spread.html").read_bytes(), (self.folder / "alone.html").read_bytes())

    def test_a_killed_worker_changes_nothing(self) -> None:
        stalling = self.folder / "stalling"
        stalling.write_text(STALLING)
        stalling.chmod(0o755)
        with (
            LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster,
            Client(cluster) as client,
            ThreadPoolExecutor() as pool,
        ):
            ours = client.run(os.getpid).values()
            driving = pool.submit(self.drive, str(stalling), *GRID, "--json", "--scheduler", cluster.scheduler_address)
            while not (self.folder / "stalled").exists():
                if driving.done():
                    self.fail(f"shard 2 never started: {driving.result().stderr!r}")
                time.sleep(0.05)
            [victim] = self.workers_of_shard_2()
            self.assertIn(victim, ours)
            os.kill(victim, signal.SIGKILL)
            done = driving.result()
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertNotEqual(self.workers_of_shard_2()[-1], victim)
        self.assertEqual(done.stdout, self.kestrelc("grade", *GRID, "--json"))

    def test_a_shard_that_cannot_start_says_why(self) -> None:
        done = self.drive(KESTRELC, "missing.kst", "--tape", "1.csv")
        self.assertEqual((done.returncode, done.stdout), (3, b""))
        self.assertIn(b"missing.kst", done.stderr)

    def workers_of_shard_2(self) -> list[int]:
        return [int(line) for line in (self.folder / "workers").read_text().split()]

    def kestrelc(self, *arguments: str) -> bytes:
        return subprocess.check_output([KESTRELC, *arguments], cwd=self.folder)

    def drive(self, kestrelc: str, *arguments: str) -> subprocess.CompletedProcess[bytes]:
        driver = [sys.executable, str(ROOT / "examples/dask/grade.py"), "--kestrelc", kestrelc, "--shards", "3"]
        return subprocess.run([*driver, *arguments], cwd=self.folder, capture_output=True, timeout=180)
