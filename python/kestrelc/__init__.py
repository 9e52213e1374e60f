"""Check, run and grade Kestrel documents, with the settings and the ids of the `kestrelc` command."""

import json
import warnings
from collections.abc import Callable, Mapping
from typing import Any

from . import _native
from ._arguments import Document, Tapes, Texts, document_of, flags
from ._native import DocumentError, Error, RefusedError, SettingError, __version__
from ._results import Check, Grade, Result

__all__ = [
    "Agent",
    "Check",
    "DocumentError",
    "DocumentWarning",
    "Error",
    "Grade",
    "RefusedError",
    "Result",
    "SettingError",
    "__version__",
    "check",
    "grade",
    "run",
]

Agent = Callable[[dict[str, Any]], Mapping[str, Any] | str | None]
"""Takes a `wake` or a `rejected` message, and gives an answer, a document's text, or None to change nothing."""


class DocumentWarning(UserWarning):
    """The document runs, but hardly as it was meant to."""


def check(document: Document, *, set: Mapping[str, object] | None = None, **settings: object) -> Check:
    """Finds every error and warning, and reads each plan back. A document with errors raises nothing."""
    values = [(name, str(value)) for name, value in (set or {}).items()]
    report, text = _native.check(*document_of(document), values, flags(settings))
    return Check(json.loads(report), text)


def run(document: Document, tapes: Tapes, *, agent: Agent | str | None = None, **settings: object) -> Result:
    """Trades a document, given as its text or its path, over paths, frames, or a dict of those by symbol.

    Each setting is a flag of `kestrelc run`: `r_usd=500` is `--r-usd 500`, and `from_="2020-01-01"` is `--from`.
    """
    (path, text), texts = document_of(document), Texts()
    if isinstance(agent, str):
        agent, settings = None, {**settings, "agent": agent}
    is_repeatable = agent is None and not {"agent", "out", "html", "trades"} & settings.keys()
    words = [*flags(settings), "--", path, *texts.of(tapes)]
    answer = None if agent is None else lambda message: _answer(agent, message)

    def trade(draws_page: bool) -> _native.Run:
        return _native.run(words, text, texts.frames, answer, draws_page)

    # Keeping a chart slows a run down, so one that can be made again is drawn only when it is looked at.
    ran = trade(not is_repeatable)
    _warn(ran.warnings)
    return Result(ran, lambda: trade(True))


def grade(document: Document, tapes: Tapes, **settings: object) -> Grade:
    """Runs a document's `GRADE`s and sweeps. Each item of a list of tapes gives each variant one run.

    Each setting is a flag of `kestrelc grade`, such as `rank_by="sharpe"`, `holdout="30%"` or `walk=(750, 250)`.
    """
    (path, text), texts = document_of(document), Texts()
    sequences = [",".join(texts.of(tape)) for tape in (tapes if isinstance(tapes, list | tuple) else [tapes])]
    words = [*flags(settings), *(f"--tape={sequence}" for sequence in sequences), "--", path]
    report, summary, page, told, runs = _native.grade(words, text, texts.frames)
    _warn(told)
    return Grade(json.loads(report), summary, page, runs)


def _answer(agent: Agent, message: str) -> str:
    answer = agent(json.loads(message))
    return json.dumps({"document": answer} if isinstance(answer, str) else dict(answer or {}))


def _warn(text: str) -> None:
    if text:
        warnings.warn(f"\n{text}", DocumentWarning, stacklevel=3)
