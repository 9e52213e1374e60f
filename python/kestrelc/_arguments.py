"""From Python's values to the words of a command."""

import os
from collections.abc import Iterable, Mapping
from decimal import Decimal
from typing import Protocol

from . import _native


class ArrowTable(Protocol):
    """A pandas or Polars frame, or anything else that gives its rows to Arrow."""

    def __arrow_c_stream__(self, requested_schema: None = None) -> object: ...


Document = str | os.PathLike[str]
Tape = str | os.PathLike[str] | ArrowTable
Tapes = Tape | Mapping[str, Tape] | Iterable[Tape | Mapping[str, Tape]]

# These read standard input, or print something other than a result.
ONLY_THE_COMMANDS = ("follow", "json", "shard", "help")


def document_of(document: Document) -> tuple[str, tuple[str, str] | None]:
    """A path, and the text that it stands for if no file has it."""
    is_path = not isinstance(document, str) or os.path.isfile(document)
    if is_path or (str(document).endswith((".kst", ".kestrel")) and len(str(document).split()) == 1):
        return os.fspath(document), None
    return "document", ("document", str(document))


def flags(settings: Mapping[str, object]) -> list[str]:
    words = []
    for name, value in settings.items():
        if name in ONLY_THE_COMMANDS:
            raise _native.SettingError(f"`{name}` is only for the kestrelc command; leave it out")
        flag = "--" + name.rstrip("_").replace("_", "-")
        if value is True:
            words.append(flag)
        elif name == "columns" and isinstance(value, Mapping):
            words.append(f"{flag}=" + ",".join(f"{field}={heading}" for field, heading in value.items()))
        elif isinstance(value, Mapping):
            words += [f"{flag}={key}={word(item)}" for key, item in value.items()]
        elif name in ("band", "fill") and isinstance(value, list | tuple):
            words += [f"{flag}={item}" for item in value]
        elif value is not None and value is not False:
            words.append(f"{flag}={word(value)}")
    return words


def word(value: object) -> str:
    if isinstance(value, list | tuple):
        return ",".join(map(word, value))
    if isinstance(value, float):
        return format(Decimal(str(value)), "f").removesuffix(".0")
    if hasattr(value, "strftime"):
        return str(value.strftime("%Y-%m-%d"))
    return str(value).lower() if isinstance(value, bool) else str(value)


class Texts:
    """Names tapes as the command does. A frame gets a name that stands for a path."""

    def __init__(self) -> None:
        self.frames: list[tuple[str, _native.Frame]] = []

    def of(self, tapes: Tapes) -> list[str]:
        if isinstance(tapes, str | os.PathLike):
            return [os.fspath(tapes)]
        if isinstance(tapes, Mapping):
            return [f"{symbol}={name}" for symbol, tape in tapes.items() for name in self.of(tape)]
        if any(hasattr(tapes, name) for name in ("__arrow_c_stream__", "collect", "columns")):
            # The command needs neither pandas nor Arrow, and they are slow to load.
            from ._frames import lend

            name = f"<frame {len(self.frames) + 1}>"
            self.frames.append((name, lend(tapes)))
            return [name]
        if not isinstance(tapes, Iterable):
            raise TypeError(
                f"a tape is a path or a frame, or a list or a dict of those, and not {type(tapes).__name__}"
            )
        return [name for tape in tapes for name in self.of(tape)]
