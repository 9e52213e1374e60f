"""`kestrelc trade --broker alpaca-paper`, from outside."""

import itertools
import json
import random
import shlex
import signal
import sys
import time
from collections import Counter
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path

from lockstep import KEYS, ROOT, Case, Run
from paper_account import Faults, Refusal
from stand_in import Cut, Request, StandIn
from synthetic import DAY, MINUTE, Action, Json, new_york

# In and out every few minutes: by a pair of a target and a stop, by the stop that is left, or at the market.
BUSY = """USING SPY
PLAN busy budget 0.5R repeat 99
  WHEN spot > sma(3, 1m)
  DO buy 10
  STOP -0.12%
  TP +0.1% frac 0.5
  EXIT spot < sma(6, 1m)
"""
MIXED = f"""RISK shorts 50%
{BUSY}
PLAN fade budget 0.3R repeat 99 USING QQQ
  WHEN spot < sma(4, 1m)
  DO short 20 @ spot + 0.05
  STOP +0.15%
  TP -0.15%
"""
HOLD = "USING SPY PLAN hold budget 0.5R once DO buy 10 STOP -{}%"
COIN = """USING BTC-USD crypto
PLAN coin budget 1R repeat 99
  WHEN spot > sma(3, 1m)
  DO buy $5000 {}
  STOP -0.2%
  EXIT spot < sma(6, 1m)
"""
CHANCES = {
    **dict.fromkeys(["cut_before", "cut_after", "status_429", "status_500", "status_504"], 0.02),
    **dict.fromkeys(["delay", "dropped_stream", "refusal", "rejection"], 0.06),
    **dict.fromkeys(["late_report", "repeated_report", "lost_report", "novel_status"], 0.15),
    **dict.fromkeys(["part", "race", "slow_cancel"], 0.25),
}
POINTS = ["before", "applied", "answered"]
TRADE = ["trade", "plan.kst", "--broker", "alpaca-paper", "--out", "state"]


def fills(result: Json) -> list[Json]:
    return [fill for session in result["sessions"] for fill in session["fills"]]


def kill_at(run: Run, points: list[str], seed: int = 0, most_minutes: int = 0) -> None:
    """Kills the run at every second order or cancel, so that one that is sent again gets through."""
    chance, turns = random.Random(seed), itertools.count(seed)
    point: str | None = None

    def trap(reached: str, request: Request) -> None:
        nonlocal point
        if request.method != "GET" and reached == "before":
            point = chance.choice(points) if next(turns) % 2 else None
        if request.method != "GET" and reached == point:
            point = None
            run.kill(downtime=chance.randint(0, most_minutes) * MINUTE)
            raise Cut

    run.server.trap = trap


