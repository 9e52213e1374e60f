"""Writes src/market/exchanges.txt from the package exchange_calendars (Apache-2.0).

usage: python tests/calendars/tables.py > src/market/exchanges.txt
"""

from collections import Counter
from collections.abc import Iterator
from datetime import date, timedelta
from importlib import import_module

# It has no type annotations.
calendars = import_module("exchange_calendars")

LAST_YEAR = 2035
# The NYSE's later years are rules, and before 1953 it traded on Saturdays, which the package leaves out.
YEARS = {"XNYS": (1953, 1999), "XTKS": (1997, LAST_YEAR), "XBOM": (1997, 2026)}
EXCHANGES = ["XNYS", "XLON", "XETR", "XPAR", "XAMS", "XMAD", "XSWX", "XTSE", "XTKS", "XHKG", "XASX", "XBOM", "BVMF"]


def schedule(exchange: str, first: int, last: int) -> dict[date, str]:
    """Each trading day's hours on the exchange's clock, as `0900-1530` or with a lunch as `0900-1130-1230-1530`."""
    calendar = calendars.get_calendar(exchange, start=f"{first}-01-01", end=f"{last}-12-31")
    columns = [calendar.schedule[name] for name in ("open", "break_start", "break_end", "close")]
    clocks = [column.dt.tz_convert(calendar.tz).dt.strftime("%H%M").fillna("") for column in columns]
    return {day.date(): "-".join(filter(None, times)) for day, *times in zip(calendar.sessions, *clocks, strict=True)}


def table(exchange: str) -> Iterator[str]:
    first, last = YEARS.get(exchange, (1990, LAST_YEAR))
    hours = schedule(exchange, first, last)
    for year in range(first, last + 1):
        days = [day for day in (date(year, 1, 1) + timedelta(count) for count in range(366)) if day.year == year]
        usual = Counter(hours[day] for day in days if day in hours).most_common(1)[0][0]
        odd = [day for day in days if hours.get(day) != (usual if day.weekday() < 5 else None)]
        words = [f"{day:%m%d}={hours[day]}" if day in hours else f"{day:%m%d}" for day in odd]
        yield " ".join([exchange, str(year), usual, *words])


def text() -> str:
    head = [
        "# Written by tests/calendars/tables.py from exchange_calendars (Apache-2.0).",
        "# An exchange, a year, its weekdays' hours, and then each day that is closed (MMDD) or has other hours.",
    ]
    return "".join(f"{line}\n" for line in [*head, *(line for exchange in EXCHANGES for line in table(exchange))])


if __name__ == "__main__":
    print(text(), end="")
