"""Holds our requests to Alpaca's OpenAPI files, through Prism, and the stand-in to Alpaca's own client."""

# The client's types are unions with raw JSON.
# ruff: noqa: ANN401

import http.client
import json
import logging
import os
import queue
import re
import subprocess
import threading
import time
from dataclasses import replace
from datetime import date
from decimal import Decimal
from typing import Any
from unittest import mock
from urllib.parse import parse_qsl, urlsplit

from alpaca.common.exceptions import APIError
from alpaca.data import historical, live, requests, timeframe
from alpaca.data.historical.corporate_actions import CorporateActionsClient
from alpaca.trading import client, stream
from alpaca.trading import requests as orders
from lockstep import PATIENCE, ROOT, Case, Run
from stand_in import KEY_ID, SECRET, Request
from synthetic import Action, new_york

TOOLS = ROOT / "target/alpaca"
SPECS = TOOLS / "wheel/alpaca_mcp_server/specs"
SPLIT = Action("SPY", date(2024, 3, 7), 2, Decimal(1))
EVERY_ORDER = """RISK shorts 50% RISK allowance 50%
PLAN pair budget 0.2R USING SPY DO buy 10 STOP -2% TP +2% frac 0.5
PLAN late budget 0.2R USING BRK.B DO buy 10 @ moc
PLAN low budget 0.2R USING HARD DO buy 10 @ spot - 5%
PLAN fade budget 0.2R USING QQQ DO short 10 STOP +2%
"""
COIN = "USING BTC-USD crypto PLAN p budget 1R DO buy $500 STOP -2%"


def kind_of(request: Request) -> str:
    path = re.sub(r"/(orders|assets)/.*", r"/\1/*", request.path)
    body = json.loads(request.body or "{}")
    terms = [body[name] for name in ("type", "order_class", "time_in_force") if name in body]
    return " ".join([request.method, path, *terms, *(["paged"] if "page_token" in request.target else [])])


class Prism(Case):
    def start_prism(self, spec: str) -> int:
        log = self.folder / f"{spec}.log"
        line = [TOOLS / "node_modules/.bin/prism", "mock", "--host", "127.0.0.1", "--port", "0", SPECS / spec]
        with log.open("w") as out:
            process = subprocess.Popen(list(map(str, line)), stdout=out, stderr=out)
        self.addCleanup(process.wait)
        self.addCleanup(process.kill)
        deadline = time.monotonic() + PATIENCE
        while not (found := re.search(r"listening on http://127.0.0.1:(\d+)", log.read_text())):
            self.assertTrue(process.poll() is None and time.monotonic() < deadline, log.read_text())
            time.sleep(0.1)
        return int(found[1])

    def faults_of(self, request: Request) -> list[str]:
        """Prism lets names that it does not know pass, so those are looked up in the file."""
        connection = http.client.HTTPConnection("127.0.0.1", self.ports[request.is_for_data], timeout=PATIENCE)
        self.addCleanup(connection.close)
        headers = {name: value for name, value in request.headers.items() if name != "content-length"}
        connection.request(request.method, request.target, request.body or None, headers)
        reply = connection.getresponse()
        if reply.status >= 300:
            return [f"{reply.status} {reply.headers['sl-violations']} {reply.read()!r}"]
        spec = self.specs[request.is_for_data]
        path = next(it for it in sorted(spec["paths"]) if re.fullmatch(re.sub(r"{\w+}", "[^/]+", it), request.path))
        listed = spec["paths"][path][request.method.lower()].get("parameters", [])
        known = {spec["components"]["parameters"][it["$ref"].split("/")[-1]]["name"] for it in listed if "$ref" in it}
        unknown = dict(parse_qsl(urlsplit(request.target).query)).keys() - known - {it.get("name") for it in listed}
        if request.body:
            unknown |= (
                json.loads(request.body).keys() - spec["components"]["schemas"]["CreateOrderRequest"]["properties"]
            )
        return sorted(unknown)

    def our_requests(self) -> list[Request]:
        shares, coins = self.serve("2024-03-08 15:45", 1, None, SPLIT), self.serve("2024-03-06 10:00")
        run = self.start(shares, EVERY_ORDER, ["SPY", "BRK.B", "HARD", "QQQ"])
        run.play("2024-03-08 15:53")
        run.stop()
        run = self.start(coins, COIN, ["BTC/USD"])
        run.play("2024-03-06 10:03")
        run.stop()
        for more in (["SPY", "--bar", "1d"], ["SPY", "--bar", "1h"], ["BTC-USD", "--crypto", "--bar", "5m"]):
            self.kestrelc("tape", "fetch", "--from", "2024-03-06", *more, server=shares)
        return shares.requests + coins.requests

    def test_it_accepts_every_kind_of_request_and_refuses_wrong_ones(self) -> None:
        names = ["trading-api.json", "market-data-api.json"]
        self.ports = [self.start_prism(name) for name in names]
        self.specs = [json.loads((SPECS / name).read_text()) for name in names]
        made = {(request.method, request.target, request.body): request for request in self.our_requests()}.values()
        for request in made:
            self.assertEqual(self.faults_of(request), [], request.target + request.body.decode())

        kinds = {kind_of(request): request for request in made}
        gets = "clock account assets/* positions orders/* orders:by_client_order_id stocks/bars"
        posts = ["market day", "market gtc", "market cls", "limit day", "stop gtc", "stop_limit gtc", "limit oco gtc"]
        paged = ["/v2/stocks/bars", "/v1beta3/crypto/us/bars", "/v1/corporate-actions"]
        expected = {f"GET /v2/{path}" for path in gets.split()} | {f"POST /v2/orders {terms}" for terms in posts}
        expected |= {f"GET {path}{more}" for path in paged for more in ("", " paged")} | {"DELETE /v2/orders/*"}
        self.assertEqual(set(kinds), expected)

        order, bars = kinds["POST /v2/orders limit oco gtc"], kinds["GET /v2/stocks/bars"]
        for wrong in [
            replace(order, body=order.body.replace(b'"gtc"', b'"forever"')),
            replace(order, body=order.body.replace(b'"5"', b"5")),
            replace(order, body=order.body.replace(b"stop_loss", b"stoploss")),
            replace(order, target="/v2/order"),
            replace(order, headers={"content-type": "application/json"}),
            replace(bars, target=bars.target.replace("limit=10000", "limit=10001")),
            replace(bars, target=bars.target.replace("timeframe", "time_frame")),
            replace(bars, target=bars.target.replace("adjustment", "adjust")),
        ]:
            self.assertNotEqual(self.faults_of(wrong), [], wrong.target + wrong.body.decode())


