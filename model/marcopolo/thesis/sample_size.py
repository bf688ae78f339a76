"""m(B): how often a rule must be used to identify its branch probabilities. Appendices F and G, exactly."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import count
from math import ceil, isclose, log1p

import numpy as np
from scipy import fft, special

from marcopolo.compiled import Array
from marcopolo.errors import InputError, require_number

MIN_ERROR = 0.001
MAX_CONFIDENCE = 0.999999
_BLOCK = 128
_ROUNDING = 1e-9


def required_samples(structure: Sequence[float], error: float, confidence: float) -> int:
    """The first n at which all estimates are off by less than `error`, with chance `confidence` or more.

    For a single branch it is the n that would show a second one of probability `error`.
    """
    chances = _checked(structure, error)
    require_number("confidence", confidence, _ROUNDING, MAX_CONFIDENCE)
    if len(chances) == 1:
        return max(1, ceil(log1p(-confidence) / log1p(-error) - _ROUNDING))
    # Coverage does not rise steadily with n, so there is no bisecting it. It never exceeds that of one
    # branch alone, which is cheap and rules out most blocks.
    for block in count():
        if _one_branch_bound(chances, error, block) >= confidence - _ROUNDING:
            for at in np.flatnonzero(_block_coverage(chances, error, block) >= confidence - _ROUNDING):
                return int(_sizes(block)[at])
    raise AssertionError("unreachable")


def coverage(structure: Sequence[float], error: float, samples: int) -> float:
    """The chance that, after so many uses, every estimate is off by less than `error`."""
    block, at = divmod(samples - 1, _BLOCK)
    return float(_block_coverage(_checked(structure, error), error, block)[at])


def _checked(structure: Sequence[float], error: float) -> tuple[float, ...]:
    require_number("error", error, MIN_ERROR, 0.5)
    if not (all(chance > 0 for chance in structure) and isclose(sum(structure), 1, abs_tol=1e-6)):
        raise InputError(f"a rule structure is positive probabilities that sum to 1, not {structure}")
    return tuple(sorted(chance / sum(structure) for chance in structure))


def _sizes(block: int) -> Array:
    return np.arange(block * _BLOCK + 1, (block + 1) * _BLOCK + 1)


def _window(chance: float, error: float, sizes: Array) -> tuple[Array, Array]:
    """For each n, the lowest and highest count whose estimate is strictly within the error."""
    low = np.floor(sizes * (chance - error) + _ROUNDING) + 1
    high = np.ceil(sizes * (chance + error) - _ROUNDING) - 1
    return np.maximum(low, 0).astype(int), np.minimum(high, sizes).astype(int)


@lru_cache(maxsize=1 << 14)
def _one_branch_bound(chances: tuple[float, ...], error: float, block: int) -> float:
    sizes, chance = _sizes(block), min(chances, key=lambda each: abs(each - 0.5))
    low, high = _window(chance, error, sizes)
    under = np.where(low > 0, special.bdtr(np.maximum(low - 1, 0), sizes, chance), 0)
    return float((special.bdtr(high, sizes, chance) - under).max())


@lru_cache(maxsize=1 << 12)
def _block_coverage(chances: tuple[float, ...], error: float, block: int) -> Array:
    """Multinomial counts are independent Poisson counts, given that they add up to n.

    So convolve each branch's Poisson terms, cut to its window, and take the term for a total of n.
    """
    sizes = _sizes(block)
    offsets = np.arange(ceil(2 * error * sizes[-1]) + 1)
    length = fft.next_fast_len(len(chances) * len(offsets), real=True)
    log_factorials = special.gammaln(np.arange(sizes[-1] + len(offsets)) + 1)
    spectrum, spare = 1.0, sizes
    for chance in chances:
        low, high = _window(chance, error, sizes)
        counts, mean = low[:, None] + offsets, chance * sizes[:, None]
        terms = np.exp(counts * np.log(mean) - mean - log_factorials[counts]) * (counts <= high[:, None])
        spectrum, spare = spectrum * fft.rfft(terms, length), spare - low
    within = fft.irfft(spectrum, length)[np.arange(_BLOCK), spare.clip(0, length - 1)]
    total = np.exp(sizes * np.log(sizes) - sizes - log_factorials[sizes])
    return np.where((spare >= 0) & (spare < length), within / total, 0)
