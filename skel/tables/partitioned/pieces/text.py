"""Cut a large text file between rows, and read one cut as if it were a file."""

from __future__ import annotations

import itertools
import json
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, BinaryIO

from skel.tables.formats import source_files
from skel.tables.options import ReadOptions
from skel.tables.partitioned.pieces import Piece, renumbered
from skel.tables.readers.delimited.layout import find_layout
from skel.tables.schema import Schema
from skel.tables.storage import is_plain_file, is_stream, read_head

_WINDOW = 1 << 22  # longer than any row that the readers take
_ONLY_SEPARATORS = re.compile(rb"[\s,;|]*")
_QUOTES_TRIED = 64


@dataclass(frozen=True)
class TextPiece(Piece):
    """The bytes from `start`, which are read below the file's `head`: its header and titles."""

    start: int
    head: bytes

    def read(self, schema: Schema | None) -> Any:
        is_blank = self.n_bytes < _WINDOW and _ONLY_SEPARATORS.fullmatch(self._rows())
        return None if is_blank else super().read(schema)

    @contextmanager
    def as_file(self) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(prefix="skel-piece-") as folder:
            excerpt = Path(folder, self.path.name)
            with excerpt.open("wb") as file:
                file.writelines([self.head, self._rows()])
            for declarations in source_files(self.path, self.options.format)[1:]:
                shutil.copy(declarations, folder)
            yield excerpt

    def _rows(self) -> bytes:
        with self.path.open("rb") as file:
            file.seek(self.start)
            return file.read(self.n_bytes)

    def locate(self, message: str) -> str:
        message = re.sub(r"^.*?skel-piece-\w+.", lambda _: _folder_of(self.path), message, count=1)
        if self.start > len(self.head) and re.search(r"\b(line|row) \d", message):
            n_head, n_before = len(self.head.splitlines()), _count_lines(self.path, self.start)
            message = renumbered(message, "line", n_before - n_head, above=n_head)
            message = renumbered(message, "row", n_before - n_head)
        return super().locate(message)


def text_pieces(path: Path, options: ReadOptions, n_bytes: int) -> list[Piece]:
    """Cut a CSV file. Its first piece finds the header as usual, and the others are told."""
    size = path.stat().st_size
    with path.open("rb") as file:
        start = file.read(min(_WINDOW, max(n_bytes, 1 << 20)))
        if len(start) == size and not start.strip():
            return []
        lines = start if len(start) == size else start[: _after_last_line(start)]
        text = lines.decode(options.encoding or "utf-8", "replace").removeprefix("\ufeff")
        layout = find_layout(text.encode(), options)
        head = b"".join(lines.splitlines(keepends=True)[: layout.lines_before_data])
        cuts = [len(head), *_cuts(file, len(head), size, n_bytes, layout.separator.encode()), size]
    later = replace(options, separator=layout.separator, header_line=layout.header_line)
    *pieces, last = [
        TextPiece(path, later if index else options, stop - start, start, head)
        for index, (start, stop) in enumerate(itertools.pairwise(cuts))
    ]
    return [*(piece.with_options(keep_footer=True) for piece in pieces), last]


def line_pieces(path: Path, options: ReadOptions, n_bytes: int) -> list[Piece]:
    """Cut a file with no header and a row on each line, such as a C4.5 or a LIBSVM file."""
    size = 0 if is_stream(path) else path.stat().st_size
    if size <= n_bytes or not is_plain_text(path, options):
        return [Piece(path, options, size)]
    with path.open("rb") as file:
        cuts = [0, *_cuts(file, 0, size, n_bytes, None), size]
    return [TextPiece(path, options, b - a, a, b"") for a, b in itertools.pairwise(cuts)]


def is_plain_text(path: Path, options: ReadOptions) -> bool:
    """Tell whether the rows can be found from the bytes alone."""
    return is_plain_file(path) and wide_encoding(path, options) is None


def wide_encoding(path: Path, options: ReadOptions) -> str | None:
    """Name a file's encoding if it writes a comma or a line's end otherwise than ASCII does."""
    encoding = options.encoding or json.detect_encoding(read_head(path))  # by its byte-order mark
    return None if b"\n,".decode(encoding, "replace") == "\n," else encoding


def _cuts(
    file: BinaryIO, start: int, size: int, n_bytes: int, separator: bytes | None
) -> Iterator[int]:
    """Yield places where rows begin, about `n_bytes` apart. Only the text near each is read."""
    goal = start + n_bytes
    while goal + n_bytes // 4 < size:
        first = max(start, goal - _WINDOW)
        file.seek(first)
        text = file.read(goal - first)
        text = text[: _after_last_line(text)]
        if text and separator and _ends_in_quotes(text, separator, first == start):
            text = text[: _last_row_start(text, separator, file, start, first)]
        if text:
            start = first + len(text)
            yield start
        goal = max(start, goal if not text else 0) + n_bytes


def _after_last_line(text: bytes) -> int:
    return text.rfind(b"\n") + 1 or text.rfind(b"\r", 0, -1) + 1


def _ends_in_quotes(text: bytes, separator: bytes, from_row_start: bool) -> bool:
    """Tell whether `text` may end inside a quoted cell, from its last few quotation marks."""
    at = len(text)
    for tried in range(_QUOTES_TRIED):
        at = text.rfind(b'"', 0, at)
        if at < 0:
            return bool(tried) and not (from_row_start and _rows(separator).fullmatch(text))
        # A lone mark that follows a cell's text closes the cell, or is itself mere text.
        if text[at - 1 : at] not in separator + b'\r\n"' and text[at + 1] != ord('"'):
            return not _rows(separator).fullmatch(text, at + 1)
    return True


def _last_row_start(text: bytes, separator: bytes, file: BinaryIO, start: int, first: int) -> int:
    """Follow the quotes from the row at `start` into `text`, which is the file from `first`."""
    file.seek(start)
    rows = _rows(separator).match(file.read(first - start) + text)
    assert rows is not None
    return max(start + rows.end() - first, 0)


def _rows(separator: bytes) -> re.Pattern[bytes]:
    """Match whole rows. A mark opens a quoted cell only at the start of the cell."""
    in_cell = rb"[^" + re.escape(separator) + rb"\r\n]"
    quoted = rb"(?<!" + in_cell + rb')"[^"]*+(?:""[^"]*+)*+"'
    return re.compile(rb'(?:(?:[^"\r\n]++|' + quoted + rb"|(?<=" + in_cell + rb')")*+[\r\n]++)*+')


def _count_lines(path: Path, stop: int) -> int:
    with path.open("rb") as file:
        chunks = (file.read(min(_WINDOW, stop - at)) for at in range(0, stop, _WINDOW))
        counts = [(chunk.count(b"\n"), chunk.count(b"\r")) for chunk in chunks]
    return max(map(sum, zip(*counts, strict=True)))


def _folder_of(path: Path) -> str:
    return str(path).removesuffix(path.name)
