"""Which format a file is in, and which other files belong to it."""

from __future__ import annotations

import codecs
import re
from os import PathLike
from pathlib import Path

from skel.tables.storage import COMPRESSED_SUFFIXES, plain_name, read_head

_C45_SUFFIXES = (".data", ".test")
_BY_SUFFIX = {
    **dict.fromkeys((".parquet", ".parq", ".pq"), "parquet"),
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".ods"), "excel"),
    **dict.fromkeys((".libsvm", ".svm", ".svmlight"), "libsvm"),
    ".arff": "arff",
}
_BY_START = {b"PAR1\x15": "parquet", b"PK\x03\x04": "excel", b"\xd0\xcf\x11\xe0": "excel"}
_ARFF_START = re.compile(rb"(?:\s++|%[^\r\n]*+)*+@relation\s", re.IGNORECASE)
# Comments, and rows with no pairs, may come before the first pair.
_LIBSVM_START = re.compile(
    rb"(?:\s++|#[^\r\n]*+|[-+.\deE]++[ \t]*+[\r\n])*+[-+.\deE]++[ \t]++(qid|\d++):[-+.\deE]++(\s|$)"
)


def format_of(path: Path, given: str | None = None) -> str:
    """Go by the name or, since pipes and many LIBSVM files have no suffix, by the first bytes."""
    suffix = plain_name(path).suffix.lower()
    if known := given or _BY_SUFFIX.get(suffix):
        return known
    if suffix in _C45_SUFFIXES and names_file(path).exists():
        return "c45"
    head = read_head(path).removeprefix(codecs.BOM_UTF8)
    if binary := next((name for start, name in _BY_START.items() if head.startswith(start)), None):
        return binary
    if _ARFF_START.match(head):
        return "arff"
    return "libsvm" if suffix not in (".csv", ".tsv") and _LIBSVM_START.match(head) else "csv"


def sibling(path: Path, suffix: str) -> Path:
    """Name the file with the same stem and another suffix, compressed or not."""
    stem = plain_name(path)
    ends = [suffix, suffix.upper(), *(suffix + end for end in COMPRESSED_SUFFIXES)]
    found = (stem.with_suffix(end) for end in ends)
    return next((each for each in found if each.exists()), stem.with_suffix(suffix))


def names_file(path: Path) -> Path:
    return sibling(path, ".names")


def source_files(path: str | PathLike[str], format: str | None = None) -> list[Path]:
    """List the files that `read_table(path)` reads."""
    path = Path(path)
    declared = format == "c45" or plain_name(path).suffix.lower() in _C45_SUFFIXES
    return [path, names_file(path)] if declared and names_file(path).exists() else [path]
