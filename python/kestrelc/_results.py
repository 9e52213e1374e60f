"""What `check`, `run` and `grade` give."""

import html
import io
import json
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any

from . import _native

if TYPE_CHECKING:
    import pandas as pd

TEXTS = ("plan", "symbol", "document", "variant", "tape", "instance_run_id", "error")
AMOUNTS = ("price", "entry_price", "exit_price", "fee", "fees", "pnl", "best", "worst", "max_drawdown", "alpha")


class Check:
    """True if the document may run. `diagnostics` and `plans` are those of `kestrelc check --json`."""

    def __init__(self, report: dict[str, Any], text: str) -> None:
        self.ok: bool = report["ok"]
        self.diagnostics: list[dict[str, Any]] = report["diagnostics"]
        self.plans: list[dict[str, Any]] = report["plans"]
        self._text = text

    def __bool__(self) -> bool:
        return self.ok

    def __repr__(self) -> str:
        return self._text


class Result:
    """A run. It prints as its summary, and shows as its report in a notebook."""

    def __init__(self, ran: _native.Run, draw: Callable[[], _native.Run]) -> None:
        self.pnl: float = ran.pnl
        self.instance_run_id: str = ran.instance_run_id
        self.currency: str = ran.currency
        self._ran, self._draw = ran, draw

    @cached_property
    def stats(self) -> dict[str, Any]:
        """The `stats` of `kestrelc run --json`, with floats for its decimals."""
        return {name: float(it) if isinstance(it, str) else it for name, it in json.loads(self._ran.stats()).items()}

    @cached_property
    def trades(self) -> "pd.DataFrame":
        """A row for each round trip."""
        return table(self._ran.trades())

    @cached_property
    def fills(self) -> "pd.DataFrame":
        return table(self._ran.fills())

    @cached_property
    def equity(self) -> "pd.DataFrame":
        """By date, each Session's closing `equity` and `pnl`, and what buying and holding had come to."""
        import pandas as pd

        frame = pd.DataFrame(self._ran.equity(), columns=["date", "equity", "pnl", "buy_and_hold"])
        return frame.assign(date=pd.to_datetime(frame["date"])).set_index("date")

    def to_dict(self) -> dict[str, Any]:
        """What `kestrelc run --json` prints, but that only the last Session lists its positions."""
        return dict(json.loads(self._ran.json()))

    def to_html(self) -> str:
        """The report, as one page that works offline."""
        if self._ran.page is None:
            again = self._draw()
            if again.instance_run_id != self.instance_run_id:
                raise _native.RefusedError("the document or a tape has changed since this run; run it again")
            self._ran = again
        return self._ran.page or ""

    def __repr__(self) -> str:
        return self._ran.summary()

    def _repr_html_(self) -> str:
        return framed(self.to_html())


class Grade:
    """A grid of runs. It prints as its table, and shows as its report in a notebook."""

    def __init__(self, report: dict[str, Any], text: str, page: str, runs: bytes) -> None:
        self._report, self._text, self._page, self._runs = report, text, page, runs

    @cached_property
    def runs(self) -> "pd.DataFrame":
        """A row for each variant on each tape."""
        return table(self._runs)

    def to_dict(self) -> dict[str, Any]:
        """What `kestrelc grade --json` prints."""
        return self._report

    def to_html(self) -> str:
        return self._page

    def __repr__(self) -> str:
        return self._text

    def _repr_html_(self) -> str:
        return framed(self._page)


def table(csv: bytes) -> "pd.DataFrame":
    import pandas as pd

    kinds = dict.fromkeys(TEXTS, "str") | dict.fromkeys(AMOUNTS, "float64")
    # NA is a symbol, and no missing value.
    frame = pd.read_csv(io.BytesIO(csv), dtype=kinds, keep_default_na=False, na_values=[""])
    times = [name for name in frame.columns if name in ("time", "opened", "closed")]
    return frame.assign(**{name: pd.to_datetime(frame[name], utc=True, format="ISO8601") for name in times})


def framed(page: str) -> str:
    """The page has styles and scripts of its own, which must not reach the notebook's."""
    style = "width: 100%; height: 900px; border: 0"
    return f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{html.escape(page)}"></iframe>'
