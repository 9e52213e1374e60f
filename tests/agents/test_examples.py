"""Runs the example agents under the built binary. The model is a mock on loopback."""

import json
import os
import shlex
import subprocess
import sys
import threading
import unittest
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
KESTRELC = os.environ.get("KESTRELC", str(ROOT / "target/debug/kestrelc"))
GOOD = "USING SPY PLAN mine budget 0.2R DO buy 1"


class Run:
    def __init__(self, script: str, argument: str, last_day: str, **environment: str) -> None:
        agent = shlex.join([sys.executable, f"examples/agents/{script}", argument])
        files = ["examples/agents/limits.kst", "examples/synthetic-week.csv"]
        done = subprocess.run(
            [KESTRELC, "run", *files, "--to", last_day, "--json", "--agent", agent],
            cwd=ROOT,
            env={"KESTRELC": KESTRELC, "no_proxy": "*", **environment},
            capture_output=True,
            encoding="utf-8",
            check=False,
        )
        self.status = done.returncode
        sessions = json.loads(done.stdout)["sessions"]
        self.stderr = done.stderr
        self.fills = [(fill["plan"], fill["reason"]) for session in sessions for fill in session["fills"]]
        self.receipts = [receipt["kind"] for session in sessions for receipt in session["receipts"]]


class Rules(unittest.TestCase):
    def test_it_trades_both_plans_and_flattens(self) -> None:
        run = Run("rules.py", "SPY", "2024-03-08")
        self.assertEqual(run.status, 0)
        self.assertNotIn("stand_down", run.receipts)
        self.assertEqual({plan for plan, reason in run.fills if reason == "entry"}, {"breakout", "dip"})
        self.assertIn("flatten", [reason for _, reason in run.fills])

    def test_a_rejection_stands_the_run_down(self) -> None:
        run = Run("rules.py", "?", "2024-03-04")
        self.assertIn("stand_down", run.receipts)
        self.assertIn("E01", run.stderr)


class Model(unittest.TestCase):
    def run_against(self, *replies: object) -> Run:
        """The mock gives these replies in turn, and `{}` from then on. A number is the status of an error."""
        script = iter(replies)
        self.requests: list[dict[str, Any]] = []
        requests = self.requests

        class Mock(BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                requests.append({"path": self.path, "key": self.headers["Authorization"], **body})
                reply = next(script, "{}")
                self.send_response(reply if isinstance(reply, int) else 200)
                self.send_header("Retry-After", "0")
                self.end_headers()
                completion = {"choices": [{"message": {"content": reply}}]}
                self.wfile.write(json.dumps({"error": "no luck"} if isinstance(reply, int) else completion).encode())

            def log_message(self, format: str, *args: object) -> None:
                pass

        with HTTPServer(("127.0.0.1", 0), Mock) as server:
            threading.Thread(target=server.serve_forever, args=[0.01]).start()
            try:
                url = f"http://127.0.0.1:{server.server_port}/v1/"
                return Run("llm.py", "Trade SPY.", "2024-03-04", LLM_URL=url, LLM_MODEL="mock", LLM_KEY="made-up")
            finally:
                server.shutdown()

    def prompt(self, request: int) -> str:
        return str(self.requests[request]["messages"][-1]["content"])

    def test_it_mends_a_rejected_document_and_remembers_the_good_one(self) -> None:
        bad = json.dumps({"document": GOOD.replace("buy", "sell")})
        run = self.run_against(bad, f"```json\n{json.dumps({'document': GOOD, 'journal': None})}\n```")
        self.assertEqual(run.fills, [("mine", "entry"), ("mine", "flatten")])
        first = self.requests[0]
        self.assertEqual((first["path"], first["key"]), ("/v1/chat/completions", "Bearer made-up"))
        self.assertEqual(first["model"], "mock")
        self.assertIn(subprocess.check_output([KESTRELC, "card"], encoding="utf-8"), first["messages"][0]["content"])
        self.assertIn("RISK day-loss", self.prompt(0))
        self.assertRegex(self.prompt(1), r"E\d{4}")
        self.assertIn(GOOD, self.prompt(-1))
        self.assertNotIn("2024-03", json.dumps(self.requests))

    def test_it_asks_again_for_the_format(self) -> None:
        run = self.run_against("I would buy.", '{"flatten": "yes"}', json.dumps({"document": GOOD}))
        self.assertIn(("mine", "entry"), run.fills)

    def test_a_model_that_never_keeps_the_format_stands_the_run_down(self) -> None:
        self.assertIn("stand_down", self.run_against("a", "b", "c").receipts)
        self.assertEqual(len(self.requests), 3)

    def test_a_failing_endpoint_stands_the_run_down(self) -> None:
        for status, requests in [(500, 6), (401, 1)]:
            run = self.run_against(*[status] * 9)
            self.assertEqual((run.status, len(self.requests)), (4, requests))
            self.assertIn("stand_down", run.receipts)
            self.assertRegex(run.stderr, f"HTTP {status}.*no luck")

    def test_a_busy_endpoint_is_asked_again(self) -> None:
        run = self.run_against(429, 503, json.dumps({"document": GOOD}))
        self.assertEqual((run.status, run.fills[0]), (0, ("mine", "entry")))

    def test_thinking_is_no_part_of_the_answer(self) -> None:
        draft, answer = 'Maybe {"flatten": true}?', json.dumps({"document": GOOD})
        blocks = [{"type": "thinking", "thinking": draft}, {"type": "text", "text": answer}]
        for reply in [f"<think>{draft}</think>\n{answer}", f"{draft}</think>{answer}", blocks]:
            self.assertIn(("mine", "entry"), self.run_against(reply).fills)
        self.assertIn(("mine", "entry"), self.run_against(f"<think>{draft}", None, answer).fills)
        self.assertIn("one JSON object", self.prompt(2))

    def test_there_is_no_default_endpoint(self) -> None:
        self.assertIn("set LLM_URL", Run("llm.py", "Trade SPY.", "2024-03-04", LLM_MODEL="mock").stderr)
