"""Holds the built binary's calendars against exchange_calendars."""

import csv
import os
import subprocess
import unittest
from datetime import datetime, timedelta
from pathlib import Path

import tables


def synth(exchange, first, sessions, bar):
    flags = ["--seed", "1", "--on", exchange, "--from", first, "--sessions", str(sessions), "--bar", bar]
    text = subprocess.run([os.environ["KESTRELC"], "tape", "synth", *flags], capture_output=True, text=True, check=True)
    return [row["time"] for row in csv.DictReader(line for line in text.stdout.splitlines() if line[0] != "#")]


class Tables(unittest.TestCase):
    def test_the_table_is_what_the_script_writes(self):
        self.assertEqual((Path(__file__).parents[2] / "src/market/exchanges.txt").read_text(), tables.text())

    def test_each_exchange_trades_on_the_days_of_the_package(self):
        for exchange in tables.EXCHANGES:
            with self.subTest(exchange):
                days = tables.calendars.get_calendar(exchange, start="1997-01-01", end="2026-12-31").sessions
                self.assertEqual(synth(exchange, "1997-01-01", len(days), "1d"), list(days.strftime("%Y-%m-%d")))

    def test_each_exchange_trades_in_the_minutes_of_the_package(self):
        for exchange in tables.EXCHANGES:
            with self.subTest(exchange):
                calendar = tables.calendars.get_calendar(exchange, start="2024-10-01", end="2025-03-31", side="left")
                starts = [start for start in calendar.minutes if start.minute % 5 == 0]
                got = [
                    datetime.fromisoformat(time) for time in synth(exchange, "2024-10-01", len(calendar.sessions), "5m")
                ]
                self.assertEqual(got, starts)
                self.assertEqual(got[-1] + timedelta(minutes=5), calendar.closes.iloc[-1])
