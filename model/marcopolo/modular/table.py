"""A table that remembers which keys are set, so that emptying or copying it costs only what it holds.

Row 0 has the values, zero for none. Row 1 lists the keys in use, and ends with their count.
"""

import numpy as np

from marcopolo.compiled import Array, kernel

VALUES, KEYS = 0, 1


def new_table(depth: int) -> Array:
    return np.zeros((2, depth + 1), np.int32)


def values_of(table: Array) -> Array:
    return table[VALUES, :-1]


@kernel
def size(table: Array) -> int:
    return table[KEYS, -1]


@kernel
def put(table: Array, key: int, value: int) -> None:
    if table[VALUES, key] == 0:
        table[KEYS, size(table)] = key
        table[KEYS, -1] += 1
    table[VALUES, key] = value


@kernel
def empty(table: Array) -> None:
    for at in range(size(table)):
        table[VALUES, table[KEYS, at]] = 0
    table[KEYS, -1] = 0


@kernel
def walk_clocks(entries: int) -> int:
    """In the circuit, a walk over a table is a pipeline of three stages."""
    return entries + 2 if entries else 1
