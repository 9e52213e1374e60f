"""Trades the same strategies in kestrelc and in backtesting.py, on synthetic daily bars, and compares the statistics.

Where backtesting.py defines a figure otherwise (it takes its profit factor from percentages, and compounds
returns for its ratios), the figure is worked out from its trades and its equity curve instead.
"""

import json
import math
import os
import subprocess
import tempfile
import unittest
import warnings
from pathlib import Path
from typing import Any

import pandas as pd
from backtesting import Backtest, Strategy  # type: ignore[import-untyped]

ROOT = Path(__file__).resolve().parents[2]
KESTRELC = os.path.abspath(os.environ.get("KESTRELC", ROOT / "target/debug/kestrelc"))
CASH = 100_000
R_USD = 50_000


class Cross(Strategy):  # type: ignore[misc]
    PLAN = """
    PLAN cross budget 1R
      WHEN sma(5, 1d) crosses above sma(20, 1d)
      DO buy 100
      EXIT sma(5, 1d) crosses below sma(20, 1d)
    """

    def init(self) -> None:
        close = self.data.Close.s
        # Rounding makes equal averages compare equal, as they do in kestrelc.
        self.lead = self.I(lambda: (close.rolling(5).mean() - close.rolling(20).mean()).round(8))

    def next(self) -> None:
        if self.lead[-2] <= 0 < self.lead[-1] and not self.position:
            self.buy(size=100)
        elif self.lead[-2] >= 0 > self.lead[-1]:
            self.position.close()


class Breakout(Strategy):  # type: ignore[misc]
    """Its stop is too far to be hit in the bar of its entry, which backtesting.py would put off to the next."""

    PLAN = """
    PLAN breakout budget 1R
      DO buy 100 @ stop highest(10, 1d)
      STOP lowest(10, 1d, low)
      EXIT days_held >= 15
    """

    def init(self) -> None:
        pass

    def next(self) -> None:
        if self.position:
            if len(self.data) - self.trades[0].entry_bar >= 15:
                self.position.close()
        elif len(self.data) >= 10:
            # An entry lasts one day in kestrelc.
            for order in self.orders:
                order.cancel()
            self.enter(self.data.High[-10:].max(), self.data.Low[-10:].min())

    def enter(self, high: float, low: float) -> None:
        self.buy(size=100, stop=high, sl=low)


class Breakdown(Breakout):
    PLAN = """
    RISK shorts 100%
    PLAN breakdown budget 1R
      DO short 100 @ stop lowest(10, 1d)
      STOP highest(10, 1d, high)
      EXIT days_held >= 15
    """

    def enter(self, high: float, low: float) -> None:
        self.sell(size=100, stop=low, sl=high)


def backtest(bars: pd.DataFrame, strategy: type[Strategy], fee_bps: int) -> dict[str, Any]:
    with warnings.catch_warnings(action="ignore"):
        return dict(Backtest(bars, strategy, cash=CASH, commission=fee_bps / 10_000).run())


