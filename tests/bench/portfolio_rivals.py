"""The same two portfolios in vectorbt and in bt, each by its fastest way. `portfolios.py` runs this for each timing:

    portfolio_rivals.py RIVAL JOB FOLDER

polars reads only the closes and one file's dates, and signals are worked out as whole columns. The job `rotation` has
the rival go through every day and give the equity. In `month-ends` it sees the months' last days alone, and numpy works
out the equity between them. A sweep is shared among a process for each core. Neither Python's start-up nor imports are
timed.
"""

import json
import multiprocessing
import sys
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
from numpy.typing import NDArray
from portfolios import CASH, FAST, SIZE, SLOW, leaders
from rivals import TIE

# The shares of each symbol, and the cash, after each day's trades.
Holdings = tuple[pd.DataFrame, "pd.Series[float]"]
# Where the fast average rises through the slow, and where it falls.
Crosses = tuple[NDArray[np.bool_], NDArray[np.bool_]]

# Larger calls of vectorbt were no faster.
VARIANTS_A_CALL = 5
# Forked workers find the job here, with no copying.
shared: dict[str, Any] = {}


@dataclass
class Rival:
    # Takes closes and weights on the same days.
    rebalance: Callable[[pd.DataFrame, pd.DataFrame], Holdings]
    # Takes every day's closes and some days' weights, and gives each day's equity.
    rotate: Callable[[pd.DataFrame, pd.DataFrame], "pd.Series[float]"]
    # Takes closes and each variant's crosses, and gives each day's equity, with a column for each variant.
    follow: Callable[[pd.DataFrame, list[Crosses]], pd.DataFrame]


def read_closes(folder: str) -> pd.DataFrame:
    files = sorted(Path(folder).iterdir())
    schema = {"time": pl.Date, "symbol": pl.String} | dict.fromkeys("open high low close volume".split(), pl.Float64)
    days, closes = (
        pl.scan_csv(paths, skip_lines=1, schema=schema).select(column).collect(engine="streaming")[column].to_numpy()
        for paths, column in ((files[:1], "time"), (files, "close"))
    )
    return pd.DataFrame(closes.reshape(len(files), -1).T, pd.DatetimeIndex(days), [file.stem for file in files])


def monthly_weights(closes: pd.DataFrame) -> pd.DataFrame:
    months = closes.iloc[np.flatnonzero(np.diff(pd.DatetimeIndex(closes.index).month))]
    prices, count = months.to_numpy(), leaders(closes.shape[1])
    best = np.argsort(-prices[12:] / prices[:-12], kind="stable")[:, :count]
    weights = np.zeros_like(prices[12:])
    np.put_along_axis(weights, best, 1 / count, axis=1)
    return pd.DataFrame(weights, months.index[12:], closes.columns)


def rotation(rival: Rival, closes: pd.DataFrame) -> list[float]:
    return [rival.rotate(closes, monthly_weights(closes)).iloc[-1] - CASH]


def month_ends(rival: Rival, closes: pd.DataFrame) -> list[float]:
    weights = monthly_weights(closes)
    shares, cash = rival.rebalance(closes.loc[weights.index], weights)
    days = closes.loc[weights.index[0] :]
    latest = weights.index.searchsorted(days.index, side="right") - 1
    equity = np.einsum("ij,ij->i", shares.to_numpy()[latest], days.to_numpy()) + cash.to_numpy()[latest]
    return [equity[-1] - CASH]


def sweep(rival: Rival, closes: pd.DataFrame) -> list[float]:
    # Sums of whole cents are exact.
    sums = np.pad((closes.to_numpy() * 100).round().cumsum(axis=0), ((1, 0), (0, 0)))
    averages = {length: np.full_like(sums[1:], np.nan) for length in (*FAST, *SLOW)}
    for length, average in averages.items():
        average[length - 1 :] = (sums[length:] - sums[:-length]) / (100 * length)
    variants = list(product(FAST, SLOW))
    batches = [variants[first : first + VARIANTS_A_CALL] for first in range(0, len(variants), VARIANTS_A_CALL)]
    shared.update(rival=rival, closes=closes, averages=averages)
    with multiprocessing.get_context("fork").Pool() as pool:
        return [pnl for batch in pool.map(trade_batch, batches) for pnl in batch]


def trade_batch(variants: list[tuple[int, int]]) -> list[float]:
    signals = [crosses(shared["averages"][fast] - shared["averages"][slow]) for fast, slow in variants]
    return list(shared["rival"].follow(shared["closes"], signals).iloc[-1] - CASH)


