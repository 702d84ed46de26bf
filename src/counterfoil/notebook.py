"""Results as a notebook shows them. Users' text stays text."""

from collections.abc import Iterable
from html import escape

_LEFT = 'style="text-align: left"'


def table(rows: Iterable[tuple[str, str]]) -> str:
    """Of names and values."""
    cells = (f"<tr><th {_LEFT}>{escape(a)}</th><td {_LEFT}>{escape(b)}</td></tr>" for a, b in rows)
    # Without these classes, Jupyter would set what lies between two dollar signs as mathematics.
    return f'<table class="tex2jax_ignore mathjax_ignore">{"".join(cells)}</table>'


def frame(page: str) -> str:
    """A whole page, whose styles stay out of the notebook's."""
    size = "width: 100%; height: 50rem; border: 0"
    return f'<iframe sandbox style="{size}" srcdoc="{escape(page)}"></iframe>'
