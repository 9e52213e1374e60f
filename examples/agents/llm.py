"""An agent that asks a model behind any OpenAI-compatible endpoint.

    kestrelc run examples/agents/limits.kst TAPE --agent "python3 examples/agents/llm.py 'Trade SPY.'"

LLM_URL    the endpoint's base, up to but without /chat/completions
LLM_MODEL  the model's name
LLM_KEY    the API key, if the endpoint wants one
KESTRELC   the kestrelc binary, if it is not on the path
"""

import json
import os
import re
import subprocess
import sys
import time
import urllib.error
import urllib.request

Chat = list[dict[str, str]]

# The seconds before each further request. Their sum must stay well inside --agent-timeout.
PAUSES = [1, 2, 4, 8, 16]
LONGEST_PAUSE = 20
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
            standing = message.get("document") or answer.get("document") or standing
            chat = [system, {"role": "user", "content": f"The standing document:\n{standing}\n\n{message['frame']}"}]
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
    """The model's reply, without its thinking, which may hold braces and drafts."""
    try:
        body = post(json.dumps({"model": os.environ["LLM_MODEL"], "messages": chat}).encode())
    except (OSError, ValueError) as error:
        sys.exit(f"llm.py: no completion from LLM_URL: {error!r}")
    try:
        content = json.loads(body)["choices"][0]["message"]["content"] or ""
        if isinstance(content, list):
            content = "".join(block["text"] for block in content if block["type"] == "text")
        # Some endpoints leave the opening tag out, and a reply that is cut short has no closing one.
        return re.sub(r"(?s)\A.*</think(ing)?>|<think(ing)?>.*", "", content).strip()
    except (ValueError, LookupError, TypeError):
        sys.exit(f"llm.py: no completion from LLM_URL: {excerpt(body)}")


def post(body: bytes) -> bytes:
    """Tries again while the endpoint is busy or failing."""
    url = os.environ["LLM_URL"].rstrip("/") + "/chat/completions"
    request = urllib.request.Request(url, body, {"Content-Type": "application/json"})
    if key := os.environ.get("LLM_KEY"):
        request.add_unredirected_header("Authorization", f"Bearer {key}")
    pauses = iter(PAUSES)
    while True:
        try:
            with urllib.request.urlopen(request) as response:
                return bytes(response.read())
        except urllib.error.HTTPError as error:
            fault = f"llm.py: HTTP {error.code} from LLM_URL: {excerpt(error.read())}"
            pause = next(pauses, None)
            if pause is None or not (error.code == 429 or error.code >= 500):
                sys.exit(fault)
            asked = error.headers.get("Retry-After", "")
            pause = min(int(asked), LONGEST_PAUSE) if asked.isdecimal() else pause
            print(f"{fault}; trying again in {pause}s", file=sys.stderr)
            time.sleep(pause)


def excerpt(body: bytes) -> str:
    return repr(body.decode(errors="replace").strip()[:500])


if __name__ == "__main__":
    main()
