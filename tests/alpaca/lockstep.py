"""Runs the binary against the stand-in, and moves the market only when the run has nothing left to do."""

import json
import os
import signal
import subprocess
import tempfile
import time
import unittest
from collections.abc import Callable
from datetime import date, datetime, timedelta
from pathlib import Path

from paper_account import Faults
from stand_in import KEY_ID, SECRET, StandIn
from synthetic import MINUTE, Action, Json, Market, day_of, hours, is_coin, is_open, new_york

ROOT = Path(__file__).resolve().parents[2]
KESTRELC = os.path.abspath(os.environ.get("KESTRELC", ROOT / "target/debug/kestrelc"))
KEYS = {"APCA_API_KEY_ID": KEY_ID, "APCA_API_SECRET_KEY": SECRET}
SECOND = timedelta(seconds=1)
# In real seconds. It only ends a test that would hang.
PATIENCE = 120


class Case(unittest.TestCase):
    """Whatever a test does, no key may be left in its folder, where all that was printed is kept too."""

    maxDiff = None

    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def tearDown(self) -> None:
        for path in filter(Path.is_file, self.folder.rglob("*")):
            for key in KEYS.values():
                self.assertNotIn(key.lower().encode(), path.read_bytes().lower(), path)

    def serve(self, now: str, seed: int = 1, faults: Faults | None = None, *actions: Action) -> StandIn:
        """The clocks change on the Sunday of its market, which lasts from a Wednesday to the next."""
        market = Market(seed, date(2024, 3, 6), date(2024, 3, 13), actions)
        return self.enterContext(StandIn(market, new_york(now), faults))

    def kestrelc(
        self, *arguments: str, server: StandIn | None = None, keys: dict[str, str] = KEYS, status: int = 0
    ) -> str:
        """Gives what it printed, or if it is to fail, its errors."""
        line, environment = command(list(arguments), server, keys)
        done = subprocess.run(line, env=environment, cwd=self.folder, capture_output=True, text=True, timeout=PATIENCE)
        with (self.folder / "printed").open("a") as printed:
            printed.write(done.stdout + done.stderr)
        self.assertEqual(done.returncode, status, done.stderr)
        return done.stderr if status else done.stdout

    def start(self, server: StandIn, document: str, symbols: list[str], *flags: str) -> "Run":
        folder = Path(tempfile.mkdtemp(dir=self.folder))
        (folder / "plan.kst").write_text(document)
        arguments = ["trade", "plan.kst", "--broker", "alpaca-paper", "--out", "state", "--json", *flags]
        run = Run(server, folder, symbols, arguments)
        self.addCleanup(run.kill)
        run.start()
        return run


def command(arguments: list[str], server: StandIn | None, keys: dict[str, str]) -> tuple[list[str], dict[str, str]]:
    """Keys are only ever given together with the stand-in's address, and never are the developer's own."""
    environment = {"PATH": os.environ["PATH"]}
    if server is None:
        return [KESTRELC, *arguments], environment
    return [KESTRELC, *arguments, "--broker-url", server.url], environment | keys


