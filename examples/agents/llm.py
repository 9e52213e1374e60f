"""An agent that asks a model behind any OpenAI-compatible endpoint.

    kestrelc run examples/agents/limits.kst TAPE --agent "python3 examples/agents/llm.py 'Trade SPY.'"

LLM_URL    the endpoint's base, up to but without /chat/completions
LLM_MODEL  the model's name
LLM_KEY    the API key, if the endpoint wants one
KESTRELC   the kestrelc binary, if it is not on the path
"""

import json
import os
import subprocess
import sys
import urllib.request

Chat = list[dict[str, str]]

FIELDS = {"document": str, "journal": str, "flatten": bool}
FORMAT = """Reply with one JSON object and nothing else. Each field is optional, and {} changes nothing.
"document": a whole Kestrel document, which replaces the standing one
"journal": a short note to yourself, shown in the journal pane of your views
"flatten": true closes every position"""


def main() -> None:
    if len(sys.argv) != 2 or not (os.environ.get("LLM_URL") and os.environ.get("LLM_MODEL")):
        sys.exit("usage: set LLM_URL and LLM_MODEL, then run llm.py TASK")
    card = subprocess.check_output([os.environ.get("KESTRELC", "kestrelc"), "card"], encoding="utf-8")
    system = {"role": "system", "content": f"{card}\n# Your task\n{sys.argv[1]}\n\n{FORMAT}"}
    chat: Chat = []
    standing: object = "none yet"
    answer: dict[str, object] = {}
    for line in sys.stdin.buffer:
        message = json.loads(line)
        if message["type"] == "end":
            break
        if message["type"] == "rejected":
            chat.append({"role": "user", "content": f"Mend these errors:\n{message['text']}"})
        else:
            # Each wake starts afresh, so that prompts do not grow with the run.
            standing = answer.get("document") or standing
            chat = [system, {"role": "user", "content": f"Your last document:\n{standing}\n\n{message['frame']}"}]
        answer = ask(chat)
        print(json.dumps(answer), flush=True)


def ask(chat: Chat) -> dict[str, object]:
    """Gives the model three tries at the format. Exiting stands the run down."""
    for _ in range(3):
        reply = complete(chat)
        chat.append({"role": "assistant", "content": reply})
        try:
            # Models like to wrap JSON in a code fence.
            fields = json.loads(reply[reply.index("{") : reply.rindex("}") + 1])
            answer = {name: value for name, value in fields.items() if value is not None}
            if all(type(value) is FIELDS.get(name) for name, value in answer.items()):
                return answer
        except ValueError:
            pass
        chat.append({"role": "user", "content": FORMAT})
    sys.exit("llm.py: three replies in a row were not in the format")


def complete(chat: Chat) -> str:
    body = json.dumps({"model": os.environ["LLM_MODEL"], "messages": chat}).encode()
    url = os.environ["LLM_URL"].rstrip("/") + "/chat/completions"
    try:
        request = urllib.request.Request(url, body, {"Content-Type": "application/json"})
        if key := os.environ.get("LLM_KEY"):
            request.add_unredirected_header("Authorization", f"Bearer {key}")
        with urllib.request.urlopen(request) as response:
            return str(json.load(response)["choices"][0]["message"]["content"])
    except (OSError, ValueError, LookupError, TypeError) as error:
        sys.exit(f"llm.py: no completion from LLM_URL: {error!r}")


if __name__ == "__main__":
    main()