class Trading(Case):
    def assert_fills_of_backtest(self, run: Run, result: Json, at_least: int) -> None:
        def told(result: Json) -> dict[tuple[object, ...], int]:
            """A stop may rest at the broker in slices, one beside each target."""
            shares = Counter[tuple[object, ...]]()
            for fill in fills(result):
                minute = round(datetime.fromisoformat(fill["time"]).timestamp() / 60)
                shares[minute, *(fill[name] for name in ("plan", "symbol", "side", "price", "reason"))] += int(
                    fill["qty"]
                )
            return dict(shares)

        run.server.market.write_tape(run.folder / "tape", run.symbols, run.minute, MINUTE if run.has_prices else DAY)
        paths = [str(run.folder / name) for name in ("plan.kst", "tape")]
        backtest = json.loads(self.kestrelc("run", *paths, "--json", "--from", result["sessions"][0]["date"]))
        self.assertEqual(told(result), told(backtest), run.said())
        self.assertGreaterEqual(len(fills(result)), at_least)
        self.assertEqual(run.account.breaches, [])

    def assert_books_agree(self, run: Run, result: Json, most_held: int = 10) -> None:
        """No fill is lost or booked twice, and no order has gone twice, which would pass the plan's size."""
        name, executions, said = run.symbols[0], run.account.executions, run.said()
        for side, sign in [("buy", 1), ("sell", -1)]:
            booked = [fill for fill in fills(result) if fill["side"] == side]
            made = [it for it in executions if it.qty * sign > 0]
            self.assertEqual(sum(Decimal(it["qty"]) for it in booked), sum(it.qty * sign for it in made), said)
            cash = sum(-sign * Decimal(it["qty"]) * Decimal(it["price"]) - Decimal(it["fee"]) for it in booked)
            self.assertAlmostEqual(float(cash), float(sum(it.cash for it in made)), 2, said)
        held = sum(Decimal(position["qty"]) for position in result["sessions"][-1]["positions"])
        self.assertEqual(held, run.account.positions[name], said)
        self.assertEqual(run.account.stopped(name), held, said)
        self.assertTrue(executions and all(0 <= it.held <= most_held for it in executions), said)
        self.assertNotIn("the broker holds", said)
        self.assertNotIn("too many requests", run.account.breaches)
        self.kestrelc("verify", str(run.folder / "state"))

    def test_with_no_faults_it_makes_the_fills_of_the_backtest(self) -> None:
        for seed in (1, 2):
            with self.subTest(seed=seed):
                run = self.start(self.serve("2024-03-08 09:00", seed), MIXED, ["SPY", "QQQ"])
                run.play("2024-03-08 11:30")
                result = run.stop()
                self.assert_fills_of_backtest(run, result, at_least=40)
                self.assertEqual({fill["reason"] for fill in fills(result)}, {"entry", "tp", "stop", "exit"})

    def test_killed_at_each_point_it_still_makes_them(self) -> None:
        for point, seed in itertools.product(POINTS, (1, 2)):
            with self.subTest(point=point, seed=seed):
                run = self.start(self.serve("2024-03-08 09:29", seed), BUSY, ["SPY"])
                kill_at(run, [point], seed)
                run.play("2024-03-08 09:50")
                result = run.stop()
                self.assertGreaterEqual(run.kills, 4)
                self.assert_books_agree(run, result)
                self.assert_fills_of_backtest(run, result, at_least=4)

    def test_under_faults_and_kills_the_books_end_as_the_brokers(self) -> None:
        met = Counter[str]()
        for seed in range(4):
            with self.subTest(seed=seed):
                run = self.start(self.serve("2024-03-08 09:29", seed, Faults(seed, **CHANCES)), BUSY, ["SPY"])
                run.play("2024-03-08 10:20")
                kill_at(run, POINTS, seed, most_minutes=2)
                run.play("2024-03-08 10:45")
                self.assert_books_agree(run, run.stop())
                met += run.server.faults.met + Counter(kills=run.kills)
        self.assertEqual(set(met), {*CHANCES, "kills"})

    def test_the_bars_of_a_dropped_stream_are_fetched(self) -> None:
        run = self.start(self.serve("2024-03-08 09:29", 1, Faults(1, dropped_stream=0.3)), BUSY, ["SPY"])
        run.play("2024-03-08 10:00")
        result = run.stop()
        self.assertEqual((run.folder / "state/live.jsonl").read_text().count('"clock"'), 0)
        self.assert_fills_of_backtest(run, result, at_least=4)

    def test_an_order_whose_reply_never_comes_is_not_sent_again(self) -> None:
        def hang(point: str, request: Request) -> None:
            if (point, request.method) == ("applied", "POST"):
                server.trap = lambda point, request: None
                run.wait_for(lambda: "timeout" in run.said())

        server = self.serve("2024-03-08 09:29")
        run = self.start(server, HOLD.format(5), ["SPY"])
        server.trap = hang
        run.play("2024-03-08 09:34")
        self.assert_books_agree(run, run.stop())
        self.assertIn("timeout", run.said())
        self.assertEqual([order.type for order in run.account.orders.values()], ["market", "stop"])

    def test_an_order_that_arrives_just_ahead_of_its_repeat_counts_once(self) -> None:
        def hold_back(point: str, request: Request) -> None:
            if (point, request.method) == ("before", "POST"):
                if request.body not in held:
                    held.append(request.body)
                    run.kill(downtime=0 * MINUTE)
                    raise Cut
                run.account.submit(json.loads(request.body))

        held = list[bytes]()
        run = self.start(self.serve("2024-03-08 09:29"), HOLD.format(5), ["SPY"])
        run.server.trap = hold_back
        run.play("2024-03-08 09:34")
        self.assert_books_agree(run, run.stop())
        self.assertEqual([order.type for order in run.account.orders.values()], ["market", "stop"])
        self.assertEqual([request.body for request in run.server.requests if request.body], sorted(held * 2))

    def test_the_stop_rests_at_the_broker_and_fills_while_the_run_is_dead(self) -> None:
        def check() -> None:
            self.assertEqual(run.account.stopped("SPY"), run.account.positions["SPY"])

        document = "USING SPY PLAN p budget 1R DO buy 10 STOP trail 0.3% TP +3% frac 0.5"
        run = self.start(self.serve("2024-03-08 09:29", 2), document, ["SPY"])
        run.each_minute = check
        run.play("2024-03-08 09:35")
        run.kill()
        self.assertEqual(run.account.stopped("SPY"), 10)
        run.play("2024-03-08 11:30")
        self.assertEqual(run.account.positions["SPY"], 0)
        result = run.stop()
        self.assert_books_agree(run, result)
        self.assertEqual({fill["reason"] for fill in fills(result)}, {"entry", "stop"})

    def test_a_late_part_of_an_entry_brings_no_target_into_the_way_of_its_stop(self) -> None:
        server = self.serve("2024-03-08 09:29", 2, Faults(part=1, race=1))
        run = self.start(server, HOLD.format(0.1) + " TP +3% frac 0.5", ["SPY"])
        run.play("2024-03-08 09:30")
        run.kill()
        # Half fills, and the rest waits for its cancel, by when the price is under the stop.
        (entry,) = run.account.orders.values()
        run.account.fill(entry, Decimal(500), run.account.now)
        entry.time_in_force, server.faults.chances["part"] = "cls", 0
        run.play("2024-03-08 11:30")
        run.start()
        self.assert_books_agree(run, run.stop())
        self.assertEqual((entry.filled, run.account.positions["SPY"], run.account.breaches), (10, 0, []))

    def test_ctrl_c_leaves_the_stop_and_flatten_closes_the_position(self) -> None:
        entry = " PLAN low budget 0.2R DO buy 1 @ spot - 5% STOP -1%"
        run = self.start(self.serve("2024-03-08 09:29"), HOLD.format(5) + entry, ["SPY"])
        run.account.positions["QQQ"] = Decimal(7)
        run.play("2024-03-08 09:34")
        run.stop()
        self.assertEqual([order.type for order in run.account.open_orders()], ["stop"])
        run.start("--flatten")
        run.play("2024-03-08 09:38")
        self.assertEqual(fills(run.result())[-1]["reason"], "flatten")
        self.assertEqual((run.account.positions, run.account.open_orders()), ({"SPY": 0, "QQQ": 7}, []))

    def test_a_coin_is_held_net_of_its_fee_under_a_stop_limit_and_through_midnight(self) -> None:
        for seed, price, faults in [(1, "", Faults()), (2, "@ spot - 10", Faults()), (3, "", Faults(3, **CHANCES))]:
            with self.subTest(seed=seed):
                run = self.start(self.serve("2024-03-07 18:35", seed, faults), COIN.format(price), ["BTC/USD"])
                run.play("2024-03-07 19:25")
                result = run.stop()
                self.assert_books_agree(run, result, most_held=1)
                self.assertEqual([session["date"] for session in result["sessions"]], ["2024-03-07", "2024-03-08"])
                self.assertIn("stop_limit", [order.type for order in run.account.orders.values()])
                self.assertEqual({fill["symbol"] for fill in fills(result)}, {"BTC-USD"})

    def test_a_position_lasts_through_a_weekend_a_change_of_the_clocks_and_a_split(self) -> None:
        server = self.serve("2024-03-08 15:40", 1, None, Action("SPY", date(2024, 3, 11), 2, Decimal(1)))
        run = self.start(server, "USING SPY PLAN p budget 1R once DO buy 10 @ moc STOP -5% TP +9%", ["SPY"])
        run.play("2024-03-10 12:00")
        (stop,) = (order.stop for order in run.account.open_orders() if order.stop)
        run.play("2024-03-11 09:29")
        (moved,) = (order.stop for order in run.account.open_orders() if order.stop)
        self.assertAlmostEqual(moved, stop / 2 - 1, delta=Decimal("0.01"))
        run.play("2024-03-11 09:35")
        result = run.stop()
        self.assertEqual([run.account.positions["SPY"], run.account.stopped("SPY")], [20, 20])
        self.assertEqual([position["qty"] for position in result["sessions"][-1]["positions"]], ["20"])
        self.assertEqual((len(fills(result)), run.account.breaches), (1, []))
        self.assertNotIn("the broker holds", run.said())

    def test_daily_bars_come_after_the_close(self) -> None:
        document = "USING SPY PLAN p budget 1R WHEN spot > 0 DO buy 10 STOP -5% EXIT days_held >= 1"
        run = self.start(self.serve("2024-03-08 08:00"), document, ["SPY"], "--bar", "1d")
        run.play("2024-03-13 17:00")
        self.assert_fills_of_backtest(run, run.stop(), at_least=2)
        self.assertEqual(run.server.listeners(of_orders=False), [])

    def test_quotes_price_an_order(self) -> None:
        document = "USING SPY PLAN p budget 1R WHEN ask > 0 DO buy 1 @ bid - 20"
        run = self.start(self.serve("2024-03-08 09:29"), document, ["SPY"], "--quotes")
        run.play("2024-03-08 09:33")
        bid = run.server.market.minutes("SPY")[new_york("2024-03-08 09:30")].close - Decimal("0.01")
        self.assertEqual([order.limit for order in run.account.open_orders()], [bid - 20])

    def test_an_idle_run_asks_for_nothing_and_does_not_spin(self) -> None:
        run = self.start(self.serve("2024-03-09 12:00"), BUSY, ["SPY"])
        assert run.process
        stat, requests = Path(f"/proc/{run.process.pid}/stat"), len(run.server.requests)
        if not stat.exists():
            self.skipTest("it reads /proc")
        before = sum(map(int, stat.read_text().split()[13:15]))
        time.sleep(2)
        self.assertLess(sum(map(int, stat.read_text().split()[13:15])) - before, 30, "hundredths of a second")
        self.assertLessEqual(len(run.server.requests), requests + 1)

    def test_an_agent_has_no_key_in_its_environment(self) -> None:
        agent = "import os, sys\nopen('seen', 'w').write(str(os.environ))\nfor _ in sys.stdin: print('{}', flush=True)"
        limits = "RISK day-loss 1R -> halt RISK per-symbol 20% RISK symbols SPY\n"
        flags = ["--agent", shlex.join([sys.executable, "-c", agent])]
        run = self.start(self.serve("2024-03-08 09:29"), limits + BUSY, ["SPY"], *flags)
        run.play("2024-03-08 09:33")
        run.stop()
        self.assertIn("PATH", (run.folder / "seen").read_text())
        self.assertNotIn("APCA", (run.folder / "seen").read_text())

    def test_each_command_of_the_manual_works(self) -> None:
        page, server = (ROOT / "docs/alpaca.md").read_text(), self.serve("2024-03-08 09:50")
        (self.folder / "examples").symlink_to(ROOT / "examples")
        lines = [shlex.split(line)[2:] for line in page.splitlines() if line.startswith("$ kestrelc")]
        self.assertGreaterEqual(len(lines), 4)
        for arguments in lines:
            if arguments[0] != "trade":
                self.kestrelc(*arguments, server=server if "fetch" in arguments else None)
                continue
            run = Run(server, self.folder, ["SPY"], arguments)
            self.addCleanup(run.kill)
            run.start()
            for _ in range(15):
                run.play_minute()
            assert run.process
            run.process.send_signal(signal.SIGINT)
            self.assertEqual(run.process.wait(60), 0, run.said())


