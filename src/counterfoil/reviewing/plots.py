"""Plots as plain data, and their drawing as SVG that takes its colours from the page."""

import io
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

_COLOURS = ("#2f7ed8", "#e07b1a", "#1fa187", "#c2529f", "#8a6fe0", "#a8952a", "#d9534f", "#3aa9c9")
_NEUTRAL = "#8b9099"
_MARKERS = {"■": "s", "◆": "D", "▲": "^", "▼": "v", "★": "*", "●": "o"}
_INK = "#010203"  # Stands for the page's text colour, light or dark.
_STYLE: dict[Any, Any] = {
    "text.parse_math": False,
    "svg.fonttype": "none",
    "font.size": 10.5,
    "axes.ymargin": 0.07,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "grid.alpha": 0.12,
    **dict.fromkeys(["text.color", "axes.labelcolor", "axes.edgecolor", "grid.color"], _INK),
    **dict.fromkeys(["xtick.color", "ytick.color"], _INK),
}


@dataclass(frozen=True)
class Series:
    """A line through points, or one point."""

    name: str
    x: Sequence[float]
    y: Sequence[float]
    place: int | None = None  # Chooses the colour and marker. None is for real text and cheats.
    labels: Sequence[str] = ()  # Written beside the points.

    @property
    def colour(self) -> str:
        """The same for one subject in every plot."""
        return _NEUTRAL if self.place is None else _COLOURS[self.place % len(_COLOURS)]

    @property
    def symbol(self) -> str:
        """The marker as a character, so that no series is known by its colour alone."""
        return "●" if self.place is None else list(_MARKERS)[self.place % len(_MARKERS)]

    def style(self) -> dict[str, Any]:
        """Real text is a broad pale band or disc, which stays visible under whatever meets it."""
        style = {"color": self.colour, "marker": _MARKERS[self.symbol], "markeredgewidth": 0}
        long = len(self.x) > 12
        if self.place is None and not self.labels:
            return style | {"linewidth": 6, "markersize": 0 if long else 18, "alpha": 0.5}
        return style | {"markersize": 5 if long else 7, "markevery": 6 if long else 1}


@dataclass(frozen=True)
class Plot:
    """Series on one pair of axes. The page writes the title, legend and caption as text."""

    title: str
    caption: str
    x_label: str
    y_label: str
    series: Sequence[Series]

    def svg(self) -> str:
        """An `<svg>` element, the same for the same data."""
        from matplotlib import rc_context
        from matplotlib.figure import Figure

        with rc_context({**_STYLE, "svg.hashsalt": self.title}):
            figure = Figure(figsize=(4.6, 3.3))
            axes = figure.add_axes(
                (0.145, 0.14, 0.83, 0.83), xlabel=self.x_label, ylabel=self.y_label
            )
            for series in self.series:
                axes.plot(series.x, series.y, **series.style())
            middle = sum(axes.get_xlim()) / 2
            for series in self.series:
                for label, x, y in zip(series.labels, series.x, series.y, strict=False):
                    side, shift = ("left", 7) if x < middle else ("right", -7)
                    axes.annotate(
                        label, (x, y), (shift, 0), textcoords="offset points", ha=side, va="center"
                    )
            axes.locator_params(nbins=5)
            for axis in (axes.xaxis, axes.yaxis):
                axis.set_major_formatter(lambda x, _: f"{x / 1000:g}k" if x >= 1000 else f"{x:g}")
            output = io.StringIO()
            figure.savefig(output, format="svg", transparent=True)
        svg = output.getvalue()
        # Left in, matplotlib's style sheet would apply to the whole page.
        svg = re.sub(r"<(metadata|style)\b.*?</\1>", "", svg[svg.index("<svg") :], flags=re.DOTALL)
        return svg.replace(_INK, "currentColor")
