"""Trades four monthly portfolios in kestrelc and in bt, on synthetic daily bars, and compares each day's equity and
each trade.

bt trades fractions of shares at a month's last close. kestrelc trades at that price too under `last-price-v1`, but
dates the fill on the next trading day.
"""

import json
import os
import subprocess
import tempfile
import unittest
import warnings
from pathlib import Path
from typing import Any

import bt  # type: ignore[import-untyped]
import pandas as pd

ROOT = Path(__file__).resolve().parents[2]
KESTRELC = os.path.abspath(os.environ.get("KESTRELC", ROOT / "target/debug/kestrelc"))
CASH = 100_000
SYMBOLS = ["A", "B", "C", "D", "E", "F"]
# Sizes are rounded to a millionth of a share in kestrelc alone, and that moves the equity a little.
SHARES_APART, DOLLARS_APART = 0.0001, 0.01


class Agreement(unittest.TestCase):
    def setUp(self) -> None:
        self.tape = Path(self.enterContext(tempfile.TemporaryDirectory())) / "synthetic.csv"

    def test_momentum_rotation(self) -> None:
        closes = self.synthesise(seed=1)
        self.compare(*self.rotation(closes), closes)

    def test_rotation_takes_in_a_later_listing(self) -> None:
        closes = self.synthesise(seed=2)
        listed = closes.index[300]
        rows = pd.read_csv(self.tape, comment="#", parse_dates=["time"])
        rows[(rows["symbol"] != "A") | (rows["time"] >= listed)].to_csv(self.tape, index=False)
        closes["A"] = closes["A"].where(closes.index >= listed)
        fills = self.compare(*self.rotation(closes), closes)
        self.assertIn("A", {symbol for _, symbol in fills})

    def test_sixty_forty(self) -> None:
        document = """
            PLAN stocks budget 1R USING A WHEN month_start DO hold 60%
            PLAN bonds budget 1R USING B WHEN month_start DO hold 40%
        """
        self.compare(document, [bt.algos.WeighSpecified(A=0.6, B=0.4)], self.synthesise(seed=3))

    def test_ten_month_timing(self) -> None:
        document = "USING * PLAN timing budget 1R WHEN month_start DO hold if(close(1mo) > sma(10, 1mo), 15%, 0%)"
        closes = self.synthesise(seed=4)
        months = month_ends(closes)
        # Rounding makes a close that equals its average compare equal, as it does in kestrelc.
        above = (months - months.rolling(10).mean()).round(8) > 0
        self.compare(document, [bt.algos.WeighTarget(above * 0.15)], closes)

    def test_inverse_volatility(self) -> None:
        document = """
            USING *
            IMPORT volatility FROM std/bands
            LET calm = 1 / volatility(60)
            PLAN parity budget 1R WHEN month_start DO hold 100% * calm / total(calm)
        """
        closes = self.synthesise(seed=5)
        calm = 1 / month_ends(closes.pct_change().rolling(60).std()).dropna()
        self.compare(document, [bt.algos.WeighTarget(calm.div(calm.sum(axis=1), axis=0))], closes)

    def rotation(self, closes: pd.DataFrame) -> tuple[str, list[Any]]:
        document = """
            USING *
            IMPORT roc FROM std/momentum
            PLAN momentum budget 1R WHEN month_start DO hold if(rank(roc(6, 1mo)) <= 2, 50%, 0%)
        """
        momentum = month_ends(closes).pct_change(6).reindex(closes.index)
        return document, [bt.algos.SetStat(momentum), bt.algos.SelectN(2), bt.algos.WeighEqually()]

    def compare(self, document: str, weigh: list[Any], closes: pd.DataFrame) -> dict[tuple[Any, str], Any]:
        """Gives kestrelc's fills, by the day of their price and their symbol."""
        monthly = bt.algos.RunMonthly(run_on_first_date=False, run_on_end_of_period=True)
        strategy = bt.Strategy("peer", [monthly, *weigh, bt.algos.Rebalance()])
        theirs = bt.Backtest(strategy, closes, initial_capital=CASH, integer_positions=False)
        with warnings.catch_warnings(action="ignore"):
            theirs.run()
        sessions = self.run_kestrelc(document)["sessions"]
        self.assertEqual([pd.Timestamp(day["date"]) for day in sessions], list(closes.index))

        equity = float(CASH)
        for day in sessions:
            equity += float(day["pnl"])
            self.assertAlmostEqual(equity, theirs.strategy.values[day["date"]], delta=DOLLARS_APART, msg=day["date"])

        fills = [(eve, fill) for eve, day in zip(closes.index, sessions[1:], strict=False) for fill in day["fills"]]
        ours = {(eve, fill["symbol"]): fill for eve, fill in fills}
        trades = theirs.strategy.get_transactions()
        trades = trades[trades["quantity"].abs() > SHARES_APART]
        self.assertGreater(len(trades), 80)
        self.assertCountEqual([(eve, fill["symbol"]) for eve, fill in fills], trades.index)
        for key, trade in trades.iterrows():
            bought = float(ours[key]["qty"]) * (1 if ours[key]["side"] == "buy" else -1)
            self.assertAlmostEqual(bought, trade["quantity"], delta=SHARES_APART, msg=key)
            self.assertEqual(float(ours[key]["price"]), trade["price"], key)
        return ours

    def synthesise(self, seed: int) -> pd.DataFrame:
        symbols = [f"--symbol={symbol}" for symbol in SYMBOLS]
        shape = ["--bar", "1d", "--sessions", "1000", "--from", "2015-01-05"]
        subprocess.run([KESTRELC, "tape", "synth", "--seed", str(seed), *symbols, *shape, "-o", self.tape], check=True)
        rows = pd.read_csv(self.tape, comment="#", parse_dates=["time"])
        return rows.pivot(index="time", columns="symbol", values="close").rename_axis(index=None, columns=None)

    def run_kestrelc(self, document: str) -> dict[str, Any]:
        flags = ["--cash", str(CASH), "--fill", "last-price-v1", "--lot", "0.000001", "--json"]
        document = f"RISK allowance 100%\n{document}"
        done = subprocess.run([KESTRELC, "run", "-", self.tape, *flags], input=document, capture_output=True, text=True)
        self.assertEqual(done.returncode, 0, done.stderr)
        return dict(json.loads(done.stdout))


def month_ends(days: pd.DataFrame) -> pd.DataFrame:
    return days[~pd.DatetimeIndex(days.index).to_period("M").duplicated(keep="last")]
