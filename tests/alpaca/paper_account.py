"""The stand-in's account: Alpaca's rules for orders, and fills at the simulator's prices."""

import random
import uuid
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from decimal import ROUND_DOWN, ROUND_UP, Decimal

from synthetic import CENT, FIRST_PRICES, MINUTE, Bar, Json, day_of, hours, is_coin, stamp

ZERO = Decimal(0)
BILLIONTH = Decimal("1e-9")
MAKER_FEE, TAKER_FEE = Decimal("0.0015"), Decimal("0.0025")
FINAL = {"filled", "canceled", "expired", "rejected", "replaced"}


class Refusal(Exception):
    def __init__(self, status: int, message: str) -> None:
        self.status = status
        self.body = {"code": {403: 40310000, 422: 40010001}.get(status, status * 100000 + 10000), "message": message}


class Faults:
    """Each kind has a chance and a generator of its own, so that one more request moves no other kind."""

    def __init__(self, seed: int = 0, **chances: float) -> None:
        self.chances, self.met = chances, Counter[str]()
        self.generators = {kind: random.Random(f"{seed} {kind}") for kind in chances}

    def strikes(self, kind: str) -> bool:
        strikes = kind in self.chances and self.generators[kind].random() < self.chances[kind]
        self.met[kind] += strikes
        return strikes


def identity(name: str) -> str:
    return str(uuid.uuid5(uuid.NAMESPACE_OID, name))


def text(amount: Decimal | None) -> str | None:
    return None if amount is None else f"{amount.quantize(BILLIONTH).normalize():f}"


@dataclass(eq=False)
class Order:
    client_id: str
    symbol: str
    sign: int
    qty: Decimal
    type: str
    time_in_force: str
    limit: Decimal | None
    stop: Decimal | None
    created: datetime
    status: str = "new"
    filled: Decimal = ZERO
    cost: Decimal = ZERO
    filled_at: datetime | None = None
    # The other half of a pair. The half with the limit is the one that was sent.
    other: "Order | None" = field(default=None, repr=False)
    successor: "Order | None" = None
    is_triggered: bool = False
    # The start of the bar whose open it first met.
    first_bar: datetime | None = None

    @property
    def id(self) -> str:
        return identity(self.client_id)

    @property
    def left(self) -> Decimal:
        return self.qty - self.filled - (self.other.filled if self.other else 0)

    @property
    def is_leg(self) -> bool:
        return self.other is not None and self.stop is not None

    def wire(self, nested: bool = False) -> Json:
        times = dict.fromkeys(["created_at", "submitted_at"], stamp(self.created))
        return times | {
            "id": self.id,
            "client_order_id": self.client_id,
            "updated_at": stamp(self.filled_at or self.created),
            "filled_at": stamp(self.filled_at) if self.filled_at and self.status == "filled" else None,
            "replaced_by": self.successor.id if self.successor else None,
            "asset_id": identity(self.symbol),
            "symbol": self.symbol,
            "asset_class": "crypto" if is_coin(self.symbol) else "us_equity",
            "notional": None,
            "qty": text(self.qty),
            "filled_qty": text(self.filled),
            "filled_avg_price": text(self.cost / self.filled) if self.filled else None,
            "order_class": "oco" if self.other else "simple",
            "type": self.type,
            "side": "buy" if self.sign > 0 else "sell",
            "time_in_force": self.time_in_force,
            "limit_price": text(self.limit),
            "stop_price": text(self.stop),
            "status": self.status,
            "extended_hours": False,
            "legs": [self.other.wire()] if nested and self.other and not self.is_leg else None,
            "a_field_of_next_year": {"is": ["tolerated"]},
        }


@dataclass(frozen=True)
class Execution:
    symbol: str
    # What the position and the cash moved by, after fees.
    qty: Decimal
    cash: Decimal
    held: Decimal


