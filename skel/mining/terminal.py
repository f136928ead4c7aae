"""Reports and progress on a terminal, where users' text stays text."""

from __future__ import annotations

import re
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

Progress = Callable[[str, float], None]

# Control codes, line separators, lone surrogates and the marks that reorder text.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_PROGRESS_DELAY = 0.5  # seconds of work before a bar is worth drawing
_STYLES = {"bold": "1", "dim": "2", "cyan": "36"}


def printable(value: object) -> str:
    r"""Return a value as text that cannot move the cursor or restyle a terminal.

    >>> print(printable("a\x1b[2J\n"))
    a\x1b[2J\n
    """
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], str(value))


def percent(part: float, whole: float) -> str:
    """Write a share to one decimal, but never round something to nothing.

    >>> percent(1, 8), percent(1, 9000)
    ('12.5%', '<0.1%')
    """
    return "<0.1%" if 0 < part / whole < 0.0005 else f"{part / whole:.1%}"


class Page:
    """Writes a report to standard output: styled on a terminal, plain anywhere else.

    Lines are never wrapped or cut. Pass users' text through `printable`; `table` does so itself.
    """

    def __init__(self) -> None:
        from rich.console import Console

        console = Console()
        self.is_terminal = console.is_terminal
        self.width = console.width
        plain = console.color_system is None or console.no_color or console.legacy_windows
        self._styled = not plain

    def style(self, text: str, style: str) -> str:
        return f"\x1b[{_STYLES[style]}m{text}\x1b[0m" if self._styled and text else text

    def lines(self, lines: Iterable[str], indent: int = 2) -> None:
        sys.stdout.write("".join(f"{' ' * indent}{line}".rstrip() + "\n" for line in lines))

    def heading(self, title: str, remark: str = "") -> None:
        self.lines(["", f"{self.style(title, 'bold')}  {self.style(remark, 'dim')}", ""], indent=0)

    def remark(self, text: str) -> None:
        self.lines([self.style(text, "dim")])

    def table(
        self,
        header: Sequence[str],
        rows: Iterable[Sequence[object]],
        align: str,
        *,
        gap: int = 3,
        bold_row: int | None = None,
    ) -> None:
        """Write aligned columns. `align` has an `l` or an `r` for each."""
        from rich.cells import cell_len

        cells = [[printable(cell) for cell in row] for row in [header, *rows]]
        widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]

        def pad(cell: str, width: int, side: str) -> str:
            blanks = " " * (width - cell_len(cell))
            return cell + blanks if side == "l" else blanks + cell

        top, *body = [(" " * gap).join(map(pad, row, widths, align)).rstrip() for row in cells]
        if bold_row is not None:
            body[bold_row] = self.style(body[bold_row], "bold")
        self.lines([self.style(top, "dim"), *body])


@contextmanager
def progress_bar(shown: bool = True) -> Iterator[Progress]:
    """Yield `progress(stage, share done)`, which draws a bar if the work is long and watched."""
    if not (shown and sys.stderr.isatty()):
        yield lambda stage, share: None
        return
    from rich import progress
    from rich.console import Console
    from rich.text import Text

    class Delayed(progress.Progress):
        def get_renderable(self) -> progress.RenderableType:
            late = time.monotonic() - start > _PROGRESS_DELAY
            return super().get_renderable() if late else Text(end="")

    start = time.monotonic()
    console = Console(stderr=True)
    columns = (
        progress.SpinnerColumn(),
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
    )
    with Delayed(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("", total=1.0)
        yield lambda stage, share: bar.update(
            task, description=printable(stage).capitalize(), completed=min(share, 0.999)
        )
