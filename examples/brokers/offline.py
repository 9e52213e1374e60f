"""A broker for `kestrelc trade --broker-cmd` that needs no account: it replays a week of synthetic minute bars.

    kestrelc trade plan.kst --broker-cmd "python3 examples/brokers/offline.py demo/broker.json" --out demo

It keeps its clock, orders and positions in the file that it is given, so a run can be killed and started again.
To reach a real broker, keep `main` and put that broker's calls in the methods that answer requests.
"""

import argparse
import csv
import json
import sys
import time
from dataclasses import asdict, dataclass, field
from datetime import datetime, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Any

Json = dict[str, Any]
MINUTE = timedelta(minutes=1)
PRICES = ("open", "high", "low", "close")


@dataclass
class State:
    now: str
    # The bar that is under way, and whether it has left its open.
    bar: int = 0
    is_moving: bool = False
    orders: Json = field(default_factory=dict)
    held: str = "0"


def moment(text: str) -> datetime:
    return datetime.fromisoformat(text)


class Broker:
    def __init__(self, tape: Path, path: Path, pace: float) -> None:
        with tape.open(encoding="utf-8") as lines:
            self.bars = list(csv.DictReader(line for line in lines if not line.startswith("#")))
        self.symbol, self.path, self.pace = self.bars[0]["symbol"], path, pace
        early = moment(self.bars[0]["time"]) - 10 * MINUTE
        self.state = State(**json.loads(path.read_text())) if path.exists() else State(early.isoformat())

    def start(self, request: Json) -> Json:
        if request["bar"] != "1m" or request["crypto"] or request["quotes"]:
            return {"broken": f"the offline broker has only minute bars of {self.symbol}"}
        listing = {"symbol": self.symbol, "shorts": True, "pairs": True}
        return {"now": self.state.now, "cash": "1000000", "listings": [listing]}

    def history(self, request: Json) -> Json:
        is_known = request["bar"] == "1m" and request["symbol"] == self.symbol
        events = [self.event(bar) for bar in self.bars[: self.state.bar] if is_known]
        after, until = moment(request["from"]), moment(request["to"])
        return {"events": [it for it in events if after < moment(it["time"]) <= until]}

    def news(self, request: Json) -> Json:
        """Takes one step, and stops at a fill, so that the run can answer it before the price moves on."""
        state, events = self.state, []
        if state.bar == len(self.bars):
            if moment(state.now) > moment(self.bars[-1]["time"]) + 60 * MINUTE:
                return {"broken": "the offline broker's week is over; --to stops a run in good order"}
            state.now = request["until"]
            return {"now": state.now}
        bar = self.bars[state.bar]
        if moment(state.now) < moment(bar["time"]):
            state.now = min(moment(request["until"]), moment(bar["time"])).isoformat()
            return {"now": state.now}
        filled = [order["state"] for order in state.orders.values() if self.fill(order, bar)]
        if not filled and state.is_moving:
            events.append(self.event(bar))
            state.now, state.bar, state.is_moving = events[0]["time"], state.bar + 1, False
            time.sleep(self.pace)
        elif not filled:
            state.is_moving = True
        return {"now": state.now, "events": events, "orders": filled}

    def submit(self, request: Json) -> Json:
        if request["id"] in self.state.orders:
            return {"refused": "that id has been used"}
        state = {"id": request["id"], "status": "open"}
        self.state.orders[request["id"]] = request | {"state": state, "bar": self.state.bar + self.state.is_moving}
        return dict(state)

    def cancel(self, request: Json) -> Json:
        state = self.order(request)["order"]
        if state is None or state["status"] != "open":
            return {"refused": "that order is not open"}
        state["status"] = "cancelled"
        return {}

    def order(self, request: Json) -> Json:
        return {"order": self.state.orders.get(request["id"], {}).get("state")}

    def positions(self, _: Json) -> Json:
        return {"positions": [{"symbol": self.symbol, "qty": self.state.held}]}

    def event(self, bar: dict[str, str]) -> Json:
        figures = {name: bar[name] for name in (*PRICES, "volume")}
        return {"kind": "bar", "time": (moment(bar["time"]) + MINUTE).isoformat(), "symbol": self.symbol, **figures}

    def fill(self, order: Json, bar: dict[str, str]) -> bool:
        """Fills it whole if it can: at the open, or inside the bar at its stop or else its limit."""
        if order["state"]["status"] != "open":
            return False
        qty, (first, high, low, _) = Decimal(order["legs"][0]["qty"]), (Decimal(bar[name]) for name in PRICES)
        stop, limit = (Decimal(order[name]) if name in order else None for name in ("stop", "limit"))
        is_moving, sign = self.state.is_moving, 1 if qty > 0 else -1
        best, worst = ((low, high) if qty > 0 else (high, low)) if is_moving else (first, first)
        if stop is not None and sign * (worst - stop) >= 0:
            part, price = "filled" if limit is None else "stopped", stop if is_moving else first
        elif limit is not None and sign * (best - limit) < 0 and order["bar"] <= self.state.bar:
            part, price = "filled", limit if is_moving or order["bar"] < self.state.bar else first
        elif stop is None and limit is None and not is_moving:
            part, price = "filled", first
        else:
            return False
        when = (moment(bar["time"]) + is_moving * MINUTE).isoformat()
        order["state"] |= {"status": "filled", part: {"qty": str(abs(qty)), "prices": [str(price)]}, "time": when}
        self.state.held = str(Decimal(self.state.held) + qty)
        return True

    def save(self) -> None:
        draft = self.path.with_suffix(".draft")
        draft.write_text(json.dumps(asdict(self.state)))
        draft.replace(self.path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("state", type=Path, help="the file that it keeps its account in")
    parser.add_argument("--tape", type=Path, default=Path(__file__).parents[1] / "synthetic-week.csv")
    parser.add_argument("--pace", type=float, default=0.01, help="the real seconds that a bar takes; default: 0.01")
    options = parser.parse_args()
    broker = Broker(options.tape, options.state, options.pace)
    methods = (broker.start, broker.history, broker.news, broker.submit, broker.cancel, broker.order, broker.positions)
    answers = {method.__name__: method for method in methods}
    for line in sys.stdin:
        request = json.loads(line)
        reply = answers[request["type"]](request)
        if request["type"] in ("news", "submit", "cancel"):
            broker.save()
        print(json.dumps(reply), flush=True)


if __name__ == "__main__":
    main()