class Refusals(Case):
    def refusal(self, server: StandIn, document: str, *flags: str, keys: dict[str, str] = KEYS, status: int = 3) -> str:
        (self.folder / "plan.kst").write_text(document)
        said = self.kestrelc(*TRADE, *flags, server=server, keys=keys, status=status)
        self.assertEqual([request for request in server.requests if request.method != "GET"], [])
        return said

    def test_missing_keys_are_named_before_any_connection(self) -> None:
        server = self.serve("2024-03-08 10:00")
        self.assertIn("APCA_API_KEY_ID and APCA_API_SECRET_KEY", self.refusal(server, BUSY, keys={}, status=2))
        said = self.refusal(server, BUSY, keys=KEYS | {"APCA_API_SECRET_KEY": ""}, status=2)
        self.assertIn("set APCA_API_SECRET_KEY", said)
        self.assertEqual((server.requests, (self.folder / "state").exists()), ([], False))

    def test_wrong_keys_are_named_and_not_echoed(self) -> None:
        said = self.refusal(self.serve("2024-03-08 10:00"), BUSY, keys=KEYS | {"APCA_API_SECRET_KEY": "mistyped"})
        self.assertRegex(said, r"401.*\[key\].*APCA_API_KEY_ID")
        self.assertNotIn("mistyped", said)

    def test_a_blocked_account_is_named(self) -> None:
        server = self.serve("2024-03-08 10:00")
        server.account.flags["trading_blocked"] = True
        self.assertRegex(self.refusal(server, BUSY), "the account is blocked.*trading_blocked")

    def test_what_cannot_be_traded_is_named(self) -> None:
        plan = "PLAN p budget 1R DO"
        for document, flags, expected in [
            (f"USING HALT {plan} buy 1", [], "HALT cannot be traded"),
            (f"USING NONESUCH {plan} buy 1", [], "does not know NONESUCH"),
            (f"USING HARD RISK shorts 10% {plan} short 1 STOP +1%", [], "HARD cannot be sold short"),
            (f"USING SPY 7dte {plan} buy 1 30delta C", [], "options on SPY cannot be traded"),
            (f"USING SPY {plan} buy 1", ["--bar", "5m"], "no live bars of 5m"),
        ]:
            with self.subTest(expected):
                self.setUp()
                self.assertIn(expected, self.refusal(self.serve("2024-03-08 10:00"), document, *flags))

    def test_an_address_that_is_not_loopback_is_refused(self) -> None:
        # It is given no keys, so it could send nothing if this check were lost.
        self.assertIn("only a loopback", self.kestrelc(*TRADE, "--broker-url", "http://broker.invalid:80", status=2))

    def test_keys_that_are_withdrawn_end_the_run(self) -> None:
        def refuse(point: str, request: Request) -> None:
            if point == "before":
                raise Refusal(401, "unauthorized")

        run = self.start(self.serve("2024-03-08 09:29"), HOLD.format(5), ["SPY"])
        run.play("2024-03-08 09:33")
        run.server.trap = refuse
        run.play("2024-03-08 09:35")
        assert run.process
        self.assertEqual((run.process.wait(60), run.account.stopped("SPY")), (3, 10))
