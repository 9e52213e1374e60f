"""Runs the built binary with a terminal for its standard error, to see its progress bars."""

import contextlib
import os
import pty
import subprocess
import tempfile
import termios
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
KESTRELC = os.path.abspath(os.environ.get("KESTRELC", ROOT / "target/debug/kestrelc"))
DOCUMENT = "USING SPY PARAM n = 1 PLAN a budget 1R WHEN true DO buy n STOP -1% GRADE all SWEEP n 1..3"
# Its first answer takes longer than a run may last without a bar.
SLOW_RUN = ["run", "a.kst", "a.csv", "--agent", "sh -c 'sleep 1; while read -r line; do echo {}; done'"]
GRADE = ["grade", "a.kst", "--tape", "a.csv"]
ERASE_LINE = "\r\x1b[2K"


class Bars(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (self.folder / "a.kst").write_text(DOCUMENT)
        self.piped("tape", "synth", "--seed", "1", "--symbol", "SPY", "--sessions", "2", "-o", "a.csv")

    def test_a_grade_counts_its_runs_and_erases_the_bar(self) -> None:
        printed, shown = self.on_terminal(*GRADE)
        self.assertRegex(shown, r"\d/3 runs")
        self.assertTrue(shown.endswith(ERASE_LINE), repr(shown))
        self.assertEqual(printed, self.piped(*GRADE))

    def test_a_slow_run_shows_its_share_and_erases_the_bar(self) -> None:
        printed, shown = self.on_terminal(*SLOW_RUN)
        self.assertRegex(shown, r"\d+%")
        self.assertTrue(shown.endswith(ERASE_LINE), repr(shown))
        self.assertEqual(printed, self.piped(*SLOW_RUN))

    def test_no_bar_breaks_the_lines_of_frames(self) -> None:
        _, shown = self.on_terminal(*SLOW_RUN, "--frames", "--json")
        self.assertIn("d1", shown)
        self.assertNotIn(ERASE_LINE, shown)

    def piped(self, *arguments: str) -> bytes:
        done = subprocess.run([KESTRELC, *arguments], cwd=self.folder, capture_output=True)
        self.assertEqual((done.returncode, done.stderr), (0, b""))
        return done.stdout

    def on_terminal(self, *arguments: str) -> tuple[bytes, str]:
        """Gives standard output, and all that the terminal was sent."""
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        termios.tcsetwinsize(terminal, (24, 80))
        with (self.folder / "printed").open("wb") as printed:
            environment = os.environ | {"TERM": "xterm"}
            process = subprocess.Popen(
                [KESTRELC, *arguments], cwd=self.folder, env=environment, stdout=printed, stderr=terminal
            )
        os.close(terminal)
        shown = b""
        # Linux ends a terminal's output with an error, not with an empty read.
        with contextlib.suppress(OSError):
            while more := os.read(screen, 4096):
                shown += more
        self.assertEqual(process.wait(), 0, shown)
        return (self.folder / "printed").read_bytes(), shown.decode()
