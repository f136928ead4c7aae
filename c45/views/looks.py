"""What pictures and pages share: the colours of classes, and how names and weights are shown."""

from __future__ import annotations

import colorsys
import functools
import re
from collections.abc import Sequence

from skel.mining.terminal import printable

INK, FAINT, RULE, PAPER = "#1f2933", "#5f6b7a", "#c9d1da", "#ffffff"
# Okabe and Ito's colours, which stay apart for colour-blind readers.
_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442")
_GOLDEN_TURN = 0.381966
_LONGEST = 48
_NOT_XML = re.compile("[\ufffe\uffff]")

# A large tree has the same few names, colours and figures over and over.
remembered = functools.lru_cache(maxsize=4096, typed=True)


def class_shares(counts: Sequence[float]) -> list[tuple[int, float]]:
    total = sum(counts)
    return [(k, count / total) for k, count in enumerate(counts) if count]


def weight_text(weight: float) -> str:
    """Write a number of cases, with its fraction while that matters.

    >>> weight_text(4.0), weight_text(2.26), weight_text(1234.5678), weight_text(0.01)
    ('4', '2.3', '1,235', '<0.1')
    """
    if 0 < weight < 0.05:
        return "<0.1"
    return f"{weight:,.0f}" if weight >= 100 else f"{weight:.1f}".removesuffix(".0")


def cases_text(weight: float) -> str:
    return "1 case" if (text := weight_text(weight)) == "1" else f"{text} cases"


@remembered
def shown(value: object) -> str:
    """Make text that XML can hold, and that is drawn on one line."""
    return _NOT_XML.sub("\ufffd", printable(value))


def shortened(text: str) -> str:
    return text if len(text) <= _LONGEST else text[: _LONGEST - 1] + "…"


@remembered
def colour(label: int) -> str:
    if label < len(_COLOURS):
        return _COLOURS[label]
    channels = colorsys.hls_to_rgb(label * _GOLDEN_TURN % 1, 0.35 + label % 3 * 0.14, 0.55)
    return "#" + "".join(f"{round(255 * channel):02x}" for channel in channels)


@remembered
def tint(label: int) -> str:
    """The class's colour, pale enough to write on."""
    return "#" + "".join(
        f"{round(255 - 0.14 * (255 - c)):02x}" for c in bytes.fromhex(colour(label)[1:])
    )
