"""Seeded random numbers for the programs that fill a lab."""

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