def crosses(lead: NDArray[np.float64]) -> Crosses:
    rises, falls = np.zeros_like(lead, bool), np.zeros_like(lead, bool)
    rises[1:], falls[1:] = (lead[:-1] <= TIE) & (lead[1:] > TIE), (lead[:-1] >= -TIE) & (lead[1:] < -TIE)
    return rises, falls


def import_vectorbt() -> Rival:
    import vectorbt as vbt  # type: ignore[import-not-found]

    # Its numba engine was no faster.
    vbt.settings["engine"] = "rust"
    account = dict(init_cash=float(CASH), cash_sharing=True)

    def hold(closes: pd.DataFrame, weights: pd.DataFrame) -> Any:  # noqa: ANN401
        return vbt.Portfolio.from_orders(closes, weights, "targetpercent", call_seq="auto", group_by=True, **account)

    def rebalance(closes: pd.DataFrame, weights: pd.DataFrame) -> Holdings:
        run = hold(closes, weights)
        return run.assets(), run.cash()

    def rotate(closes: pd.DataFrame, weights: pd.DataFrame) -> "pd.Series[float]":
        return pd.Series(hold(closes, weights.reindex(closes.index)).value(), dtype=float)

    def follow(closes: pd.DataFrame, signals: list[Crosses]) -> pd.DataFrame:
        rises, falls = (np.hstack(side) for side in zip(*signals, strict=True))
        prices, variants = np.tile(closes, len(signals)), np.arange(len(signals)).repeat(closes.shape[1])
        orders = dict(size=float(SIZE), max_orders=2 * np.count_nonzero(rises) + 1)
        run = vbt.Portfolio.from_signals(prices, rises, falls, group_by=variants, **orders, **account)
        return pd.DataFrame(run.value())

    return Rival(rebalance, rotate, follow)


def import_bt() -> Rival:
    import bt  # type: ignore[import-untyped]

    def run(closes: pd.DataFrame, *algos: object) -> Any:  # noqa: ANN401
        backtest = bt.Backtest(bt.Strategy("peer", algos), closes, initial_capital=CASH, integer_positions=False)
        backtest.run()
        return backtest.strategy

    def hold(closes: pd.DataFrame, weights: pd.DataFrame) -> Any:  # noqa: ANN401
        # bt skips the symbols that have no weight, and sells what it holds of them.
        return run(closes, bt.algos.WeighTarget(weights.where(weights > 0)), bt.algos.Rebalance())

    def rebalance(closes: pd.DataFrame, weights: pd.DataFrame) -> Holdings:
        done = hold(closes, weights)
        return done.positions.reindex_like(closes).fillna(0), done.cash[closes.index]

    def rotate(closes: pd.DataFrame, weights: pd.DataFrame) -> "pd.Series[float]":
        return pd.Series(hold(closes, weights).values, dtype=float)

    def trader(closes: pd.DataFrame, rises: NDArray[np.bool_], falls: NDArray[np.bool_]) -> Callable[[Any], bool]:
        signals: dict[pd.Timestamp, list[tuple[str, bool]]] = {}
        days, symbols, held = list(closes.index), list(closes.columns), dict.fromkeys(closes.columns, False)
        for day, column in np.argwhere(rises | falls):
            signals.setdefault(days[day], []).append((symbols[column], rises[day, column]))

        def trade(strategy: Any) -> bool:  # noqa: ANN401
            for symbol, rose in signals.get(strategy.now, ()):
                if rose != held[symbol]:
                    held[symbol] = rose
                    strategy.transact(SIZE if rose else -SIZE, symbol)
            return True

        return trade

    def follow(closes: pd.DataFrame, signals: list[Crosses]) -> pd.DataFrame:
        return pd.DataFrame(np.column_stack([run(closes, trader(closes, *variant)).values for variant in signals]))

    return Rival(rebalance, rotate, follow)


RIVALS = {"vectorbt": import_vectorbt, "bt": import_bt}

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    rival, job = RIVALS[sys.argv[1]](), {"rotation": rotation, "month-ends": month_ends, "sweep": sweep}[sys.argv[2]]
    # A first, small backtest does any compiling and late imports.
    sample = pd.DataFrame(np.ones((10, 400)).T, pd.date_range("2020-01-01", periods=400), list("ABCDEFGHIJ"))
    if job is sweep:
        rival.follow(sample, [crosses(sample.to_numpy())] * 2)
    else:
        job(rival, sample)
    start = perf_counter()
    pnls = job(rival, read_closes(sys.argv[3]))
    print(json.dumps({"seconds": perf_counter() - start, "pnls": pnls}))
