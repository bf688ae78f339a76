"""A serial line as one level for each clock."""

import numpy as np

from marcopolo.compiled import Array

_CHARACTER_BITS = 10


def levels_of(data: bytes, divisor: int) -> Array:
    characters = np.frombuffer(data, np.uint8).astype(np.int64) << 1 | 1 << _CHARACTER_BITS - 1
    return np.repeat((characters[:, None] >> np.arange(_CHARACTER_BITS) & 1).ravel(), divisor)


class LineDecoder:
    """Reads bytes from levels that come in pieces."""

    def __init__(self, divisor: int) -> None:
        self._middles = divisor * np.arange(1, _CHARACTER_BITS) + divisor // 2
        self._unread = np.zeros(0, np.int64)

    def decode(self, levels: Array) -> bytes:
        levels = np.concatenate([self._unread, levels])
        lows = np.flatnonzero(levels == 0)
        starts, at = [], 0
        while at < len(lows) and lows[at] + self._middles[-1] < len(levels):
            starts.append(lows[at])
            at = int(lows.searchsorted(lows[at] + self._middles[-1] + 1))
        self._unread = levels[lows[at] :] if at < len(lows) else levels[:0]
        bits = levels[np.array(starts, np.int64)[:, None] + self._middles[:-1]]
        return np.packbits(bits.astype(np.uint8), axis=1, bitorder="little").tobytes()
