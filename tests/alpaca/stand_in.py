"""A stand-in for all of Alpaca's hosts, on one loopback port. Its clock moves only when a test moves it."""

import contextlib
import json
import re
import socket
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

import msgpack  # type: ignore[import-untyped]
from paper_account import Account, Faults, Order, Refusal, asset_wire, identity
from synthetic import DAY, MINUTE, NEW_YORK, Bar, Json, Market, day_of, hours, is_coin, is_open, stamp
from websockets.frames import DATA_OPCODES, Frame
from websockets.http11 import Request as Handshake
from websockets.protocol import State
from websockets.server import ServerProtocol

KEY_ID, SECRET = "PKSTANDINKEYID7Q2", "standInSecret4fT9xW1mZ"
STREAMS = ("/stream", "/v2/iex", "/v1beta3/crypto/us")
PAGE_ROWS = 700


@dataclass(frozen=True)
class Request:
    method: str
    target: str
    headers: dict[str, str]
    body: bytes

    @property
    def path(self) -> str:
        return urlsplit(self.target).path

    @property
    def is_for_data(self) -> bool:
        return self.path.endswith(("/bars", "/corporate-actions"))


class Cut(Exception):
    """The connection is closed with no reply."""


class Stream:
    """One websocket. It is used under the server's lock."""

    def __init__(self, connection: socket.socket, path: str, is_packed: bool) -> None:
        self.connection, self.path, self.is_packed = connection, path, is_packed
        self.protocol = ServerProtocol()
        self.is_authorised = self.is_subscribed = False
        self.channels: dict[str, list[str]] = {}

    @property
    def is_of_orders(self) -> bool:
        return self.path == "/stream"

    def flush(self) -> None:
        with contextlib.suppress(OSError):
            for data in self.protocol.data_to_send():
                self.connection.sendall(data) if data else self.connection.shutdown(socket.SHUT_WR)

    def send(self, message: Json | list[Json]) -> None:
        if self.protocol.state is not State.OPEN:
            return
        if self.is_packed and isinstance(message, list):
            timed = [it | {"t": datetime.fromisoformat(it["t"])} if "t" in it else it for it in message]
            self.protocol.send_binary(msgpack.packb(timed, datetime=True))
        else:
            (self.protocol.send_binary if self.is_of_orders else self.protocol.send_text)(json.dumps(message).encode())
        self.flush()

    def ping(self) -> None:
        if self.protocol.state is State.OPEN:
            self.protocol.send_ping(b"")
            self.flush()


