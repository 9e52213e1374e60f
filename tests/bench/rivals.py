"""The same two strategies in other backtesters, each by its fastest way. `peers.py` runs this once for each timing:

    rivals.py RIVAL TAPE

On bars, a 10-bar average crossing a 30-bar one buys at the next open, and crossing back sells. On quotes, the same is
done with exponential averages of 100 and 1,000 middles. Neither Python's start-up nor imports are timed.
"""

import json
import os
import sys
import warnings
from collections.abc import Callable
from time import perf_counter
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

Columns = dict[str, NDArray[Any]]
# Takes the tape, and gives the backtest, ready to be timed. That gives its count of trades.
Rival = Callable[[Columns], Callable[[], int]]

CASH = 100_000_000
SIZE = 100
# Averages of prices in cents can tie exactly, and rounding in floats must not make a cross of that.
TIE = 1e-7


def read_columns(tape: str) -> Columns:
    frame = pl.scan_csv(tape, comment_prefix="#").drop("symbol")
    time = pl.col("time").str.to_datetime("%Y-%m-%dT%H:%M:%S%.fZ", time_unit="ns", cache=False).cast(pl.Int64)
    table = frame.select(time, pl.exclude("time").cast(pl.Float64)).collect(engine="streaming")
    return {column.name: column.to_numpy() for column in table}


def crosses(lead: NDArray[np.float64]) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Where the lead of one average over another turns positive, and where negative."""
    return (
        np.append(False, (lead[:-1] <= TIE) & (lead[1:] > TIE)),
        np.append(False, (lead[:-1] >= -TIE) & (lead[1:] < -TIE)),
    )


def import_raptorbt() -> Rival:
    # Without this, the import looks online for a newer version.
    os.environ["RAPTORBT_NO_VERSION_CHECK"] = "1"
    import raptorbt as rb

    def on_bars(tape: Columns) -> int:
        signals = crosses(rb.sma(tape["close"], 10) - rb.sma(tape["close"], 30))
        config = rb.BacktestConfig(initial_capital=CASH, fees=0.0, slippage=0.0, fill_timing="next_bar_open")
        times, opens, highs, lows, closes, volumes = tape.values()
        result = rb.run_single_backtest(times, opens, highs, lows, closes, volumes, *signals, config=config)
        return int(result.metrics.total_closed_trades)

    def on_quotes(tape: Columns) -> int:
        middles, unused = (tape["bid"] + tape["ask"]) / 2, np.zeros(len(tape["bid"]))
        signals = crosses(rb.ema(middles, 100) - rb.ema(middles, 1000))
        arrays = (tape["time"], middles, tape["bid"], tape["ask"], unused, unused, unused, *signals)
        only_signals: dict[str, Any] = dict(
            stop_loss_pct=99.0, take_profit_pct=1e6, max_hold_seconds=10**9, entry_cooldown_ticks=0
        )
        result = rb.run_tick_backtest(*arrays, initial_capital=CASH, fees=0.0, quantity=SIZE, **only_signals)
        return int(result.metrics.total_closed_trades)

    return lambda tape: lambda: on_quotes(tape) if "bid" in tape else on_bars(tape)


def import_backtesting() -> Rival:
    import pandas as pd
    from backtesting import Backtest, Strategy  # type: ignore[import-untyped]

    warnings.simplefilter("ignore")

    class Cross(Strategy):  # type: ignore[misc]
        def init(self) -> None:
            closes = self.data.Close.s
            self.rises, self.falls = crosses((closes.rolling(10).mean() - closes.rolling(30).mean()).to_numpy())

        def next(self) -> None:
            now = len(self.data) - 1
            if self.rises[now] and not self.position:
                self.buy(size=SIZE)
            elif self.falls[now]:
                self.position.close()

    def prepare(tape: Columns) -> Callable[[], int]:
        index = pd.DatetimeIndex(tape.pop("time"))
        table = pd.DataFrame({name.capitalize(): column for name, column in tape.items()}, index=index)
        return lambda: int(Backtest(table, Cross, cash=CASH).run()["# Trades"])

    return prepare


def import_hftbacktest() -> Rival:
    import hftbacktest as hft  # type: ignore[import-untyped]
    import numba

    def cross(run: Any) -> int:  # noqa: ANN401
        book, seen, orders, fast, slow = run.depth(0), 0, 0, 0.0, 0.0
        while run.wait_next_feed(False, 3_600_000_000_000) != 1:
            middle, was_ahead = (book.best_bid + book.best_ask) / 2, fast > slow
            if middle > 0:
                seen += 1
                fast += (middle - fast) * max(2 / 101, 1 / seen)
                slow += (middle - slow) * max(2 / 1001, 1 / seen)
            if seen > 1000 and (fast > slow) != was_ahead and was_ahead == (orders % 2 == 1):
                orders += 1
                run.clear_inactive_orders(0)
                if was_ahead:
                    run.submit_sell_order(0, orders, book.best_bid, SIZE, hft.GTC, hft.MARKET, True)
                else:
                    run.submit_buy_order(0, orders, book.best_ask, SIZE, hft.GTC, hft.MARKET, True)
        return int(run.state_values(0).num_trades) // 2

    compiled = numba.njit(cross)

    def prepare(tape: Columns) -> Callable[[], int]:
        # It reads changes of depth, so a side that moves first empties its old level.
        changes: list[NDArray[Any]] = []
        for side, flag in (("bid", hft.BUY_EVENT), ("ask", hft.SELL_EVENT)):
            shown = np.zeros(len(tape[side]), hft.event_dtype)
            shown["ev"] = hft.DEPTH_EVENT | hft.EXCH_EVENT | hft.LOCAL_EVENT | flag
            shown["exch_ts"], shown["local_ts"] = tape["time"], tape["time"]
            shown["px"], shown["qty"] = tape[side], tape[f"{side}_size"]
            moves = np.flatnonzero(np.diff(tape[side])) + 1
            emptied = shown[moves]
            emptied["px"], emptied["qty"] = tape[side][moves - 1], 0
            changes = [emptied, *changes, shown]
        feed = np.concatenate(changes)
        feed = feed[np.argsort(feed["exch_ts"], kind="stable")]
        asset = hft.BacktestAsset().data([feed]).linear_asset(1.0).tick_size(0.01).lot_size(1e-8)
        asset = asset.roi_lb(tape["bid"].min() - 1).roi_ub(tape["ask"].max() + 1).constant_order_latency(0, 0)
        asset = asset.risk_adverse_queue_model().no_partial_fill_exchange().trading_value_fee_model(0.0, 0.0)
        run = hft.ROIVectorMarketDepthBacktest([asset])
        # The closure keeps the feed alive, since the engine only points to it.
        return lambda feed=feed: int(compiled(run))  # type: ignore[misc]

    # Compiling the strategy is not timed.
    prepare({name: np.array([1, 2]) for name in ("time", "bid", "ask", "bid_size", "ask_size")})()
    return prepare


RIVALS = {"raptorbt": import_raptorbt, "backtesting.py": import_backtesting, "hftbacktest": import_hftbacktest}

if __name__ == "__main__":
    rival = RIVALS[sys.argv[1]]()
    start = perf_counter()
    backtest = rival(read_columns(sys.argv[2]))
    loaded = perf_counter()
    trades = backtest()
    end = perf_counter()
    print(json.dumps({"whole": end - start, "engine": end - loaded, "trades": trades}))
