"""Trades at the example broker with the built binary, by the manual's own command."""

import json
import os
import shlex
import shutil
import signal
import subprocess
import tempfile
import unittest
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
KESTRELC = os.environ.get("KESTRELC", str(ROOT / "target/debug/kestrelc"))
LINE = next(line for line in (ROOT / "docs/live.md").read_text().splitlines() if line.startswith("kestrelc trade"))
COMMAND = [KESTRELC, *shlex.split(LINE.replace("broker.json", "broker.json --pace 0"))[1:]]
assert LINE in (ROOT / "docs/tutorial.md").read_text(), "the tutorial shows another command"


class Offline(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        shutil.copytree(ROOT / "examples", self.folder / "examples")

    def output(self, *command: str) -> str:
        return subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=True).stdout

    def fills(self, *command: str) -> Counter[tuple[str, ...]]:
        """The quantity of each fill, where those of one time and price count as one."""
        fills: Counter[tuple[str, ...]] = Counter()
        for day in json.loads(self.output(KESTRELC, *command, "--json"))["sessions"]:
            for fill in day["fills"]:
                fills[fill["time"], fill["side"], fill["price"], fill["reason"]] += int(fill["qty"])
        return fills

    def until(self, words: str, then: signal.Signals, *command: str) -> str:
        # At full speed the run could be over before the signal came.
        command = tuple(word.replace("--pace 0", "--pace 0.005") for word in command)
        with subprocess.Popen(command, cwd=self.folder, stdout=subprocess.PIPE, text=True) as run:
            assert run.stdout
            self.assertTrue(any(words in line for line in run.stdout))
            run.send_signal(then)
            return run.stdout.read()

    def test_it_makes_the_backtests_fills(self) -> None:
        said = self.output(*COMMAND)
        self.assertIn("+$1,468.90", said)
        self.assertNotIn("filled_in_parts", said)
        backtest = self.fills("run", "examples/opening-range.kst", "examples/synthetic-week.csv")
        self.assertEqual(self.fills("show", "demo"), backtest)
        self.assertIn("earned $0.00 more", self.output(KESTRELC, "show", "demo", "--against-simulator"))

    def test_killed_and_restarted_it_has_each_of_the_brokers_fills_once(self) -> None:
        for words in ["sent k", "filled: buy", "the session closes"]:
            self.until(words, signal.SIGKILL, *COMMAND)
            self.assertIn("ok", self.output(KESTRELC, "verify", "demo"))
        self.output(*COMMAND)
        states = [
            order["state"] for order in json.loads((self.folder / "demo/broker.json").read_text())["orders"].values()
        ]
        at_broker = sum(int(state[part]["qty"]) for state in states for part in ("filled", "stopped") if part in state)
        self.assertEqual(self.fills("show", "demo").total(), at_broker)
        self.assertGreater(at_broker, 0)
        self.assertIn("ok, 5 sessions", self.output(KESTRELC, "verify", "demo"))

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
