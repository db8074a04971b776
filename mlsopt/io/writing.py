"""Tables on disk, at full precision, in which users' text stays text."""

import io
import json
import math
import os
from collections.abc import Iterable, Mapping
from typing import Any, BinaryIO

import polars as pl

from mlsopt.errors import InputError, TooLargeError
from mlsopt.io.files import PathLike, replacing

KINDS = ("tsv", "csv", "json", "xlsx")
MOST_SHEET_ROWS, LONGEST_SHEET_CELL = 1_048_575, 32_767
# A label that a spreadsheet would run gets a leading apostrophe, and so does one that looks as if
# it already had, so that reading undoes it.
FORMULA = r"(?s)^'*\s*(=.|[-+@].*[\w(])"
NOT_IN_TEXT, NOT_IN_SHEET = r"[\r\x00\x1e]", r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_x[0-9a-fA-F]{4}_"
DIGITS = ("multiplicity",)  # numbers that may be held as text, since they can pass 2**63


def kind_of(path: PathLike, kind: str | None) -> str:
    ending = os.fspath(path).lower().removesuffix(".gz").rpartition(".")[2]
    if (kind := kind or (ending if ending in KINDS else "tsv")) not in KINDS:
        raise InputError(f"the kind of file must be one of {', '.join(KINDS)}, not {kind!r}")
    return kind


def write_table(columns: Mapping[str, Any], path: PathLike, kind: str | None = None) -> None:
    """As JSON, it is a list with an object for each row."""
    frame = pl.DataFrame(columns, strict=False)
    if (kind := kind_of(path, kind)) == "json":
        return write_json([valid(row) for row in frame.to_dicts()], path)
    return write_frames([frame], path, kind)


def write_frames(frames: Iterable[pl.DataFrame], path: PathLike, kind: str) -> None:
    """The frames are the parts of one table."""
    with replacing(path) as file:
        if kind == "xlsx":
            file.write(_sheet(pl.concat(frames, how="vertical_relaxed")))
        else:
            for at, frame in enumerate(frames):
                _write_delimited(frame, file, "\t" if kind == "tsv" else ",", has_header=not at)


def write_json(content: Any, path: PathLike) -> None:
    text = json.dumps(content, ensure_ascii=False, allow_nan=False, default=str)
    with replacing(path) as file:
        file.write(f"{text}\n".encode(errors="backslashreplace"))


def valid(record: dict[str, Any]) -> dict[str, Any]:
    """JSON has no NaN or infinity, so those become null."""
    return {
        k: None if isinstance(v, float) and not math.isfinite(v) else v for k, v in record.items()
    }


def _text_columns(frame: pl.DataFrame, forbidden: str, longest: float) -> list[str]:
    names = [
        name for name, kind in frame.schema.items() if kind == pl.String and name not in DIGITS
    ]
    for text in map(frame.get_column, names):
        if (
            bad := text.filter(text.str.contains(forbidden) | (text.str.len_chars() > longest))
        ).len():
            raise InputError(f"this kind of file cannot hold the label {bad[0][:40]!r}; write JSON")
    return names


def _write_delimited(frame: pl.DataFrame, file: BinaryIO, delimiter: str, has_header: bool) -> None:
    escaped = (
        pl.when(pl.col(name).str.contains(FORMULA))
        .then("'" + pl.col(name))
        .otherwise(name)
        .alias(name)
        for name in _text_columns(frame, NOT_IN_TEXT, math.inf)
    )
    text = io.BytesIO()  # polars would hide the cause of a failed write
    frame.with_columns(*escaped).write_csv(text, separator=delimiter, include_header=has_header)
    file.write(text.getbuffer())


def _sheet(frame: pl.DataFrame) -> bytes:
    from openpyxl import Workbook
    from openpyxl.cell.cell import WriteOnlyCell

    if len(frame) > MOST_SHEET_ROWS:
        raise TooLargeError(f"a sheet holds {MOST_SHEET_ROWS:,} rows; write TSV, CSV or JSON")
    texts = _text_columns(frame, NOT_IN_SHEET, LONGEST_SHEET_CELL)
    book, content = Workbook(write_only=True), io.BytesIO()
    sheet = book.create_sheet("estimate")

    def cell(name: str, value: Any) -> Any:
        # Typed by hand: openpyxl would make "=1" a formula, and cut a float to 16 digits.
        typed = WriteOnlyCell(sheet, str(value))
        typed.data_type = "s" if name in texts or not math.isfinite(float(value)) else "n"
        return typed

    sheet.append(frame.columns)
    for row in frame.iter_rows(named=True):
        sheet.append([None if value is None else cell(name, value) for name, value in row.items()])
    book.save(content)
    return content.getvalue()