class Account:
    def __init__(self, now: datetime, faults: Faults, report: Callable[[str, Order], None]) -> None:
        self.now, self.faults, self.report = now, faults, report
        self.cash = Decimal(100_000)
        self.flags: Json = {}
        self.orders: dict[str, Order] = {}
        self.positions = defaultdict[str, Decimal](Decimal)
        self.prices = {symbol: Decimal(price) for symbol, price in FIRST_PRICES.items()}
        self.executions: list[Execution] = []
        # The messages of all that broke a rule.
        self.breaches: list[str] = []

    def open_orders(self, symbol: str | None = None) -> list[Order]:
        return [it for it in self.orders.values() if it.status not in FINAL and symbol in (None, it.symbol)]

    def stopped(self, symbol: str) -> Decimal:
        """How much of a position has a stop resting."""
        closers = [it for it in self.open_orders(symbol) if it.sign * self.positions[symbol] < 0]
        return sum((it.left for it in closers if it.stop is not None), ZERO)

    def require(self, condition: object, status: int, message: str) -> None:
        if not condition:
            self.breaches.append(message)
            raise Refusal(status, message)

    def submit(self, body: Json) -> Order:
        order = self.read(body)
        self.check_terms(order)
        self.check_room(order)
        if self.faults.strikes("refusal"):
            raise Refusal(403, "the order is refused for no reason")
        if order.type == "stop" and order.sign > 0 and order.stop:
            room = Decimal("1.04" if order.stop < 50 else "1.025")
            order.type, order.limit = "stop_limit", (order.stop * room).quantize(CENT)
        if body.get("order_class") == "oco":
            stop = Decimal(body["stop_loss"]["stop_price"])
            leg = replace(order, client_id=identity(order.id), type="stop", limit=None, stop=stop, status="held")
            self.check_terms(leg)
            self.require(order.limit and (stop - order.limit) * order.sign >= CENT, 422, "the stop is past the limit")
            order.other, leg.other = leg, order
        elif self.faults.strikes("novel_status"):
            order.status = "pending_novelty"
        for member in filter(None, [order, order.other]):
            self.orders[member.id] = member
            self.report("new", member)
        return order

    def read(self, body: Json) -> Order:
        client_id = body.get("client_order_id") or identity(str(len(self.orders)))
        if identity(client_id) in self.orders:
            raise Refusal(422, "client_order_id must be unique")
        symbol, kind = body["symbol"], body.get("order_class") or "simple"
        self.require(symbol in FIRST_PRICES and symbol != "HALT", 422, f"asset {symbol} is not tradable")
        self.require(kind == "simple" or not is_coin(symbol), 422, "crypto orders not allowed for advanced order_class")
        self.require(kind == "simple" or (kind, body["type"]) == ("oco", "limit"), 422, "order_class is not modelled")
        prices = [body.get("take_profit", body).get("limit_price"), body.get("stop_price")]
        limit, stop = (None if price is None else Decimal(str(price)) for price in prices)
        sign, qty = {"buy": 1, "sell": -1}[body["side"]], Decimal(str(body["qty"]))
        return Order(client_id, symbol, sign, qty, body["type"], body["time_in_force"], limit, stop, self.now)

    def check_terms(self, order: Order) -> None:
        has_prices = ("limit" in order.type, "stop" in order.type) == (bool(order.limit), bool(order.stop))
        self.require(has_prices and order.qty > 0, 422, "the prices or the quantity do not suit the type")
        for price in filter(None, [order.limit, order.stop]):
            self.require(price % (CENT if price >= 1 else CENT / 100) == 0, 422, "sub-penny increment")
        if is_coin(order.symbol):
            self.require(order.type != "stop", 422, "invalid order type for crypto order")
            self.require(order.time_in_force in ("gtc", "ioc"), 422, "invalid crypto time_in_force")
        else:
            self.require(order.qty % 1 == 0, 422, "fractional orders are not modelled")
            closes = hours(day_of(self.now))[1]
            is_late = closes - 10 * MINUTE <= self.now < closes + timedelta(hours=3)
            self.require(order.time_in_force != "cls" or not is_late, 422, "cls orders are closed")

    def check_room(self, order: Order) -> None:
        self.require(not any(self.flags.values()), 403, "account is not authorized to trade")
        held, others = self.positions[order.symbol], [it for it in self.open_orders(order.symbol) if not it.is_leg]
        for other in others:
            has_limits = order.type == other.type == "limit" and order.limit and other.limit
            is_apart = has_limits and ((other.limit or ZERO) - (order.limit or ZERO)) * order.sign > 0
            self.require(other.sign == order.sign or other.other or is_apart, 403, "potential wash trade detected")
        if held * order.sign < 0:
            reserved = sum(it.left for it in others if it.sign == order.sign)
            self.require(order.qty <= abs(held) - reserved, 403, "insufficient qty available for order")
        elif order.sign < 0:
            self.require(order.symbol != "HARD" and not is_coin(order.symbol), 403, "asset cannot be sold short")
        else:
            self.require(order.qty * self.prices[order.symbol] <= 2 * self.cash, 403, "insufficient buying power")

    def patch(self, order: Order, body: Json) -> Order:
        self.require(order.status not in FINAL and not order.other, 422, "order is not replaceable")
        fields = {"qty": "qty", "limit_price": "limit", "stop_price": "stop"}
        new = replace(order, client_id=body.get("client_order_id") or identity(order.id), first_bar=None)
        for name in fields.keys() & body.keys():
            setattr(new, fields[name], Decimal(str(body[name])))
        self.check_terms(new)
        self.orders[new.id], order.successor = new, new
        self.end(order, "replaced")
        return new

    def cancel(self, order: Order) -> None:
        if order.status not in FINAL and self.faults.strikes("race"):
            self.fill(order, order.stop or order.limit or self.prices[order.symbol], self.now)
        if order.status in FINAL:
            raise Refusal(422, f'order is already in "{order.status}" state')
        if self.faults.strikes("slow_cancel"):
            order.status = "pending_cancel"
        else:
            self.end(order, "canceled")

    def end(self, order: Order, status: str) -> None:
        order.status = status
        self.report("fill" if status == "filled" else status, order)
        if order.other and order.other.status not in FINAL:
            self.end(order.other, "canceled")

    def fill(self, order: Order, price: Decimal, time: datetime, is_maker: bool = False) -> None:
        qty, coin = order.left, is_coin(order.symbol)
        if self.faults.strikes("part"):
            qty = (qty / 2).quantize(BILLIONTH if coin else Decimal(1), ROUND_DOWN) or qty
        order.filled, order.cost, order.filled_at = order.filled + qty, order.cost + qty * price, time
        # The fee is taken from what is received.
        fee = (qty * (MAKER_FEE if is_maker else TAKER_FEE)).quantize(BILLIONTH, ROUND_UP) if coin else ZERO
        moved, cash = (qty - fee, -qty * price) if order.sign > 0 else (-qty, (qty - fee) * price)
        self.positions[order.symbol] += moved
        self.cash += cash
        self.executions.append(Execution(order.symbol, moved, cash, self.positions[order.symbol]))
        if order.left == 0:
            self.end(order, "filled")
        else:
            order.status = order.status if order.status == "pending_cancel" else "partially_filled"
            self.report("partial_fill", order)

    def settle_requests(self) -> None:
        """Cancels that were slow take effect, and an order that was taken may be rejected after all."""
        for order in self.open_orders():
            if order.status == "pending_cancel":
                self.end(order, "canceled")
            elif order.status == "new" and order.first_bar is None and self.faults.strikes("rejection"):
                self.end(order, "rejected")

    def meet_open(self, symbol: str, bar: Bar) -> None:
        """Fills what has not yet met this bar's open, and can fill there."""
        self.prices[symbol] = bar.open
        for order in self.open_orders(symbol):
            is_new = order.first_bar is None
            order.first_bar = order.first_bar or bar.start
            order.is_triggered |= order.stop is not None and (bar.open - order.stop) * order.sign >= 0
            is_within = order.limit is None or (order.limit - bar.open) * order.sign >= 0
            is_live = order.status not in FINAL and order.time_in_force != "cls"
            if is_live and is_within and (order.is_triggered or order.type == "market"):
                self.fill(order, bar.open, bar.start)
            elif is_live and order.type == "limit" and order.limit and is_within:
                if is_new or order.limit != bar.open:
                    self.fill(order, bar.open if is_new else order.limit, bar.start, is_maker=not is_new)

    def meet_range(self, symbol: str, bar: Bar) -> None:
        """Stops go first. A limit must have been there at the open, and the price must pass it."""
        for order in sorted(self.open_orders(symbol), key=lambda order: order.stop is None):
            best, worst = (bar.low, bar.high) if order.sign > 0 else (bar.high, bar.low)
            if order.status in FINAL or order.is_triggered or order.filled_at == self.now:
                continue
            if order.stop is not None and (worst - order.stop) * order.sign >= 0:
                order.is_triggered = True
                self.fill(order, order.stop, self.now)
            elif order.type == "limit" and order.limit and order.first_bar and (order.limit - best) * order.sign > 0:
                self.fill(order, order.limit, self.now, is_maker=True)
        self.prices[symbol] = bar.close

    def close_day(self) -> None:
        for order in (it for it in self.open_orders() if not is_coin(it.symbol)):
            order.first_bar = None
            if order.time_in_force == "cls":
                self.fill(order, self.prices[order.symbol], self.now)
            if order.time_in_force != "gtc" and order.status not in FINAL:
                self.end(order, "expired")

    def split(self, symbol: str, ratio: int) -> None:
        """Orders are left as they are, and no dividend is ever paid."""
        self.positions[symbol] *= ratio
        self.prices[symbol] /= ratio

    def wire(self) -> Json:
        status = {"status": "ACTIVE", "crypto_status": "ACTIVE", "shorting_enabled": True, "trading_blocked": False}
        return {"id": identity("account"), "account_number": "PA1", "cash": text(self.cash)} | status | self.flags

    def positions_wire(self) -> list[Json]:
        return [
            {
                "asset_id": identity(symbol),
                "symbol": symbol.replace("/", ""),
                "exchange": "CRYPTO" if is_coin(symbol) else "ARCA",
                "asset_class": "crypto" if is_coin(symbol) else "us_equity",
                "qty": text(qty),
                "side": "long" if qty > 0 else "short",
                "avg_entry_price": text(self.prices[symbol]),
                "cost_basis": text(self.prices[symbol] * qty),
            }
            for symbol, qty in self.positions.items()
            if qty
        ]


def asset_wire(symbol: str) -> Json:
    if symbol not in FIRST_PRICES:
        raise Refusal(404, f"asset not found for {symbol}")
    coin = is_coin(symbol)
    steps = {"min_order_size": "0.00001", "min_trade_increment": "0.000000001", "price_increment": "0.01"}
    return (steps if coin else {"borrow_status": "hard_to_borrow" if symbol == "HARD" else "easy_to_borrow"}) | {
        "id": identity(symbol),
        "class": "crypto" if coin else "us_equity",
        "exchange": "CRYPTO" if coin else "ARCA",
        "symbol": symbol,
        "name": symbol,
        "status": "active",
        "tradable": symbol != "HALT",
        "marginable": not coin,
        "shortable": not coin,
        "easy_to_borrow": not coin and symbol != "HARD",
        "fractionable": True,
    }
