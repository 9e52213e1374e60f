"""The stand-in's market: made-up bars on weekdays, with no holidays, and the splits and dividends that a test lists."""

import random
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

Json = dict[str, Any]
NEW_YORK = ZoneInfo("America/New_York")
MINUTE = timedelta(minutes=1)
DAY = timedelta(days=1)
CENT = Decimal("0.01")
# HARD cannot be borrowed, and HALT cannot be traded. QQQ has quiet minutes.
FIRST_PRICES = {"SPY": 500, "QQQ": 400, "BRK.B": 300, "HARD": 20, "HALT": 20, "BTC/USD": 60000}


def is_coin(symbol: str) -> bool:
    return "/" in symbol


def stamp(instant: datetime) -> str:
    return instant.astimezone(UTC).isoformat().replace("+00:00", "Z")


def new_york(text: str) -> datetime:
    return datetime.fromisoformat(text).replace(tzinfo=NEW_YORK).astimezone(UTC)


@cache
def hours(day: date) -> tuple[datetime, datetime]:
    return new_york(f"{day} 09:30"), new_york(f"{day} 16:00")


def day_of(instant: datetime) -> date:
    return instant.astimezone(NEW_YORK).date()


def is_open(instant: datetime) -> bool:
    opens, closes = hours(day_of(instant))
    return day_of(instant).weekday() < 5 and opens <= instant < closes


@dataclass(frozen=True)
class Bar:
    start: datetime
    open: Decimal
    high: Decimal
    low: Decimal
    close: Decimal
    volume: int

    def wire(self) -> Json:
        prices = dict(zip("ohlc", map(float, (self.open, self.high, self.low, self.close)), strict=True))
        return {"t": stamp(self.start), **prices, "v": self.volume, "n": 9, "vw": float(self.close)}


@dataclass(frozen=True)
class Action:
    symbol: str
    day: date
    split: int = 1
    dividend: Decimal = Decimal(0)


class Market:
    def __init__(self, seed: int, first: date, last: date, actions: tuple[Action, ...] = ()) -> None:
        self.seed, self.actions = seed, actions
        self.days = [first + DAY * count for count in range((last - first).days + 1)]
        self.made: dict[str, dict[datetime, Bar]] = {}

    def minutes(self, symbol: str) -> dict[datetime, Bar]:
        """By their starts. A share's day has a few before the open and after the close."""
        if symbol not in self.made:
            self.made[symbol] = {bar.start: bar for bar in self.walk(symbol)} if symbol in FIRST_PRICES else {}
        return self.made[symbol]

    def walk(self, symbol: str) -> list[Bar]:
        chance, price, bars = random.Random(f"{self.seed} {symbol}"), Decimal(FIRST_PRICES[symbol]), []

        def moved(by: float) -> Decimal:
            return (price * Decimal(by)).quantize(CENT)

        for day in self.days:
            first, count = datetime.combine(day, time(), UTC), 1440
            if not is_coin(symbol):
                first, count = hours(day)[0] - 3 * MINUTE, 396 if day.weekday() < 5 else 0
            for action in self.actions:
                if (action.symbol, action.day) == (symbol, day):
                    price = (price / action.split - action.dividend).quantize(CENT)
            for start in (first + MINUTE * place for place in range(count)):
                opened = price + moved(chance.gauss(0, 0.00003))
                price = opened + moved(chance.gauss(0, 0.0006))
                high = max(opened, price) + moved(chance.random() * 0.0003)
                low = min(opened, price) - moved(chance.random() * 0.0003)
                if symbol != "QQQ" or chance.random() > 0.05:
                    bars.append(Bar(start, opened, high, low, price, chance.randrange(100_000, 900_000)))
        return bars

    def bars(self, symbol: str, length: timedelta, now: datetime) -> list[Bar]:
        """As of `now`, so the last may be unfinished. A coin's day starts at midnight in Chicago."""

        def start_of(bar: Bar) -> datetime:
            if length < DAY:
                return bar.start - (bar.start - datetime.min.replace(tzinfo=UTC)) % length
            zone = ZoneInfo("America/Chicago") if is_coin(symbol) else NEW_YORK
            return datetime.combine(bar.start.astimezone(zone).date(), time(), zone)

        minutes = [bar for bar in self.minutes(symbol).values() if bar.start + MINUTE <= now]
        if length == MINUTE:
            return minutes
        minutes = [bar for bar in minutes if length < DAY or is_coin(symbol) or is_open(bar.start)]
        return [summed(start, list(group)) for start, group in groupby(minutes, start_of)]

    def write_tape(self, path: Path, symbols: list[str], until: datetime, length: timedelta = MINUTE) -> None:
        """What a backtest of the same shares reads."""
        rows = ["time,symbol,open,high,low,close,volume"]
        for symbol in symbols:
            for bar in self.bars(symbol, length, until):
                when = day_of(bar.start) if length == DAY else stamp(bar.start)
                rows.append(f"{when},{symbol},{bar.open},{bar.high},{bar.low},{bar.close},{bar.volume}")
        actions = [
            f"{it.day},{it.symbol},{it.split if it.split > 1 else ''},{it.dividend or ''}" for it in self.actions
        ]
        path.mkdir()
        (path / "bars.csv").write_text("\n".join(rows) + "\n")
        if actions:
            (path / "actions.csv").write_text("\n".join(["date,symbol,split,dividend", *actions]) + "\n")


def summed(start: datetime, bars: list[Bar]) -> Bar:
    high, low = max(bar.high for bar in bars), min(bar.low for bar in bars)
    return Bar(start, bars[0].open, high, low, bars[-1].close, sum(bar.volume for bar in bars))
