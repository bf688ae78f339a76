"""One page layout and one plot style for every report. A page holds all that it shows, and escapes all text."""

import base64
import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import matplotlib
from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure

from marcopolo.files import write_text


@dataclass(frozen=True)
class Table:
    columns: Sequence[str]
    rows: Sequence[Sequence[object]]


@dataclass(frozen=True)
class Plot:
    figure: Figure
    caption: str


@dataclass(frozen=True)
class Download:
    """A link that saves text, such as CSV data, from inside the page."""

    file_name: str
    text: str


@dataclass(frozen=True)
class Section:
    """A string is a paragraph."""

    title: str
    blocks: Sequence[str | Table | Plot | Download] = field(default_factory=list)


def new_figure(width: float = 9.0, height: float = 3.2) -> Figure:
    return Figure(figsize=(width, height), layout="constrained")


def write_page(
    path: Path, title: str, summary: str, sections: Sequence[Section], headlines: Mapping[str, str] | None = None
) -> None:
    """`headlines` maps a label to a figure that is shown large at the top."""
    environment = Environment(loader=PackageLoader(__package__), autoescape=True, undefined=StrictUndefined)
    environment.filters.update(svg=_svg, base64=_base64, kind=lambda block: type(block).__name__)
    page = environment.get_template("page.html")
    write_text(path, page.render(title=title, summary=summary, sections=sections, headlines=headlines or {}))


def _svg(figure: Figure) -> str:
    drawing = io.StringIO()
    style: dict[Any, Any] = {"svg.hashsalt": "marcopolo", "svg.fonttype": "path"}
    with matplotlib.rc_context(style):
        figure.savefig(drawing, format="svg", dpi=150, metadata={"Date": None})
    return drawing.getvalue()


def _base64(text: str) -> str:
    return base64.b64encode(text.encode()).decode()