class StandIn(ThreadingHTTPServer):
    def __init__(self, market: Market, now: datetime, faults: Faults | None = None) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.market, self.faults = market, faults or Faults()
        self.account = Account(now, self.faults, self.report)
        self.lock = threading.Condition()
        self.streams: list[Stream] = []
        self.requests: list[Request] = []
        self.recent: dict[bool, list[datetime]] = {False: [], True: []}
        self.late: list[Json] = []
        self.clock_readings = self.other_requests = self.reports = 0
        # It is called "before" a request is applied, once it is "applied", and once it is "answered". It may raise.
        self.trap: Callable[[str, Request], None] = lambda point, request: None

    def __enter__(self) -> "StandIn":
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        with self.lock:
            self.drop(self.streams)
        self.server_close()

    def answer(self, request: Request) -> object:
        with self.lock:
            self.requests.append(request)
            # Tests keep step by the clock, so chance leaves it alone.
            faults = Faults() if request.path == "/v2/clock" else self.faults
            try:
                self.admit(request)
                self.trap("before", request)
                if faults.strikes("cut_before"):
                    raise Cut
                for status in (429, 500):
                    if faults.strikes(f"status_{status}"):
                        raise Refusal(status, f"nothing was done for {KEY_ID}:{SECRET}")
                reply = self.route(request)
                self.trap("applied", request)
                if faults.strikes("cut_after"):
                    raise Cut
                if faults.strikes("status_504"):
                    raise Refusal(504, "it may have been done")
                delay = 0.02 * faults.strikes("delay")
            finally:
                self.clock_readings += request.path == "/v2/clock"
                self.other_requests += request.path != "/v2/clock"
                self.lock.notify_all()
        time.sleep(delay)
        return reply

    def admit(self, request: Request) -> None:
        keys = request.headers.get("apca-api-key-id"), request.headers.get("apca-api-secret-key")
        if keys != (KEY_ID, SECRET):
            raise Refusal(401, f"unauthorized: {keys}")
        recent, now = self.recent[request.is_for_data], self.account.now
        recent[:] = [*(it for it in recent if it > now - MINUTE), now]
        self.account.require(len(recent) <= 200, 429, "too many requests")

    def route(self, request: Request) -> object:
        account, query = self.account, dict(parse_qsl(urlsplit(request.target).query))
        match request.method, [unquote(part) for part in request.path.split("/")[1:]]:
            case "GET", ["v2", "clock"]:
                return self.clock()
            case "GET", ["v2", "account"]:
                return account.wire()
            case "GET", ["v2", "assets", symbol]:
                return asset_wire(symbol)
            case "GET", ["v2", "positions"]:
                return account.positions_wire()
            case "POST", ["v2", "orders"]:
                return account.submit(json.loads(request.body)).wire(nested=True)
            case "GET", ["v2", "orders:by_client_order_id"]:
                return self.order(identity(query["client_order_id"])).wire()
            case "GET", ["v2", "orders", name]:
                return self.order(name).wire(nested=query.get("nested", "").lower() == "true")
            case "PATCH", ["v2", "orders", name]:
                return account.patch(self.order(name), json.loads(request.body)).wire()
            case "DELETE", ["v2", "orders", name]:
                account.cancel(self.order(name))
                return None
            case "GET", ["v2", "stocks", "bars"] | ["v1beta3", "crypto", "us", "bars"]:
                return self.bars(query, "crypto" in request.path)
            case "GET", ["v1", "corporate-actions"]:
                return self.actions(query)
        account.breaches.append(f"there is no {request.method} {request.path}")
        raise Refusal(404, account.breaches[-1])

    def order(self, name: str) -> Order:
        if name not in self.account.orders:
            raise Refusal(404, "order not found")
        return self.account.orders[name]

    def clock(self) -> Json:
        now = self.account.now
        days = [hours(day) for day in (day_of(now) + DAY * count for count in range(5)) if day.weekday() < 5]
        opens, closes = (stamp(min(day[end] for day in days if day[end] > now)) for end in (0, 1))
        timestamp = now.astimezone(NEW_YORK).isoformat()
        return {"timestamp": timestamp, "is_open": is_open(now), "next_open": opens, "next_close": closes}

    def bars(self, query: dict[str, str], of_coins: bool) -> Json:
        now, symbols = self.account.now, sorted(query["symbols"].split(","))
        count, unit = re.findall(r"(\d+)(Min|Hour|Day)", query["timeframe"])[0]
        length = int(count) * {"Min": MINUTE, "Hour": 60 * MINUTE, "Day": DAY}[unit]
        start, end = (datetime.fromisoformat(query[name]) for name in ("start", "end"))
        if any(is_coin(symbol) != of_coins for symbol in symbols):
            raise Refusal(400, "invalid symbol")
        is_free = of_coins or query.get("feed") == "iex" or end <= now - 15 * MINUTE
        self.account.require(is_free, 403, "subscription does not permit querying recent SIP data")
        self.account.require(query.get("adjustment", "raw") == "raw", 400, "adjustments are not modelled")
        bars = [(name, bar) for name in symbols for bar in self.market.bars(name, length, now)]
        return page("bars", [(name, bar) for name, bar in bars if start <= bar.start <= end], query, PAGE_ROWS)

    def actions(self, query: dict[str, str]) -> Json:
        """They are picked by the day on which they are processed, and a dividend's is weeks after its ex-date."""
        rows: list[tuple[str, Json]] = []
        for action in (it for it in self.market.actions if it.symbol in query["symbols"].split(",")):
            kinds: list[tuple[str, object, date, Json]] = [
                ("forward_split", action.split > 1, action.day, {"new_rate": action.split, "old_rate": 1}),
                ("cash_dividend", action.dividend, action.day + 45 * DAY, {"rate": float(action.dividend)}),
            ]
            for kind, is_there, processed, figures in kinds:
                if is_there and kind in query.get("types", kind) and query["start"] <= str(processed) <= query["end"]:
                    names = {"id": identity(f"{kind} {action}"), "symbol": action.symbol, "cusip": "0"}
                    dates = {"ex_date": str(action.day), "process_date": str(processed)}
                    rows.append((f"{kind}s", names | dates | figures | {"special": False, "foreign": False}))
        return page("corporate_actions", rows, query, 1)

    def hear(self, stream: Stream, message: Json) -> None:
        match stream.is_of_orders, message.get("action"), stream.is_authorised:
            case True, "authenticate", _:
                stream.is_authorised = message["data"] == {"key_id": KEY_ID, "secret_key": SECRET}
                status = "authorized" if stream.is_authorised else "unauthorized"
                stream.send({"stream": "authorization", "data": {"action": "authenticate", "status": status}})
            case True, "listen", True:
                stream.is_subscribed = "trade_updates" in message["data"]["streams"]
                stream.send({"stream": "listening", "data": message["data"]})
            case False, "auth", _ if (message["key"], message["secret"]) != (KEY_ID, SECRET):
                stream.send([{"T": "error", "code": 402, "msg": "auth failed"}])
            case False, "auth", _ if any(it.is_authorised and not it.is_of_orders for it in self.streams):
                stream.send([{"T": "error", "code": 406, "msg": f"connection limit exceeded for {KEY_ID}"}])
            case False, "auth", _:
                stream.is_authorised = True
                stream.send([{"T": "success", "msg": "authenticated"}])
            case False, "subscribe", True:
                stream.channels |= {name: symbols for name, symbols in message.items() if name != "action"}
                stream.is_subscribed = True
                stream.send([{"T": "subscription", **stream.channels}])
            case _:
                stream.send([{"T": "error", "code": 400, "msg": "invalid syntax"}])

    def listeners(self, of_orders: bool) -> list[Stream]:
        return [stream for stream in self.streams if stream.is_subscribed and stream.is_of_orders == of_orders]

    def drop(self, streams: list[Stream]) -> None:
        for stream in list(streams):
            self.streams.remove(stream)
            with contextlib.suppress(OSError):
                stream.connection.shutdown(socket.SHUT_RDWR)

    def report(self, event: str, order: Order) -> None:
        self.reports += 1
        update = {"event": event, "timestamp": stamp(self.account.now), "order": order.wire()}
        message = {"stream": "trade_updates", "data": update}
        is_late = self.faults.strikes("late_report")
        if is_late or self.faults.strikes("repeated_report"):
            self.late.append(message)
        if not is_late and not self.faults.strikes("lost_report"):
            for stream in self.listeners(of_orders=True):
                stream.send(message)

    def send_late_reports(self) -> None:
        while self.late:
            message = self.late.pop()
            for stream in self.listeners(of_orders=True):
                stream.send(message)

    def publish(self, start: datetime) -> None:
        """Sends the bars that began then, each with a quote, and a wild correction of it."""
        for stream in self.listeners(of_orders=False):
            items: list[Json] = []
            for symbol in stream.channels.get("bars", []):
                if bar := self.market.minutes(symbol).get(start):
                    items += [{"T": "b", "S": symbol} | bar.wire(), {"T": "u", "S": symbol} | bar.wire() | {"l": 1}]
            for symbol in stream.channels.get("quotes", []):
                if bar := self.market.minutes(symbol).get(start):
                    book = {"bp": float(bar.close) - 0.01, "ap": float(bar.close) + 0.01, "bs": 9, "as": 9}
                    items.append({"T": "q", "S": symbol, "t": stamp(start + MINUTE + timedelta(seconds=1))} | book)
            stream.send(items)


