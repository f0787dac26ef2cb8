"""Opening a file, and reading its text."""

import csv
import gzip
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np

from rueless.core.errors import InputError
from rueless.core.notes import Note
from rueless.core.wording import quoted
from rueless.formats.tables.table import MAX_BYTES

MAX_LINE = 50_000_000
# gzip shrinks nothing by more than this factor.
_BEST_PACKING = 1_032


def plain_suffix(path: Path) -> str:
    """The ending in lower case, without a final ``.gz``."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


@contextmanager
def opening(path: Path) -> Iterator[None]:
    """Refuse a file past the limit, and explain a failure to read it."""
    with readable(path):
        if path.suffix.lower() in (".bz2", ".xz", ".zst", ".7z"):
            raise InputError(f"{path}: of packed files, only .gz is read. Unpack it.")
        if path.stat().st_size > MAX_BYTES:
            folder = " 'rueless order plan' takes a folder of any size." if path.suffix.lower() == ".parquet" else ""
            raise InputError(f"{path}: the file is past the limit of {MAX_BYTES:,} bytes. Split it.{folder}")
        if is_gzipped(path) and could_hold(path, MAX_BYTES) and _unpacks_past_the_limit(path):
            raise InputError(
                f"{path}: unpacked, it is past the limit of {MAX_BYTES:,} bytes, unless it was cut short. "
                "Split it, or fetch it again."
            )
        yield


@contextmanager
def readable(path: Path) -> Iterator[None]:
    try:
        yield
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path}: this gzip file is damaged or cut short ({error}). Fetch it again.") from error
    except OSError as error:
        raise InputError(f"{path}: cannot read the file: {error.strerror}. Check the path.") from error


def text_lines(path: Path, encoding: str | None) -> Iterator[str]:
    count, encoding = 0, encoding or "utf-8"
    try:
        with (gzip.open if is_gzipped(path) else open)(path, "rt", encoding=encoding, newline="") as file:
            for count, line in enumerate(iter(partial(file.readline, MAX_LINE + 1), ""), start=1):
                if len(line) > MAX_LINE:
                    raise InputError(
                        f"{path}, line {count}: the line is past the limit of {MAX_LINE:,} characters. "
                        "Check that this is the right file, and that its line ends were kept."
                    )
                yield line if count > 1 else line.removeprefix("\ufeff")
    except LookupError:
        raise InputError(
            f"--encoding {quoted(encoding)} is no text encoding. Usual ones are utf-8, cp1252 and utf-16."
        ) from None
    except UnicodeError as error:
        count += error.object[: error.start].count(b"\n") if isinstance(error, UnicodeDecodeError) else 0
        raise InputError(
            Note(
                f"{path}, line {count + 1}: this is not {encoding} text.",
                flags="Name its encoding, such as --encoding cp1252 or --encoding utf-16, or save it as UTF-8.",
            )
        ) from None


def could_hold(path: Path, size: int) -> bool:
    return path.stat().st_size * (_BEST_PACKING if is_gzipped(path) else 1) > size


def count_marks(path: Path, marks: bytes, most: int) -> int:
    """How often these bytes occur, counted until it is past ``most``."""
    count = 0
    with (gzip.open if is_gzipped(path) else open)(path, "rb") as file:
        while count <= most and (chunk := np.frombuffer(file.read(2**18), np.uint8)).size:
            count += sum(int(np.count_nonzero(chunk == mark)) for mark in marks)
    return count


def is_gzipped(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def _unpacks_past_the_limit(path: Path) -> bool:
    # The last four bytes state the size, but only that of the last part, and modulo 4 GB.
    with path.open("rb") as packed:
        packed.seek(max(path.stat().st_size - 4, 0))
        if int.from_bytes(packed.read(), "little") > MAX_BYTES:
            return True
    with gzip.open(path) as file:
        file.seek(MAX_BYTES)
        return bool(file.read(1))


def names_in(text: str) -> list[str]:
    """The names in typed text, separated by commas. One that holds a comma goes in double quotes."""
    rows = csv.reader(text.splitlines(), skipinitialspace=True)
    return [name.strip() for row in rows for name in row if name.strip()]
