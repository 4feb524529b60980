"""Seeded random numbers for the programs that fill a lab."""

import re
from collections.abc import Sequence
from typing import TypeVar

Item = TypeVar("Item")
MODULUS = 2**31 - 1


class Draws:
    """The MINSTD generator. Unlike `random`, it gives a seed the same draws in every Python."""

    def __init__(self, state: int) -> None:
        self._state = state

    def uniform(self) -> float:
        """Above 0 and below 1."""
        self._state = self._state * 48271 % MODULUS
        return self._state / MODULUS

    def chance(self, probability: float) -> bool:
        return self.uniform() < probability

    def between(self, low: int, high: int) -> int:
        """Both ends are included."""
        return low + int(self.uniform() * (high - low + 1))

    def pick(self, items: Sequence[Item]) -> Item:
        return items[self.between(0, len(items) - 1)]

    def maybe(self, probability: float, item: Item) -> list[Item]:
        """A list of the item, or an empty one."""
        return [item] if self.chance(probability) else []

    def weighted(self, items: Sequence[tuple[int, Item]]) -> Item:
        """Each item comes after its weight."""
        return self.pick([item for weight, item in items for _ in range(weight)])

    def fill(self, pattern: str) -> str:
        """Makes each choice of a pattern such as `-N{1|2} -c{4|8}`."""
        return re.sub(r"\{(.*?)\}", lambda choice: self.pick(choice[1].split("|")), pattern)


def draws_of(seed: int, stream: int = 0) -> Draws:
    """A seed has several streams, so that the draws for one purpose do not move another's."""
    draw = Draws((seed * 7919 + stream * 15_485_863) % (MODULUS - 1) + 1)
    # The first draws of neighbouring seeds are alike.
    for _ in range(8):
        draw.uniform()
    return draw
