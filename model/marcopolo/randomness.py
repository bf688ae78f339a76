"""The generator of worlds and of learners that have no circuit. It is the same compiled and uncompiled.

It is Blackman and Vigna's xoshiro128**, whose 32-bit words never overflow an int64.
Keep its state in a record field of type `GENERATOR`, and fill it from `seeded`.
"""

import numpy as np

from marcopolo.compiled import Array, kernel
from marcopolo.config import MAX_SEED
from marcopolo.errors import require_int

GENERATOR = (np.int64, (4,))
_WORD = 0xFFFFFFFF


def seeded(seed: int, purpose: str) -> Array:
    """A generator's state. One seed gives unrelated streams for different purposes."""
    entropy = [require_int("seed", seed, 0, MAX_SEED), *purpose.encode()]
    return np.random.SeedSequence(entropy).generate_state(4).astype(np.int64)


@kernel
def random_word(generator: Array) -> int:
    a, b, c, d = generator[0], generator[1], generator[2], generator[3]
    mixed = (b * 5) & _WORD
    generator[0] = a ^ d ^ b
    generator[1] = b ^ c ^ a
    generator[2] = c ^ a ^ ((b << 9) & _WORD)
    generator[3] = (((d ^ b) << 11) | ((d ^ b) >> 21)) & _WORD
    return ((((mixed << 7) | (mixed >> 25)) & _WORD) * 9) & _WORD


@kernel
def uniform(generator: Array) -> float:
    """A number in [0, 1)."""
    return random_word(generator) / 2.0**32


@kernel
def below(generator: Array, count: int) -> int:
    """A whole number in [0, count), for a count under 2**31."""
    return (random_word(generator) * count) >> 32