class OfficialClient(Case):
    def setUp(self) -> None:
        super().setUp()
        self.enterContext(mock.patch.dict(os.environ, no_proxy="*", NO_PROXY="*"))
        # Its streams warn when the stand-in goes.
        logging.getLogger("alpaca").setLevel(logging.ERROR)
        self.server = self.serve("2024-03-08 10:00", 1, None, SPLIT)
        self.market = Run(self.server, self.folder, ["SPY", "BTC/USD"], [])
        self.trading: Any = client.TradingClient(KEY_ID, SECRET, url_override=self.server.url)

    def order(self, side: Any, qty: float, symbol: str = "SPY", **terms: Any) -> Any:
        kinds = {"limit": orders.LimitOrderRequest, "stop": orders.StopOrderRequest}
        request: Any = kinds.get(terms.pop("type", ""), orders.MarketOrderRequest)
        return self.trading.submit_order(request(symbol=symbol, qty=qty, side=side, **{"time_in_force": "gtc"} | terms))

    def listen(self, source: Any, subscribe: Any, *symbols: str) -> "queue.Queue[Any]":
        heard, count = queue.Queue[Any](), sum(it.is_subscribed for it in self.server.streams)

        async def hear(message: Any) -> None:
            heard.put(message)

        subscribe(hear, *symbols)
        threading.Thread(target=source.run, daemon=True).start()
        self.addCleanup(source.stop)
        with self.server.lock:
            self.server.lock.wait_for(lambda: sum(it.is_subscribed for it in self.server.streams) > count, PATIENCE)
        return heard

    def test_it_trades_and_hears_both_streams(self) -> None:
        url = self.server.url.replace("http", "ws")
        reports = stream.TradingStream(KEY_ID, SECRET, url_override=f"{url}/stream")
        prices = live.StockDataStream(KEY_ID, SECRET, url_override=f"{url}/v2/iex")
        updates = self.listen(reports, reports.subscribe_trade_updates)
        bars = self.listen(prices, prices.subscribe_bars, "SPY")
        self.assertEqual((self.trading.get_account().cash, self.trading.get_clock().is_open), ("100000", True))
        self.assertTrue(self.trading.get_asset("SPY").shortable)

        self.order("buy", 10, client_order_id="first")
        self.order("buy", 0.1, "BTC/USD")
        self.market.play("2024-03-08 10:01")
        bar = self.server.market.minutes("SPY")[new_york("2024-03-08 10:00")]
        heard = [updates.get(timeout=PATIENCE) for _ in range(4)]
        self.assertEqual([update.event for update in heard], ["new", "new", "fill", "fill"])
        self.assertEqual(Decimal(self.trading.get_order_by_client_id("first").filled_avg_price), bar.open)
        streamed = bars.get(timeout=PATIENCE)
        self.assertEqual((streamed.timestamp, streamed.close), (bar.start, float(bar.close)))
        held = {position.symbol: position.qty for position in self.trading.get_all_positions()}
        self.assertEqual(held, {"SPY": "10", "BTCUSD": "0.09975"})

        legs: dict[str, Any] = {"take_profit": {"limit_price": 900}, "stop_loss": {"stop_price": 100}}
        pair = self.order("sell", 10, type="limit", order_class="oco", **legs)
        self.trading.cancel_order_by_id(pair.id)
        self.assertEqual(self.trading.get_order_by_id(pair.legs[0].id).status, "canceled")

    def test_it_meets_alpacas_rules(self) -> None:
        self.order("buy", 10, client_order_id="first")
        self.market.play("2024-03-08 15:51")
        with self.assertRaisesRegex(APIError, "insufficient qty"):
            self.order("sell", 11)
        stop = self.order("sell", 10, type="stop", stop_price=100)
        wrong: list[tuple[int, str, str, dict[str, Any]]] = [
            (422, "must be unique", "buy", {"client_order_id": "first"}),
            (403, "insufficient qty", "sell", {"type": "limit", "limit_price": 900}),
            (403, "wash trade", "buy", {}),
            (422, "sub-penny", "buy", {"symbol": "QQQ", "type": "limit", "limit_price": 1.001}),
            (422, "cls orders", "buy", {"symbol": "QQQ", "time_in_force": "cls"}),
            (422, "order type for crypto", "buy", {"symbol": "BTC/USD", "type": "stop", "stop_price": 70000}),
            (403, "sold short", "sell", {"symbol": "HARD"}),
        ]
        for status, message, side, terms in wrong:
            with self.assertRaisesRegex(APIError, message) as caught:
                self.order(side, 1, **terms)
            self.assertEqual(caught.exception.status_code, status)
        self.assertEqual(self.order("buy", 1, "QQQ", type="stop", stop_price=800).limit_price, "820")
        successor = self.trading.replace_order_by_id(stop.id, orders.ReplaceOrderRequest(stop_price=101))
        self.assertEqual(self.trading.get_order_by_id(stop.id).replaced_by, successor.id)

    def test_it_reads_bars_and_actions(self) -> None:
        start, end, minute = new_york("2024-03-06 00:00"), new_york("2024-03-08 09:40"), timeframe.TimeFrame.Minute
        shares: Any = historical.StockHistoricalDataClient(KEY_ID, SECRET, url_override=self.server.url)
        coins: Any = historical.CryptoHistoricalDataClient(KEY_ID, SECRET, url_override=self.server.url)
        for symbol, get, request in [
            ("SPY", shares.get_stock_bars, requests.StockBarsRequest),
            ("BTC/USD", coins.get_crypto_bars, requests.CryptoBarsRequest),
        ]:
            bars = get(request(symbol_or_symbols=symbol, timeframe=minute, start=start, end=end))[symbol]
            made = [bar for bar in self.server.market.minutes(symbol).values() if start <= bar.start <= end]
            self.assertEqual([(it.timestamp, it.low) for it in bars], [(it.start, float(it.low)) for it in made])
        actions: Any = CorporateActionsClient(KEY_ID, SECRET, url_override=self.server.url)
        asked = requests.CorporateActionsRequest(symbols=["SPY"], start=date(2024, 1, 1), end=date(2024, 12, 1))
        listed = actions.get_corporate_actions(asked)
        self.assertEqual((listed["forward_splits"][0].new_rate, listed["cash_dividends"][0].rate), (2, 1))
