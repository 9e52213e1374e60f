"""`kestrelc tape fetch`, from outside."""

import csv
import json
from datetime import date
from decimal import Decimal

from lockstep import KEYS, Case
from paper_account import Faults, Refusal
from stand_in import Request
from synthetic import DAY, MINUTE, Action, is_open, stamp

NOW = "2024-03-13 12:00"
ACTIONS = Action("SPY", date(2024, 3, 8), 2), Action("QQQ", date(2024, 3, 11), 1, Decimal("0.75"))
FETCH = ["tape", "fetch", "SPY", "QQQ", "--from", "2024-03-07"]
DOCUMENT = "USING SPY, QQQ PLAN p budget 0.5R WHEN spot > 0 DO buy 10 STOP -5% EXIT days_held >= 2"


class Fetch(Case):
    def test_it_writes_every_bar_of_market_hours_through_short_pages_and_faults(self) -> None:
        faults = Faults(2, status_429=0.15, status_500=0.15, cut_before=0.15)
        server = self.serve(NOW, 1, faults, *ACTIONS)
        rows = list(csv.DictReader(self.kestrelc(*FETCH, server=server).splitlines()))
        fields = ["open", "high", "low", "close", "volume"]
        written = [(row["time"], row["symbol"], *(Decimal(row[name]) for name in fields)) for row in rows]
        expected = [
            (stamp(bar.start), symbol, *(getattr(bar, name) for name in fields))
            for symbol in ("SPY", "QQQ")
            for bar in server.market.bars(symbol, MINUTE, server.account.now - 16 * MINUTE)
            if is_open(bar.start) and stamp(bar.start) > "2024-03-07"
        ]
        self.assertEqual(written, sorted(expected))
        actions = [(row["time"][:10], row["symbol"], row["split"], row["dividend"]) for row in rows]
        expected_actions = [("2024-03-08", "SPY", "2", ""), ("2024-03-11", "QQQ", "", "0.75")]
        self.assertEqual([action for action in actions if any(action[2:])], expected_actions)
        self.assertEqual((len(+faults.met), server.account.breaches), (3, []))

    def test_each_format_runs_as_the_market_itself_does(self) -> None:
        server = self.serve(NOW, 1, None, *ACTIONS)
        (self.folder / "plan.kst").write_text(DOCUMENT)
        for bar, length in [("1m", MINUTE), ("1h", 60 * MINUTE), ("1d", DAY)]:
            server.market.write_tape(self.folder / bar, ["SPY", "QQQ"], server.account.now, length)
            days = ["--from", "2024-03-06", "--to", "2024-03-12"]
            expected = json.loads(self.kestrelc("run", "plan.kst", bar, "--json", *days))
            self.assertEqual(expected["dividends"], "7.5")
            for name in ["bars.csv", "bars.jsonl.gz", "bars.parquet"]:
                with self.subTest(bar=bar, name=name):
                    self.kestrelc("tape", "fetch", "SPY", "QQQ", "--bar", bar, *days, "-o", name, server=server)
                    result = json.loads(self.kestrelc("run", "plan.kst", name, "--json"))
                    self.assertEqual(result["instance_run_id"], expected["instance_run_id"])

    def test_a_long_span_is_asked_for_in_parts_with_no_bar_lost_between(self) -> None:
        # A part of one coin's minutes is 138 days, so the first ends on 9 March.
        server = self.serve(NOW)
        text = self.kestrelc("tape", "fetch", "btc-usd", "--crypto", "--from", "2023-10-23", server=server)
        starts = [stamp(bar.start) for bar in server.market.bars("BTC/USD", MINUTE, server.account.now)]
        self.assertEqual([row["time"] for row in csv.DictReader(text.splitlines())], starts)
        self.assertTrue(any("end=2024-03-09T00" in request.target for request in server.requests))

    def test_a_coins_days_are_those_of_utc(self) -> None:
        server = self.serve(NOW)
        text = self.kestrelc("tape", "fetch", "BTC-USD", "--crypto", "--bar", "1d", *FETCH[-2:], server=server)
        rows, minutes = list(csv.DictReader(text.splitlines())), list(server.market.minutes("BTC/USD").values())
        self.assertEqual([row["time"] for row in rows], [f"2024-03-{day:02}" for day in range(7, 13)])
        self.assertEqual((rows[0]["symbol"], Decimal(rows[0]["close"])), ("BTC-USD", minutes[2 * 1440 - 1].close))

    def test_a_failure_leaves_the_old_file_and_no_other(self) -> None:
        def refuse(point: str, request: Request) -> None:
            if point == "before" and "bars" in request.path and "page_token" in request.target:
                raise Refusal(403, f"not for {request.headers}")

        server = self.serve(NOW)
        (self.folder / "bars.csv").write_text("old")
        said = self.kestrelc(*FETCH, "NONESUCH", "-o", "bars.csv", server=server, status=3)
        self.assertIn("no bars of NONESUCH", said)
        server.trap = refuse
        self.assertIn("answered 403", self.kestrelc(*FETCH, "-o", "bars.csv", server=server, status=3))
        self.assertEqual(sorted(path.name for path in self.folder.iterdir()), ["bars.csv", "printed"])
        self.assertEqual((self.folder / "bars.csv").read_text(), "old")

    def test_what_cannot_work_is_named_before_any_connection(self) -> None:
        server = self.serve(NOW)
        for more, keys, expected in [
            ([], {}, "APCA_API_KEY_ID and APCA_API_SECRET_KEY"),
            (["--bar", "30s"], KEYS, "bars of 30s"),
            (["--to", "2024-03-01"], KEYS, "is after --to"),
            (["SPY240308C00500000"], KEYS, "options are not fetched"),
            (["-o", "bars.xlsx"], KEYS, "not written as .xlsx"),
        ]:
            self.assertIn(expected, self.kestrelc(*FETCH, *more, server=server, keys=keys, status=2))
        self.assertEqual(server.requests, [])

    def test_no_proxy_is_used_for_loopback(self) -> None:
        server, proxy = self.serve(NOW), self.serve(NOW)
        proxies = dict.fromkeys(["ALL_PROXY", "HTTP_PROXY", "http_proxy"], proxy.url)
        self.kestrelc(*FETCH, "--bar", "1d", server=server, keys=KEYS | proxies)
        self.assertEqual(proxy.requests, [])