class Agreement(unittest.TestCase):
    def setUp(self) -> None:
        self.tape = Path(self.enterContext(tempfile.TemporaryDirectory())) / "synthetic.csv"

    def test_shares_without_fees(self) -> None:
        self.compare(Cross, "SPY", ["--seed", "1"], fee_bps=0, sessions_per_year=252)

    def test_shares_with_fees(self) -> None:
        self.compare(Cross, "SPY", ["--seed", "2"], fee_bps=5, sessions_per_year=252)

    def test_a_coin(self) -> None:
        self.compare(Cross, "BTC crypto", ["--seed", "3", "--crypto"], fee_bps=10, sessions_per_year=365)

    def test_stop_entries(self) -> None:
        self.compare(Breakout, "SPY", ["--seed", "4"], fee_bps=5, sessions_per_year=252)

    def test_shorts(self) -> None:
        self.compare(Breakdown, "SPY", ["--seed", "5"], fee_bps=5, sessions_per_year=252)

    def compare(
        self, strategy: type[Strategy], using: str, synth: list[str], fee_bps: int, sessions_per_year: int
    ) -> None:
        bars = self.synthesise(using.split()[0], synth)
        # Both stop on a day when they are flat, since they count an open trade differently.
        last = backtest(bars, strategy, fee_bps)["_trades"]["ExitTime"].max()
        bars = bars.loc[:last]
        ours = self.run_kestrelc(f"USING {using} {strategy.PLAN}", fee_bps, f"{last:%Y-%m-%d}")
        theirs = backtest(bars, strategy, fee_bps)
        trades, equity = theirs["_trades"], theirs["_equity_curve"]["Equity"]
        self.assertGreater(len(trades), 20)

        fills = [(day["date"], float(fill["price"])) for day in ours["sessions"] for fill in day["fills"]]
        ends = [end for t in trades.itertuples() for end in [(t.EntryTime, t.EntryPrice), (t.ExitTime, t.ExitPrice)]]
        self.assertEqual(fills, [(f"{time:%Y-%m-%d}", price) for time, price in ends])

        pnl, returns, year = trades["PnL"], equity.pct_change().fillna(0), math.sqrt(sessions_per_year)
        # backtesting.py marks only closes, and kestrelc also the worst price of each bar that a position lived through.
        lowest = equity.copy()
        for t in trades.itertuples():
            first = t.EntryBar + (t.EntryPrice != bars["Open"].iloc[t.EntryBar])
            lived = bars.iloc[first : t.ExitBar]
            lowest[lived.index] -= t.Size * (lived["Close"] - lived["Low" if t.Size > 0 else "High"])
        expected = {
            "trades": theirs["# Trades"],
            "pnl": theirs["Equity Final [$]"] - CASH,
            "fees": theirs.get("Commissions [$]", 0),
            "win_rate": theirs["Win Rate [%]"] / 100,
            "average_trade": pnl.mean(),
            "worst_trade": pnl.min(),
            "expectancy_r": pnl.mean() / R_USD,
            "profit_factor": pnl[pnl > 0].sum() / -pnl[pnl < 0].sum(),
            "max_drawdown": (equity.cummax().shift(fill_value=CASH) - lowest).max(),
            "sharpe": returns.mean() / returns.std() * year,
            "sortino": returns.mean() / math.sqrt((returns.clip(upper=0) ** 2).mean()) * year,
            "sessions": len(returns),
            "sessions_per_year": sessions_per_year,
        }
        # backtesting.py counts bars, not hours, so the NYSE's half days differ; it also counts the bar whose open
        # ends a trade.
        if "crypto" in using:
            expected["exposure"] = theirs["Exposure Time [%]"] / 100 - len(trades) / len(bars)
        figures = ours | ours["stats"]
        for name, value in expected.items():
            with self.subTest(name):
                self.assertAlmostEqual(float(figures[name]), value, places=6)

    def synthesise(self, symbol: str, synth: list[str]) -> pd.DataFrame:
        shape = ["--symbol", symbol, "--bar", "1d", "--sessions", "1000", "--from", "2015-01-05"]
        subprocess.run([KESTRELC, "tape", "synth", *synth, *shape, "-o", self.tape], check=True)
        return pd.read_csv(self.tape, comment="#", index_col="time", parse_dates=True).rename(columns=str.title)

    def run_kestrelc(self, document: str, fee_bps: int, last_day: str) -> dict[str, Any]:
        flags = ["--cash", str(CASH), "--r-usd", str(R_USD), "--fee-bps", str(fee_bps), "--to", last_day, "--json"]
        # backtesting.py lends shares for nothing.
        flags += ["--borrow-rate", "0%"]
        done = subprocess.run([KESTRELC, "run", "-", self.tape, *flags], input=document, capture_output=True, text=True)
        self.assertEqual(done.returncode, 0, done.stderr)
        return dict(json.loads(done.stdout))
