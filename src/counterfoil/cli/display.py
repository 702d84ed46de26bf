"""Training's progress on standard error: a live panel in a terminal, and plain lines elsewhere."""

import math
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console, Group
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text
from typer import Exit

from counterfoil.cli.screen import harmless, say
from counterfoil.runs.session import Interrupted, Progress

_SECONDS_BETWEEN_LINES = 15


@contextmanager
def display(remedy: str = "") -> Iterator[Callable[[Progress], None]]:
    """A function to call with each report of progress. An interruption ends the command."""
    try:
        if sys.stderr.isatty():
            with Live(console=Console(stderr=True), auto_refresh=False, transient=True) as live:
                yield lambda progress: live.update(_panel(progress), refresh=True)
        else:
            yield _Lines()
    except Interrupted as stop:
        say(f"counterfoil: {stop}. {remedy}" if stop.folder.exists() else "counterfoil: stopped")
        raise Exit(128 + stop.signal_number) from None


class _Lines:
    def __init__(self) -> None:
        self.name, self.seconds = "", -math.inf

    def __call__(self, progress: Progress) -> None:
        due = progress.seconds - self.seconds >= _SECONDS_BETWEEN_LINES
        if due or _name(progress) != self.name:
            self.name, self.seconds = _name(progress), progress.seconds
            say(f"{_name(progress)}  {_clock(progress)}  {_figures(progress)}".rstrip())
            for text in progress.samples[:1]:
                say(f"    {_one_line(text)[:200]}")


def _panel(progress: Progress) -> Group:
    head = Table.grid(padding=(0, 2))
    bar = ProgressBar(total=1, completed=progress.fraction, width=24)
    head.add_row(Text(_name(progress), "bold"), bar, _clock(progress))
    samples = (
        Text(f"  {_one_line(text)}", "dim", no_wrap=True, overflow="ellipsis")
        for text in progress.samples
    )
    return Group(head, Text(_figures(progress)), *samples)


def _name(progress: Progress) -> str:
    return f"{progress.name}: {progress.phase}"


def _clock(progress: Progress) -> str:
    left = "" if progress.seconds_left is None else f", up to {_time(progress.seconds_left)} left"
    return f"{progress.fraction:.0%}  {_time(progress.seconds)}{left}"


def _time(seconds: float) -> str:
    return "{}:{:02}".format(*divmod(round(seconds), 60))


def _figures(progress: Progress) -> str:
    return ", ".join(
        f"{name.replace('held_out', 'held-out').replace('_', ' ')} {value:.3f}"
        for name, value in progress.figures.items()
    )


def _one_line(text: str) -> str:
    return harmless(" ".join(text.split()))
