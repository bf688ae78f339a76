"""Draws a maze and routes through it."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from marcopolo.worlds.maze import MOVES, Maze


def draw_maze(axes: Axes, maze: Maze) -> None:
    rows, columns, actions = np.nonzero(maze.walls)
    outward = np.array(MOVES)[actions][:, ::-1] / 2
    middles = np.column_stack([columns, rows]) + outward
    along = outward[:, ::-1]
    weight = min(2.0, 14 / maze.width)
    segments = np.stack([middles - along, middles + along], axis=1)
    axes.add_collection(LineCollection(list(segments), color="#1d232a", linewidth=weight, capstyle="projecting"))
    for letter, cells in ("S", [maze.start]), ("G", maze.goals), ("H", maze.holes):
        for row, column in cells:
            axes.text(column, row, letter, ha="center", va="center", weight="bold", size=min(12, 100 / maze.width))
    axes.set(xlim=(-0.6, maze.width - 0.4), ylim=(maze.height - 0.4, -0.6), aspect="equal")
    axes.axis("off")


def draw_route(axes: Axes, maze: Maze, states: Sequence[int], *, shift: float, colour: object, label: str) -> None:
    """`shift`, in cells, keeps routes that share a corridor apart."""
    rows, columns = np.divmod(states, maze.width)
    axes.plot(columns + shift, rows + shift, color=colour, linewidth=min(3.5, 25 / maze.width), label=label, zorder=1)
