"""From a frame to Arrow columns of the few types that the engine borrows."""

from importlib import import_module
from typing import Any

import pandas as pd

from . import _native

# It has no type annotations.
pa = import_module("pyarrow")


def lend(frame: Any) -> _native.Frame:
    if isinstance(frame, pd.Series):
        frame = frame.to_frame(frame.name or "close")
    if isinstance(frame, pd.DataFrame):
        named = of_pandas(frame)
    else:
        table = pa.table(frame.collect() if hasattr(frame, "collect") else frame)
        named = list(zip(table.column_names, table.columns, strict=True))
    plain_columns = [(name, values) for name, column in named if (values := plain(column)) is not None]
    return _native.Frame(pa.record_batch([it for _, it in plain_columns], names=[name for name, _ in plain_columns]))


def of_pandas(frame: pd.DataFrame) -> list[tuple[str, Any]]:
    """The index comes too, under the name that it would have in a Parquet file."""
    levels = [] if isinstance(frame.index, pd.RangeIndex) else range(frame.index.nlevels)
    index = [(frame.index.names[n] or f"__index_level_{n}__", frame.index.get_level_values(n)) for n in levels]
    return [(str(name), of_values(values)) for name, values in [*frame.items(), *index]]


def of_values(values: Any) -> Any:
    if values.dtype.kind == "M" and isinstance(values.array, pd.arrays.DatetimeArray):
        # Arrow would look for NaT, which the engine reads as missing anyway.
        zone = None if values.array.tz is None else "UTC"
        return pa.array(values.array.view("int64")).view(pa.timestamp(values.array.unit, zone))
    try:
        # Looking for NaN takes as long as the run, and the engine reads it as missing anyway.
        return pa.array(values.to_numpy() if str(values.dtype).startswith("float") else values)
    except (pa.ArrowInvalid, pa.ArrowTypeError):
        return pa.array(values.map(str, na_action="ignore"))


def plain(column: Any) -> Any:
    """None for a column that no field can hold, such as one of lists."""
    if isinstance(column, pa.ChunkedArray):
        column = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    kind, types = column.type, pa.types
    if types.is_dictionary(kind):
        return plain(
            column.cast(pa.large_string()) if types.is_string_view(kind.value_type) else column.dictionary_decode()
        )
    if types.is_floating(kind):
        column = column if kind.bit_width > 16 else column.cast(pa.float32())
        return column.fill_null(float("nan")) if column.null_count else column
    if types.is_boolean(kind):
        return plain(column.cast(pa.int64()))
    if not column.null_count and (types.is_timestamp(kind) or types.is_date32(kind)):
        return column
    if not column.null_count and types.is_integer(kind) and kind != pa.uint64():
        return column if kind == pa.int64() else column.cast(pa.int64())
    if types.is_nested(kind) or types.is_binary(kind) or types.is_duration(kind):
        return None
    return column.cast(pa.large_string()).fill_null("").dictionary_encode()
