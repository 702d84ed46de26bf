"""The files of a review: one offline page, and the same facts as JSON."""

import json
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from counterfoil.corpus.texts import counted
from counterfoil.corpus.writing import replacing
from counterfoil.errors import CounterfoilError
from counterfoil.reviewing.checks.registry import FALSE_ALARMS
from counterfoil.reviewing.results import MADE_BY, Review
from counterfoil.reviewing.scores import METRICS, TOLERANCE
from counterfoil.reviewing.tables import league_table, tables
from counterfoil.version import __version__

PAGE, DATA = "index.html", "review.json"
_MARKS = {PAGE: f'<meta name="generator" content="{MADE_BY}">', DATA: f'"made_by": "{MADE_BY}"'}


def check_folder(folder: Path) -> None:
    """Refuse a folder in which writing a review would destroy anything but an earlier review."""
    for path in (folder, *folder.parents):
        if path.exists() and not path.is_dir():
            raise CounterfoilError(f"{path} is a file. Give --out a folder.")
    for name, mark in _MARKS.items():
        if (path := folder / name).exists():
            with path.open("rb") as file:
                if mark.encode() not in file.read(200):
                    raise CounterfoilError(
                        f"{path} is not from an earlier review. Move it, or choose another --out."
                    )


def write_report(review: Review, folder: Path) -> None:
    """Write the page and the JSON."""
    data = json.dumps(review.to_dict(), indent=2, ensure_ascii=False, allow_nan=False)
    contents = {PAGE: render(review), DATA: data}
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in contents.items():
        with replacing(folder / name) as file:
            file.write(f"{content}\n".encode(errors="replace"))


def render(review: Review) -> str:
    """The page. Every value is escaped, except the SVG of the plots."""
    environment = Environment(
        loader=PackageLoader("counterfoil.reviewing"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template("page.html").render(
        review=review,
        tables=tables(review),
        league=league_table(review),
        counted=counted,
        made_by=MADE_BY,
        version=__version__,
        metrics=METRICS,
        tolerance=TOLERANCE,
        false_alarms=FALSE_ALARMS,
    )
