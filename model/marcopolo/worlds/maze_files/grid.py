"""Character grids: `#` is solid, `.` is floor, and FrozenLake's S, F, H and G are start, floor, hole and goal."""

import re
from collections.abc import Sequence

from marcopolo.worlds.maze_files.layout import (
    Layout,
    Line,
    among,
    cells,
    characters,
    common_width,
    refuse_any,
    require_cells,
    walls_between,
)

LETTERS = "#.SFHG "
_WITHOUT_LETTERS = str.maketrans("", "", LETTERS + LETTERS.lower() + "\t,;")
_RULE_OR_FENCE = re.compile(r"\s*([-=]+|```.*)")
_SEPARATORS = re.compile(r"[ \t,;]+")


def recognises(lines: Sequence[Line]) -> bool:
    return any(not line.text.translate(_WITHOUT_LETTERS) for line in lines)


def parse(lines: Sequence[Line]) -> Layout:
    drawn = [index for index, line in enumerate(lines) if not _is_prose(line.text)]
    rows = [Line(number, text.lstrip()) for number, text in lines[drawn[0] : drawn[-1] + 1]]
    if all(_SEPARATORS.fullmatch(text[1::2]) for _, text in rows):
        rows = [Line(number, text[::2]) for number, text in rows]
    require_cells(len(rows), common_width(rows))
    drawing = characters(rows)
    refuse_any(~among(drawing, LETTERS), drawing, rows, "a grid holds only # . S F H G and spaces")
    starts, goals, holes = (cells(among(drawing, mark)) for mark in "SGH")
    return Layout(walls_between(drawing != "#"), starts, goals, holes)


def _is_prose(text: str) -> bool:
    """A title or a note. A row with a slip in it is not, so that it is refused and never dropped."""
    foreign = text.translate(_WITHOUT_LETTERS)
    return bool(_RULE_OR_FENCE.fullmatch(text)) or (
        len(set(foreign)) > 1 and 2 * len(foreign) > len("".join(text.split()))
    )
