"""Trades at the example broker with the built binary, by the manual's own command."""

import json
import os
import shlex
import shutil
import signal
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
KESTRELC = os.environ.get("KESTRELC", str(ROOT / "target/debug/kestrelc"))
LINE = next(line for line in (ROOT / "docs/live.md").read_text().splitlines() if line.startswith("kestrelc trade"))
COMMAND = [KESTRELC, *shlex.split(LINE.replace("broker.json", "broker.json --pace 0"))[1:]]


class Offline(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        shutil.copytree(ROOT / "examples", self.folder / "examples")

    def output(self, *command: str) -> str:
        return subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=True).stdout

    def fills(self, *command: str) -> list[tuple[str, ...]]:
        sessions = json.loads(self.output(KESTRELC, *command, "--json"))["sessions"]
        return [(f["time"], f["side"], f["qty"], f["price"], f["reason"]) for day in sessions for f in day["fills"]]

    def until(self, words: str, then: signal.Signals, *command: str) -> str:
        with subprocess.Popen(command, cwd=self.folder, stdout=subprocess.PIPE, text=True) as run:
            assert run.stdout
            self.assertTrue(any(words in line for line in run.stdout))
            run.send_signal(then)
            return run.stdout.read()

    def test_killed_and_restarted_it_makes_the_backtests_fills(self) -> None:
        for words in ["sent k", "filled: buy", "the session closes", "filled: sell"]:
            self.until(words, signal.SIGKILL, *COMMAND)
            self.assertIn("ok so far", self.output(KESTRELC, "verify", "demo"))
        self.assertIn("+$1,468.90", self.output(*COMMAND))
        backtest = self.fills("run", "examples/opening-range.kst", "examples/synthetic-week.csv")
        self.assertEqual(self.fills("show", "demo"), backtest)
        self.assertIn("ok, 5 sessions", self.output(KESTRELC, "verify", "demo"))
        self.assertIn("earned $0.00 more", self.output(KESTRELC, "show", "demo", "--against-simulator"))

    def test_ctrl_c_leaves_the_stop_and_flatten_closes_the_position(self) -> None:
        (self.folder / "examples/opening-range.kst").write_text("USING SPY PLAN hold budget 1R DO buy 10 STOP -20%")
        said = self.until("filled: buy", signal.SIGINT, *COMMAND)
        self.assertRegex(said, r"Positions  10 SPY from .*\n  Orders +sell 10 SPY stop 80")
        self.assertIn("Positions  none\n  Orders     none", self.output(*COMMAND, "--flatten"))
        self.assertEqual(json.loads((self.folder / "demo/broker.json").read_text())["held"], "0")

    def test_an_agents_document_trades_and_is_verified(self) -> None:
        limits = "USING SPY RISK day-loss 1R -> halt RISK per-symbol 20% RISK symbols SPY"
        (self.folder / "examples/opening-range.kst").write_text(limits)
        answer = json.dumps({"document": "USING SPY PLAN mine budget 0.5R DO buy 3 STOP -9%"})
        (self.folder / "agent.sh").write_text(f"while read -r _; do echo '{answer}'; done")
        self.assertIn("filled: buy 3 SPY", self.output(*COMMAND, "--agent", "sh agent.sh"))
        self.assertIn("ok, 5 sessions", self.output(KESTRELC, "verify", "demo"))
