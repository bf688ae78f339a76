"""Moving AI benchmark maps: a header, the word `map`, and a character for each cell. They mark no start or goal."""

import re
from collections.abc import Sequence

from marcopolo.errors import InputError
from marcopolo.worlds.maze_files.layout import Layout, Line, among, characters, refuse_any, require_cells, walls_between

# G is ground and S is swamp. Water can be crossed, but not entered from land.
LAND, WATER, SOLID = ".GS", "W", "@OT"
_SIZE = re.compile(r"\s*(height|width)\s+([0-9]{1,12})", re.IGNORECASE)


def recognises(lines: Sequence[Line]) -> bool:
    return any(_SIZE.fullmatch(line.text) for line in lines[: _header_length(lines)])


def parse(lines: Sequence[Line]) -> Layout:
    header = _header_length(lines)
    size = {found[1].lower(): int(found[2]) for line in lines[:header] if (found := _SIZE.fullmatch(line.text))}
    height, width = size.get("height"), size.get("width")
    if not height or not width:
        raise InputError("the header of a Moving AI map needs a height and a width, both above 0")
    require_cells(height, width)
    rows = [Line(number, text.lstrip()) for number, text in lines[header:]]
    for number, text in rows[:height]:
        if len(text) != width:
            raise InputError(f"the map is ragged: line {number} has {len(text)} characters, and the width is {width}")
    if len(rows) < height or any(not text.upper().strip(LAND + WATER + SOLID) for _, text in rows[height:]):
        raise InputError(f"the header gives a height of {height}, but {len(rows)} lines follow it")
    drawing = characters(rows[:height])
    refuse_any(~among(drawing, LAND + WATER + SOLID), drawing, rows, "a Moving AI map holds only . G S W @ O T")
    return Layout(walls_between(among(drawing, LAND) + 2 * among(drawing, WATER)))


def _header_length(lines: Sequence[Line]) -> int:
    """Lines up to and with the last `map`, which may also be a title; 0 if there is none."""
    return max((count for count, line in enumerate(lines, 1) if line.text.lstrip().lower() == "map"), default=0)
