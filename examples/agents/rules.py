"""An agent of fixed rules, which changes its plan as the day goes.

    kestrelc run examples/agents/limits.kst examples/synthetic-week.csv --agent "python3 examples/agents/rules.py SPY"

It tries a breakout each morning and a dip from noon, and closes what it holds when the closing ramp begins.
"""

import json
import sys

MORNING = """
WAKE noon atClockET 12:00
PLAN breakout budget 0.25R ttl 12:00
  WHEN spot > or_high(30m)
  DO buy 0.2R
  STOP trail 1%
"""

# The breakout is left out: it enters no more, and a position that it holds keeps its stop.
AFTERNOON = """
PLAN dip budget 0.25R ttl 15:00
  WHEN spot crosses above VWAP
  DO buy 0.2R
  STOP -0.4%
  TP +0.6%
"""


def answer(symbol: str, wakes: list[str]) -> dict[str, object]:
    if "open" in wakes:
        return {"document": f"USING {symbol}{MORNING}"}
    if "close" in wakes:
        return {"flatten": True}
    if "noon" in wakes:
        return {"document": f"USING {symbol}{AFTERNOON}", "journal": "switched to dips at noon"}
    return {}


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit("usage: rules.py SYMBOL")
    for line in sys.stdin.buffer:
        message = json.loads(line)
        if message["type"] == "wake":
            print(json.dumps(answer(sys.argv[1], message["names"])), flush=True)
        elif message["type"] == "rejected":
            # Fixed rules have no second idea. Exiting stands the run down.
            sys.exit(message["text"])


if __name__ == "__main__":
    main()
