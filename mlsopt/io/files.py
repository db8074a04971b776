"""Bytes from a path or standard input, and files that are written whole or not at all."""

import gc
import gzip
import io
import os
import shutil
import sys
import uuid
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import BinaryIO, TypeAlias

from mlsopt.errors import InputError, TooLargeError

PathLike: TypeAlias = str | os.PathLike[str]

MOST_BYTES = 2**30
GZIP, ZIP = b"\x1f\x8b", b"PK\x03\x04"


@dataclass(frozen=True)
class Source:
    """The uncompressed content of an input."""

    data: bytes
    encoding: str | None = None

    @property
    def is_workbook(self) -> bool:
        return self.data.startswith(ZIP)

    @property
    def text(self) -> str:
        return self._decoded[0]

    @property
    def notes(self) -> tuple[str, ...]:
        if self.is_workbook or self.encoding or self._decoded[1].startswith("utf"):
            return ()
        return (f"The file is not UTF-8 and was read as {self._decoded[1]}; see --encoding.",)

    @cached_property
    def sheets(self) -> dict[str, list[list[str]]]:
        """A workbook's cells as text, by sheet name."""
        import zipfile

        import openpyxl

        try:
            parts = zipfile.ZipFile(io.BytesIO(self.data)).infolist()
            check_size(sum(part.file_size for part in parts))
            book = openpyxl.load_workbook(io.BytesIO(self.data), read_only=True, data_only=True)
            for sheet in book.worksheets:
                sheet.reset_dimensions()  # some programs store a wrong size
            return {
                sheet.title: [["" if v is None else str(v) for v in row] for row in sheet.values]
                for sheet in book.worksheets
            }
        except InputError:
            raise
        except (zipfile.BadZipFile, KeyError, OSError, SyntaxError, ValueError) as error:
            raise InputError(f"this is not a readable .xlsx workbook ({error})") from error

    @cached_property
    def _decoded(self) -> tuple[str, str]:
        from bs4 import UnicodeDammit

        named = [self.encoding] if self.encoding else []
        read = UnicodeDammit(self.data, named, user_encodings=["utf-8", "windows-1252", "latin-1"])
        text, encoding = read.unicode_markup or "", read.original_encoding or ""
        if named and read.tried_encodings[1:]:
            raise InputError(f"the content is not valid {self.encoding}")
        if "\0" in text:
            raise InputError("this is not text, gzip or .xlsx (UTF-16 may need --encoding)")
        return (text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text), encoding


@contextmanager
def opened(path: PathLike, encoding: str | None = None) -> Iterator[Source]:
    """Read a file, or standard input for "-". Input errors in the block get the file's name."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"a path is needed, not {type(path).__name__}")
    is_stdin = os.fspath(path) == "-"
    try:
        yield Source(_content(path, is_stdin), encoding)
    except InputError as error:
        raise type(error)(f"{'standard input' if is_stdin else path}: {error}") from error


@contextmanager
def collector_paused() -> Iterator[None]:
    """Making a list for each line sets off collections that find nothing, and double the time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def _content(path: PathLike, is_stdin: bool) -> bytes:
    try:
        with nullcontext(sys.stdin.buffer) if is_stdin else open(path, "rb") as file:
            check_size(0 if is_stdin else os.path.getsize(path))
            data = file.read(MOST_BYTES + 1)
        if data.startswith(GZIP):
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MOST_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"cannot be read ({getattr(error, 'strerror', None) or error})") from error
    check_size(len(data))
    if not data or data.isspace():
        raise InputError("the file is empty")
    return data


def check_size(size: int, limit: int | None = None) -> None:
    limit = limit or MOST_BYTES
    if size > limit:
        raise TooLargeError(
            f"the content is past the limit of {limit // 2**20:,} MiB; "
            "count it first, and give the counts or their histogram"
        )


@contextmanager
def replacing(path: PathLike) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only if the block ends well; gzip for a .gz name."""
    is_device = os.path.exists(path) and not os.path.isfile(path)
    target = Path(path) if is_device else Path(path).resolve()
    draft = target if is_device else target.with_name(f".{uuid.uuid4().hex}.part")
    try:
        with open(draft, "wb") as file:
            if os.fspath(path).endswith(".gz"):
                with gzip.GzipFile("", "wb", 6, file, mtime=0) as packed:
                    yield packed  # type: ignore[misc]
            else:
                yield file
        if not is_device:
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"{path}: cannot be written ({error.strerror or error})") from error
    finally:
        if not is_device and os.path.exists(draft):
            draft.unlink()
