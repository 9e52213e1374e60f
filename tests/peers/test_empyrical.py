"""Holds the results in percent to those that empyrical works out from the same equity, on synthetic daily bars."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any

import empyrical  # type: ignore[import-untyped]
import pandas as pd

ROOT = Path(__file__).resolve().parents[2]
KESTRELC = os.path.abspath(os.environ.get("KESTRELC", ROOT / "target/debug/kestrelc"))
CASH = 100_000
DOCUMENT = """
USING {using}
PLAN cross budget 0.5R
  WHEN sma(5, 1d) crosses above sma(20, 1d)
  DO buy $20000
  EXIT sma(5, 1d) crosses below sma(20, 1d)
"""


class Agreement(unittest.TestCase):
    def test_two_stocks(self) -> None:
        self.compare("AAA, BBB", ["--seed", "1", "--symbol", "AAA", "--symbol", "BBB"], 252, session_hours=6.5)

    def test_a_coin(self) -> None:
        self.compare("BTC crypto", ["--seed", "2", "--symbol", "BTC", "--crypto"], 365, session_hours=24)

    def compare(self, using: str, synth: list[str], sessions_per_year: int, session_hours: float) -> None:
        result, bars = self.run_kestrelc(using, synth)
        self.assertGreater(result["trades"], 20)
        days = pd.to_datetime([day["date"] for day in result["sessions"]])
        equity = CASH + pd.Series([float(day["pnl"]) for day in result["sessions"]], index=days).cumsum()
        growths = [rows["close"] / rows["open"].iloc[0] for _, rows in bars.groupby("symbol")]
        held = pd.concat(growths, axis=1).mean(axis=1)
        # empyrical takes a year for a count of Sessions, so it is told how many this run had in a calendar year.
        years = ((days[-1] - days[0]).days + session_hours / 24) / 365.25

        sides = [("stats", "total_return", equity / CASH), ("baseline", "baseline_return", held)]
        for side, yearly, growth in sides:
            returns = growth / growth.shift(fill_value=1.0) - 1
            expected = {
                "total_return": empyrical.cum_returns_final(returns),
                "cagr": empyrical.cagr(returns, annualization=len(returns) / years),
                "max_drawdown_pct": -empyrical.max_drawdown(returns),
                "volatility": empyrical.annual_volatility(returns, annualization=sessions_per_year),
                "sharpe": empyrical.sharpe_ratio(returns, annualization=sessions_per_year),
            }
            if side == "stats":
                expected["sortino"] = empyrical.sortino_ratio(returns, annualization=sessions_per_year)
            for name, value in expected.items():
                with self.subTest(side=side, name=name):
                    self.assertAlmostEqual(float(result[side][name]), value, places=5 if name == "cagr" else 8)
            by_year = empyrical.aggregate_returns(returns, "yearly")
            self.assertEqual([year["year"] for year in result["years"]], list(by_year.index))
            for year, value in zip(result["years"], by_year, strict=True):
                self.assertAlmostEqual(float(year[yearly]), value, places=8)

    def run_kestrelc(self, using: str, synth: list[str]) -> tuple[dict[str, Any], pd.DataFrame]:
        tape = Path(self.enterContext(tempfile.TemporaryDirectory())) / "synthetic.csv"
        shape = ["--bar", "1d", "--sessions", "1200", "--from", "2015-03-02"]
        subprocess.run([KESTRELC, "tape", "synth", *synth, *shape, "-o", tape], check=True)
        flags = ["--cash", str(CASH), "--r-usd", str(CASH), "--fee-bps", "5", "--json"]
        document = DOCUMENT.format(using=using)
        done = subprocess.run([KESTRELC, "run", "-", tape, *flags], input=document, capture_output=True, text=True)
        self.assertEqual(done.returncode, 0, done.stderr)
        return json.loads(done.stdout), pd.read_csv(tape, comment="#", index_col="time", parse_dates=True)