class Run:
    def __init__(self, server: StandIn, folder: Path, symbols: list[str], arguments: list[str]) -> None:
        self.server, self.account = server, server.account
        self.folder, self.symbols, self.arguments = folder, symbols, arguments
        self.has_prices = "1d" not in arguments
        self.process: subprocess.Popen[bytes] | None = None
        self.minute = self.account.now
        self.kills = 0
        # After a kill it starts again when the clock reads this.
        self.back_at: datetime | None = None
        self.each_minute: Callable[[], None] = lambda: None

    def start(self, *flags: str) -> None:
        self.launch(*flags)
        self.settle()

    def launch(self, *flags: str) -> None:
        line, environment = command([*self.arguments, *flags], self.server, KEYS)
        with (self.folder / "result").open("w") as result, (self.folder / "said").open("a") as said:
            self.process = subprocess.Popen(line, env=environment, cwd=self.folder, stdout=result, stderr=said)
        self.back_at = None

    def kill(self, downtime: timedelta | None = None) -> None:
        with self.server.lock:
            if self.process:
                self.process.kill()
                self.process.wait()
                self.server.drop(self.server.streams)
                self.process, self.kills = None, self.kills + 1
            self.back_at = None if downtime is None else self.account.now + downtime

    def said(self) -> str:
        return (self.folder / "said").read_text()

    def is_running(self) -> bool:
        return self.process is not None and self.process.poll() is None

    def wait_for(self, condition: Callable[[], object]) -> None:
        deadline = time.monotonic() + PATIENCE
        while self.is_running() and not condition():
            assert time.monotonic() < deadline, f"the run is stuck at {self.account.now}\n{self.said()}"
            self.server.lock.wait(0.02)

    def keep_step(self) -> None:
        """Returns once the run has heard all that was sent, and has asked for nothing since.

        A ping makes it read the clock. Between two readings it takes in its streams and does all that is due. The first
        reading may have been on its way already, so it takes three.
        """
        server, readings, is_quiet = self.server, 0, False

        def is_joined() -> bool:
            return bool(server.listeners(of_orders=True) and (server.listeners(of_orders=False) or not self.has_prices))

        with server.lock:
            while readings < 3 or not is_quiet:
                if self.back_at and self.account.now >= self.back_at:
                    self.launch()
                    readings = 0
                self.wait_for(is_joined)
                if not self.is_running():
                    if self.back_at and self.account.now >= self.back_at:
                        continue
                    return
                before, others = server.clock_readings, server.other_requests
                server.listeners(of_orders=not self.has_prices)[0].ping()
                self.wait_for(lambda: server.clock_readings > before)  # noqa: B023
                readings, is_quiet = readings + 1, server.other_requests == others and self.is_running()

    def set_clock(self, now: datetime) -> None:
        with self.server.lock:
            for action in self.server.market.actions:
                if self.account.now < hours(action.day)[0] - 120 * MINUTE <= now:
                    self.account.split(action.symbol, action.split)
            self.account.now = max(self.account.now, now)

    def settle(self) -> None:
        """Keeps step, and after a fault or a kill lets some seconds pass, for which the run may be waiting."""
        for _ in range(5):
            mishaps = self.server.faults.met.total() + self.kills
            self.keep_step()
            if mishaps == self.server.faults.met.total() + self.kills:
                break
            self.set_clock(min(self.account.now + 3 * SECOND, self.minute + 58 * SECOND))

    def match(self, is_inside: bool) -> None:
        """A fill may bring an order that the same bar fills."""
        while True:
            with self.server.lock:
                reports = self.server.reports
                self.account.settle_requests()
                for symbol in self.symbols:
                    if bar := self.server.market.minutes(symbol).get(self.minute):
                        (self.account.meet_range if is_inside else self.account.meet_open)(symbol, bar)
                if reports == self.server.reports:
                    return
            self.settle()

    def play(self, until: str) -> None:
        """Minute by minute while the market is open, and in long strides while it is shut."""
        while self.minute < new_york(until):
            if is_coin(self.symbols[0]) or is_open(self.minute):
                self.play_minute()
                continue
            opens, closes = hours(day_of(self.minute))
            marks = [opens + count * MINUTE for count in (-20, -4, 0)] + [closes + count * MINUTE for count in (6, 20)]
            ahead = [mark for mark in marks if mark > self.minute]
            self.minute = min(new_york(until), self.minute + 480 * MINUTE, *ahead)
            self.set_clock(self.minute)
            self.settle()

    def play_minute(self) -> None:
        server, start = self.server, self.minute
        self.match(is_inside=False)
        self.set_clock(start + 45 * SECOND)
        self.match(is_inside=True)
        with server.lock:
            self.minute = start + MINUTE
            self.set_clock(self.minute)
            if is_open(start) and not is_open(self.minute):
                self.account.close_day()
            server.drop([stream for stream in server.streams if server.faults.strikes("dropped_stream")])
            server.send_late_reports()
            server.publish(start)
        self.settle()
        if any(start not in server.market.minutes(symbol) for symbol in self.symbols):
            # The run waits a few seconds for a bar that does not come.
            self.set_clock(self.minute + 6 * SECOND)
            self.settle()
        self.each_minute()

    def stop(self) -> Json:
        """Ends the faults, lets the run recover from them and its market orders fill, and presses Ctrl-C."""
        minutes = 2 if self.server.faults.met.total() or self.kills else 0
        self.server.faults.chances.clear()
        self.server.trap = lambda point, request: None
        if self.process is None:
            self.start()
        while minutes > 0 or any(
            it.type == "market" and it.time_in_force != "cls" for it in self.account.open_orders()
        ):
            self.play_minute()
            minutes -= 1
        assert self.process
        self.process.send_signal(signal.SIGINT)
        return self.result()

    def result(self) -> Json:
        assert self.process
        assert self.process.wait(PATIENCE) == 0, self.said()
        self.process = None
        result: Json = json.loads((self.folder / "result").read_text())
        return result