def page(name: str, rows: list[tuple[str, Any]], query: dict[str, str], most: int) -> Json:
    """It is shorter than was asked for, and its token needs escaping."""
    first = int(query.get("page_token", "0+/=").removesuffix("+/="))
    last, listed = first + min(most, int(query.get("limit", most))), dict[str, list[Json]]()
    for key, row in rows[first:last]:
        listed.setdefault(key, []).append(row.wire() if isinstance(row, Bar) else row)
    return {name: listed, "next_page_token": f"{last}+/=" if last < len(rows) else None}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: StandIn

    def handle(self) -> None:
        with contextlib.suppress(ConnectionError, Cut):
            super().handle()

    def serve(self) -> None:
        if self.path in STREAMS:
            return self.serve_stream()
        headers = {name.lower(): value for name, value in self.headers.items()}
        size = int(headers.get("content-length", 0))
        request = Request(self.command, self.path, headers, self.rfile.read(size))
        if len(request.body) < size:
            raise Cut
        try:
            reply = self.server.answer(request)
            status = 204 if reply is None else 200
        except Refusal as refusal:
            status, reply = refusal.status, refusal.body
        body = b"" if reply is None else json.dumps(reply).encode()
        head = f"HTTP/1.1 {status} -\r\nContent-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n"
        with self.server.lock:
            self.wfile.write(head.encode() + body)
            self.server.trap("answered", request)

    do_GET = do_POST = do_PATCH = do_DELETE = serve

    def serve_stream(self) -> None:
        server, self.close_connection = self.server, True
        stream = Stream(self.connection, self.path, self.headers["Content-Type"] == "application/msgpack")
        lines = [self.requestline, *(f"{name}: {value}" for name, value in self.headers.items()), "", ""]
        data, parts = "\r\n".join(lines).encode(), b""
        with server.lock:
            server.streams.append(stream)
        try:
            while data:
                with server.lock:
                    stream.protocol.receive_data(data)
                    for event in stream.protocol.events_received():
                        if isinstance(event, Handshake):
                            stream.protocol.send_response(stream.protocol.accept(event))
                            if not stream.is_of_orders:
                                stream.send([{"T": "success", "msg": "connected"}])
                        elif isinstance(event, Frame) and event.opcode in DATA_OPCODES:
                            parts += event.data
                            if event.fin:
                                server.hear(stream, msgpack.unpackb(parts) if stream.is_packed else json.loads(parts))
                                parts = b""
                    stream.flush()
                    server.lock.notify_all()
                data = self.connection.recv(1 << 16)
        finally:
            with server.lock:
                server.drop([it for it in server.streams if it is stream])
                server.lock.notify_all()
