"""Samples that need no randomness."""

from collections.abc import Sequence
from typing import TypeVar

Item = TypeVar("Item")


def even_sample(items: Sequence[Item], at_most: int | None) -> list[Item]:
    """Every nth item, with the smallest n that keeps within the limit."""
    return list(items[:: -(-len(items) // at_most) or 1] if at_most else items)
