"""The boards that have bitstreams, and how each is programmed."""

from typing import NamedTuple


class Board(NamedTuple):
    """`platform` is the class in amaranth-boards, and `programmer` the command that takes the bitstream's path."""

    platform: str
    suffix: str
    programmer: tuple[str, ...]


BOARDS = {
    "icebreaker": Board("amaranth_boards.icebreaker:ICEBreakerPlatform", ".bin", ("iceprog",)),
    **{
        f"ulx3s-{size}f": Board(
            f"amaranth_boards.ulx3s:ULX3S_{size}F_Platform", ".bit", ("openFPGALoader", "-b", "ulx3s")
        )
        for size in (12, 25, 45, 85)
    },
}
