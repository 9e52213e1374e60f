"""The installed package, on synthetic tapes."""

import contextlib
import io
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import unittest
from pathlib import Path

import kestrelc
import pandas as pd
import polars as pl

ROOT = Path(__file__).parents[2]
COMMAND = str(Path(sys.executable).with_name("kestrelc"))
CROSS = """USING SPY PARAM n = 5 PLAN cross budget 1R repeat 20
  WHEN sma(n, 1m) crosses above sma(30, 1m) DO buy 100 STOP -0.5% EXIT sma(n, 1m) crosses below sma(30, 1m)"""


def command(*words):
    return subprocess.run([COMMAND, *words], capture_output=True, text=True, check=True).stdout


def setUpModule():
    os.chdir(unittest.enterModuleContext(tempfile.TemporaryDirectory()))
    Path("cross.kst").write_text(CROSS)
    command("tape", "synth", "--seed", "1", "--symbol", "SPY", "-o", "spy.csv")


def frame():
    return pd.read_csv("spy.csv", comment="#", parse_dates=["time"])


class Runs(unittest.TestCase):
    def test_every_kind_of_tape_has_the_id_of_the_file(self):
        printed = json.loads(command("run", "cross.kst", "spy.csv", "--json", "--cash", "50000", "--set", "n=7"))
        bare = frame().drop(columns="symbol")
        tapes = {
            "path": Path("spy.csv"),
            "pandas": frame(),
            "an index": frame().set_index("time"),
            "local times": frame().assign(time=lambda it: it["time"].dt.tz_convert("America/New_York")),
            "times in seconds": frame().assign(time=lambda it: it["time"].dt.as_unit("s")),
            "no zone": frame().assign(
                time=lambda it: it["time"].dt.tz_convert("America/New_York").dt.tz_localize(None)
            ),
            "times as text": pd.read_csv("spy.csv", comment="#"),
            "capitals": {"SPY": bare.set_index("time").rename(columns=str.title)},
            "categories": frame().astype({"symbol": "category"}),
            "two halves": [frame()[:780], frame()[780:]],
            "polars": pl.read_csv("spy.csv", comment_prefix="#", try_parse_dates=True),
            "lazy polars": pl.scan_csv("spy.csv", comment_prefix="#"),
        }
        for name, tape in tapes.items():
            with self.subTest(name):
                result = kestrelc.run(CROSS, tape, cash=50_000, set={"n": 7})
                self.assertEqual(result.instance_run_id, printed["instance_run_id"])
                self.assertEqual(result.pnl, float(printed["pnl"]))

    def test_a_missing_time_is_an_empty_cell(self):
        gappy = frame().assign(time=lambda it: it["time"].mask(it.index == 100))
        with self.assertRaisesRegex(kestrelc.RefusedError, "line 101: this row has no time"):
            kestrelc.run(CROSS, gappy)
        skipped, dropped = kestrelc.run(CROSS, gappy, skip_bad_rows=True), kestrelc.run(CROSS, gappy.dropna())
        self.assertEqual(skipped.instance_run_id, dropped.instance_run_id)

    def test_the_tables_add_up(self):
        result = kestrelc.run("cross.kst", frame(), fee_per_share=0.005)
        self.assertAlmostEqual(result.equity["equity"].iloc[-1], 100_000 + result.pnl)
        self.assertAlmostEqual(result.equity["pnl"].sum(), result.pnl)
        self.assertAlmostEqual(result.trades["pnl"].sum(), float(result.to_dict()["realized_pnl"]))
        self.assertEqual(len(result.fills) // 2, len(result.trades))
        self.assertEqual(result.trades["opened"].iloc[0], result.fills["time"].iloc[0])
        self.assertAlmostEqual(result.stats["total_return"], result.pnl / 100_000)

    def test_a_notebook_shows_the_report(self):
        result = kestrelc.run(CROSS, frame())
        self.assertIn(result.instance_run_id, result.to_html())
        self.assertTrue(result._repr_html_().startswith("<iframe sandbox"))
        self.assertIn("Closed trades", repr(result))

    def test_a_column_is_an_input(self):
        document = "USING SPY INPUT score PLAN a budget 1R once WHEN score > 0.5 DO buy 1 STOP -9%"
        scored = frame().assign(score=lambda it: pd.Series({100: 0.9}).reindex(it.index))
        self.assertEqual(kestrelc.run(document, scored).fills["time"].tolist(), [scored["time"][101]])

    def test_an_agent_may_be_a_function(self):
        seen = []

        def agent(message):
            seen.append(message["type"])
            return {1: "USING SPY PLAN", 2: "USING SPY PLAN a budget 1R once DO buy 3 STOP -9%"}.get(len(seen))

        result = kestrelc.run("USING SPY", "spy.csv", agent=agent)
        self.assertEqual((seen[:3], result.fills["qty"].tolist()), (["wake", "rejected", "wake"], [3]))

    def test_a_grade_has_the_report_of_the_command(self):
        Path("sweep.kst").write_text(CROSS + " GRADE all SWEEP n 3..6")
        printed = json.loads(command("grade", "sweep.kst", "--tape", "spy.csv", "--holdout", "40%", "--json"))
        self.assertEqual(kestrelc.grade("sweep.kst", "spy.csv", holdout="40%").to_dict(), printed)
        runs = kestrelc.grade("sweep.kst", [frame(), "spy.csv"]).runs
        self.assertEqual((len(runs), runs["instance_run_id"].nunique()), (8, 4))


class Failures(unittest.TestCase):
    def test_each_kind_has_its_exception_and_its_text(self):
        for error, text, document, tape, settings in [
            (kestrelc.DocumentError, r"E0\d+.*\n(.*\n)*.*VWAPP", CROSS + " EXIT spot < VWAPP", "spy.csv", {}),
            (kestrelc.SettingError, "cahs", CROSS, "spy.csv", {"cahs": 5}),
            (kestrelc.RefusedError, "missing.csv", CROSS, "missing.csv", {}),
            (kestrelc.RefusedError, "frame 1", CROSS, frame().assign(close=-1.0), {}),
            (TypeError, "int", CROSS, 5, {}),
        ]:
            with self.subTest(text), self.assertRaisesRegex(error, text):
                kestrelc.run(document, tape, **settings)

    def test_check_raises_nothing_and_run_warns(self):
        self.assertTrue(kestrelc.check(CROSS))
        self.assertEqual([it["severity"] for it in kestrelc.check(CROSS + " EXIT VWAPP").diagnostics], ["error"])
        with self.assertWarnsRegex(kestrelc.DocumentWarning, "W0310"):
            kestrelc.run("USING SPY PLAN a budget 1R DO buy 1 STOP -1%", "spy.csv")

    def test_what_an_agent_raises_ends_the_run(self):
        with self.assertRaises(ZeroDivisionError):
            kestrelc.run("USING SPY", "spy.csv", agent=lambda _: 1 / 0)

    def test_ctrl_c_stops_a_run_while_other_threads_go_on(self):
        # A shell starts its background jobs deaf to Ctrl-C.
        signal.signal(signal.SIGINT, signal.default_int_handler)
        # The tape never ends, so only the signal can end the run, and only a thread that has the GIL can send it.
        os.mkfifo("endless.csv")
        is_over = threading.Event()

        def feed():
            with open("endless.csv", "w") as pipe:
                print("time,symbol,price,size", file=pipe, flush=True)
                os.kill(os.getpid(), signal.SIGINT)
                is_over.wait()

        threading.Thread(target=feed, daemon=True).start()
        with self.assertRaises(KeyboardInterrupt):
            kestrelc.run(CROSS, "endless.csv")
        is_over.set()


class Manual(unittest.TestCase):
    def test_each_example_runs_and_prints_what_is_shown(self):
        shutil.copytree(ROOT / "examples", "examples")
        blocks, names = (
            re.findall(
                r"```python\n(.*?)```(?:\n\n```text\n(.*?)```)?", (ROOT / "docs/python.md").read_text(), re.DOTALL
            ),
            {},
        )
        self.assertGreater(len(blocks), 3)
        for code, shown in blocks:
            with contextlib.redirect_stdout(io.StringIO()) as printed:
                exec(code, names)
            self.assertEqual(printed.getvalue(), shown)
