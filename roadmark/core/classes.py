"""CeyMo's classes, and how labels as people type them become a class list."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import NamedTuple

Colour = tuple[int, int, int]


class CeymoClass(NamedTuple):
    name: str
    colour: Colour
    mirror_image: str | None  # text has none


CEYMO = {
    "SA": CeymoClass("straight arrow", (255, 0, 255), "SA"),
    "LA": CeymoClass("left arrow", (255, 102, 178), "RA"),
    "RA": CeymoClass("right arrow", (255, 0, 127), "LA"),
    "SLA": CeymoClass("straight-left arrow", (255, 128, 0), "SRA"),
    "SRA": CeymoClass("straight-right arrow", (255, 0, 0), "SLA"),
    "DM": CeymoClass("diamond", (178, 102, 255), "DM"),
    "PC": CeymoClass("pedestrian crossing", (255, 255, 0), "PC"),
    "JB": CeymoClass("junction box", (255, 255, 51), "JB"),
    "SL": CeymoClass("slow", (0, 255, 0), None),
    "BL": CeymoClass("bus lane", (0, 255, 255), None),
    "CL": CeymoClass("cycle lane", (0, 128, 255), None),
}
CEYMO_CLASSES = tuple(CEYMO)
CEYMO_SCENARIOS = ("normal", "crowded", "dazzle light", "night", "rain", "shadow")


def tidy(label: str) -> str:
    """The label without stray spaces, and with accents in one form."""
    return " ".join(unicodedata.normalize("NFC", label).split())


def _squeezed(label: str) -> str:
    return re.sub(r"[\s_-]", "", label.casefold())


_CODES = {_squeezed(text): code for code, entry in CEYMO.items() for text in (code, entry.name)}


@cache
def class_key(label: str) -> str:
    """Equal for all spellings of a class. For CeyMo's classes it is the code."""
    return _CODES.get(_squeezed(label)) or tidy(label).casefold()


class ClassNames:
    """Turns labels into the names of a class list."""

    def __init__(self, classes: Sequence[str]) -> None:
        self.classes = tuple(classes)
        self._by_key = {class_key(name): name for name in classes}

    def __contains__(self, label: str) -> bool:
        return class_key(label) in self._by_key

    def __getitem__(self, label: str) -> str:
        if label not in self:
            raise ValueError(f"unknown label {label!r}; the known ones are {', '.join(self.classes)}")
        return self._by_key[class_key(label)]


def infer_classes(labels: Iterable[str]) -> tuple[str, ...]:
    """The class list of data that declares none, from every use of a label in it.

    Data that is mostly CeyMo's gets CeyMo's list, so that a typo is caught and starts no new class.
    """
    uses = Counter(tidy(label) for label in labels)
    classes = distinct_classes(sorted(uses, key=lambda label: (-uses[label], label)))
    ceymo_count = sum(class_key(name) in CEYMO for name in classes)
    # Anyone may name a class "diamond", but "DM" comes from CeyMo.
    coded_uses = sum(count for label, count in uses.items() if label.upper() in CEYMO)
    if 2 * ceymo_count > len(classes) or 2 * coded_uses >= uses.total():
        return CEYMO_CLASSES
    return classes


def distinct_classes(labels: Iterable[str]) -> tuple[str, ...]:
    """Each class under its first spelling, in alphabetical order."""
    spellings: dict[str, str] = {}
    for label in labels:
        spellings.setdefault(class_key(label), tidy(label))
    return tuple(sorted(spellings.values(), key=str.casefold))


def declared_classes(names: Iterable[str]) -> tuple[str, ...]:
    """A declared list in its own order, as codes when every name spells a CeyMo class."""
    tidied = [tidy(name) for name in names]
    keys = [class_key(name) for name in tidied]
    if repeated := [name for name, key in zip(tidied, keys, strict=True) if keys.count(key) > 1]:
        raise ValueError(f"the names {' and '.join(map(repr, repeated))} are the same class")
    return tuple(keys if all(key in CEYMO for key in keys) else tidied)


def renamed(label: str, renames: Mapping[str, str]) -> str:
    """Applies `OLD=NEW` rules. The result is empty for a label that is to be dropped."""
    return next((tidy(new) for old, new in renames.items() if class_key(old) == class_key(label)), label)


def class_colours(classes: Sequence[str]) -> dict[str, Colour]:
    """CeyMo's mask colours for its own classes; distinct, bright ones for any other list."""
    if all(name in CEYMO for name in classes):
        return {name: CEYMO[name].colour for name in classes}
    # Three different primes as moduli keep the colours distinct for millions of classes.
    return {
        name: (255 - index * 149 % 211, 57 + index * 83 % 199, 59 + index * 131 % 197)
        for index, name in enumerate(classes)
    }
