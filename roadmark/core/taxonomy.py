"""A class is data: what each one is, and how labels as people type them become a list of classes."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, replace
from difflib import get_close_matches
from functools import cache, cached_property
from itertools import count
from typing import Any, Literal, get_args

from roadmark.core.markings import ANY_CLASS

Colour = tuple[int, int, int]
Kind = Literal["symbol", "area", "line"]

LANE_LINE, STOP_LINE = "lane_line", "stop_line"  # the labels that polylines may have

# Look-alikes: what the repainter draws as examples of no marking.
DASHED_LINE, MANHOLE, OTHER_WORD = "dashed_line", "manhole", "other_word"


@dataclass(frozen=True)
class MarkingClass:
    name: str
    colour: Colour
    kind: Kind = "symbol"  # an area covers the road and can hold symbols; a line runs along or across it
    aliases: tuple[str, ...] = ()  # the first says what the name stands for
    mirror_image: str | None = None  # None where it has none, as text, or where it is not known
    stencil: str | None = None  # the shape that the repainter may draw as this class
    lookalikes: tuple[str, ...] = ()  # what gets mistaken for it
    may_include: tuple[str, ...] = ()  # look-alikes that could be examples of it

    @property
    def is_known(self) -> bool:
        """False for a user's own class, which could be anything."""
        return bool(self.aliases)

    @property
    def description(self) -> str:
        return self.aliases[0] if self.aliases else self.name


@dataclass(frozen=True)
class Taxonomy:
    """Classes in the order of their ids. `label in taxonomy` and `taxonomy[label]` take any spelling."""

    classes: tuple[MarkingClass, ...]

    def __iter__(self) -> Iterator[MarkingClass]:
        return iter(self.classes)

    def __len__(self) -> int:
        return len(self.classes)

    def __contains__(self, label: str) -> bool:
        return spelling_key(label) in self._by_spelling

    def __getitem__(self, label: str) -> MarkingClass:
        if found := self._by_spelling.get(label) or self._by_spelling.get(spelling_key(label)):
            return found
        raise ValueError(f"unknown label {label!r}; the known ones are {', '.join(self.names)}")

    @cached_property
    def _by_spelling(self) -> dict[str, MarkingClass]:
        keyed = {spelling_key(text): each for each in self for text in (*each.aliases, each.name)}
        return keyed | {each.name: each for each in self}

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(each.name for each in self)

    @property
    def colours(self) -> dict[str, Colour]:
        return {each.name: each.colour for each in self}

    @property
    def mirror_images(self) -> dict[str, str]:
        """What each class becomes in a mirror. Classes that must not be mirrored are absent."""
        return {each.name: each.mirror_image for each in self if each.mirror_image}

    @property
    def lookalikes(self) -> set[str]:
        """What may be drawn as no marking: some class is mistaken for it, and none could include it."""
        wanted = {lookalike for each in self for lookalike in each.lookalikes}
        return wanted - {lookalike for each in self for lookalike in each.may_include}

    def name_of(self, label: str) -> str:
        """A marking's label as this list spells it."""
        return label if label == ANY_CLASS else self[label].name

    def names_of_kind(self, kind: Kind) -> tuple[str, ...]:
        return tuple(each.name for each in self if each.kind == kind)

    def index_of_same(self, other: MarkingClass) -> int | None:
        """Where a class of another list is in this one. It goes by meaning: another `SL` need not be slow."""
        meanings = [spelling_key(each.description) for each in self]
        return meanings.index(meaning) if (meaning := spelling_key(other.description)) in meanings else None

    def changed(self, label: str, **fields: Any) -> "Taxonomy":
        """With one class's fields replaced, as in `changed("zebra", kind="area")`."""
        old = self[label]
        return Taxonomy(tuple(replace(each, **fields) if each is old else each for each in self))

    def with_mirror_pairs(self, pairs: Iterable[tuple[str, str]]) -> "Taxonomy":
        taxonomy = self
        for left, right in pairs:
            taxonomy = taxonomy.changed(left, mirror_image=self[right].name)
            taxonomy = taxonomy.changed(right, mirror_image=self[left].name)
        return taxonomy

    def to_json(self) -> list[dict[str, Any]]:
        return [asdict(each) for each in self]

    @classmethod
    def from_json(cls, document: Any) -> "Taxonomy":
        """Reads what `to_json` gave, or the bare names that version 0.1.0 stored."""
        try:
            if all(isinstance(entry, str) for entry in document):
                return _as_first_released(list(document))
            taxonomy = cls(tuple(map(_class_from_json, document)))
        except (AttributeError, LookupError, TypeError, OverflowError) as error:
            raise ValueError(f"its list of classes is damaged ({error!r})") from error
        if not set(taxonomy.mirror_images.values()) <= set(taxonomy.names):
            raise ValueError("its list of classes is damaged: a mirror image is no class")
        return taxonomy

    @classmethod
    def declared(cls, names: Iterable[str]) -> "Taxonomy":
        """A list in its own order. Whether its names are those of known classes is decided for the whole of it."""
        names = [tidy(name) for name in names]
        known = {name: CEYMO[name] for name in _meant_as_ceymos(names)}
        is_ceymos = len(known) == len(names)
        # Beside a user's own classes, "word" or "other" could mean anything.
        if known and all(name in known or name in BEYOND_CEYMO for name in names):
            known |= {name: BEYOND_CEYMO[name] for name in names if name not in known}
        keys = [known[name].name if name in known else spelling_key(name) for name in names]
        uses = Counter(keys)
        if repeated := [name for name, key in zip(names, keys, strict=True) if uses[key] > 1]:
            raise ValueError(f"the names {' and '.join(map(repr, repeated))} are the same class")
        if is_ceymos and _meant_as_ceymos(keys) == keys:
            names, known = keys, {code: CEYMO[code] for code in keys}
        return _assembled(names, known)

    @classmethod
    def inferred(cls, labels: Iterable[str]) -> "Taxonomy":
        """The classes of data that declares none, from every use of a label in it.

        Data that is mostly CeyMo's gets CeyMo's list and then its further classes. A stray label is not in that list.
        """
        uses = Counter(tidy(label) for label in labels if label != ANY_CLASS)
        names = distinct_spellings(sorted(uses, key=lambda label: (-uses[label], label)))
        spelled, others = [name for name in names if name in CEYMO], [name for name in names if name not in CEYMO]
        # Anyone may name a class "diamond", but "DM" comes from CeyMo.
        coded_uses = sum(n for label, n in uses.items() if label.upper() in CEYMO.names)
        if len(_ceymo_codes_of(spelled)) > len(others) or 2 * coded_uses >= uses.total():
            uses_by_key = Counter(map(spelling_key, uses.elements()))
            further = [name for name in others if not _is_stray(name, uses_by_key[spelling_key(name)])]
            if not _own_initials([*spelled, *further]):
                return cls.declared([*CEYMO.names, *further]) if further else CEYMO
        meant = _meant_as_ceymos(names)
        return cls.declared(distinct_spellings(CEYMO[name].name if name in meant else name for name in names))

    @classmethod
    def own(cls, names: Iterable[str]) -> "Taxonomy":
        """Classes of which nothing is known but their names."""
        return _assembled(list(names), {})


def tidy(label: str) -> str:
    """The label without stray spaces, and with accents in one form."""
    return " ".join(unicodedata.normalize("NFC", label).split())


@cache
def spelling_key(label: str) -> str:
    """Equal for `Stop line`, `stop_line` and `StopLine`, but not for `1-11` and `11-1`."""
    return re.sub(r"(?<!\d)[ _-]|[ _-](?!\d)", "", tidy(label).casefold())


def distinct_spellings(labels: Iterable[str]) -> list[str]:
    """The first spelling of each label, in alphabetical order."""
    spellings: dict[str, str] = {}
    for label in labels:
        spellings.setdefault(spelling_key(label), tidy(label))
    return sorted(spellings.values(), key=str.casefold)


def _ceymo(
    code: str, meaning: str, colour: Colour, mirror_image: str | None, *lookalikes: str, kind: Kind = "symbol"
) -> MarkingClass:
    return MarkingClass(code, colour, kind, (meaning,), mirror_image, code, lookalikes)


CEYMO = Taxonomy(
    (
        _ceymo("SA", "straight arrow", (255, 0, 255), "SA", DASHED_LINE),
        _ceymo("LA", "left arrow", (255, 102, 178), "RA", DASHED_LINE),
        _ceymo("RA", "right arrow", (255, 0, 127), "LA", DASHED_LINE),
        _ceymo("SLA", "straight-left arrow", (255, 128, 0), "SRA", DASHED_LINE),
        _ceymo("SRA", "straight-right arrow", (255, 0, 0), "SLA", DASHED_LINE),
        _ceymo("DM", "diamond", (178, 102, 255), "DM", DASHED_LINE, MANHOLE),
        _ceymo("PC", "pedestrian crossing", (255, 255, 0), "PC", DASHED_LINE, kind="area"),
        _ceymo("JB", "junction box", (255, 255, 51), "JB", DASHED_LINE, kind="area"),
        _ceymo("SL", "slow", (0, 255, 0), None, DASHED_LINE, OTHER_WORD),
        _ceymo("BL", "bus lane", (0, 255, 255), None, DASHED_LINE),
        _ceymo("CL", "cycle lane", (0, 128, 255), None, DASHED_LINE),
    )
)
# Further known classes. One is in a dataset's list only where that names it.
BEYOND_CEYMO = Taxonomy(
    (
        MarkingClass("other_arrow", (255, 190, 120), "symbol", ("other arrow",), "other_arrow", "other_arrow"),
        MarkingClass("word", (150, 255, 150), "symbol", ("word",), None, "word"),
        MarkingClass("other", (200, 200, 255), "symbol", ("other",), "other", "other"),
        MarkingClass("hatching", (0, 200, 160), "area", ("hatching",), "hatching", "hatching"),
        MarkingClass(STOP_LINE, (255, 70, 70), "line", ("stop line",), STOP_LINE, STOP_LINE),
        MarkingClass("give_way", (255, 150, 200), "line", ("give way",), "give_way", "give_way"),
    )
)
KNOWN = Taxonomy((*CEYMO, *BEYOND_CEYMO))
_FEWEST_USES = 5  # of a class that is added to CeyMo's without being declared
_LINE_INITIALS = {"sl", "bl", "cl"}  # as likely to be stop, broken and centre lines
_NAME_HINTS = {
    DASHED_LINE: "line|lane|dash",
    MANHOLE: "hole|cover|drain",
    OTHER_WORD: "word|text|letter|number|^(stop|only|bus|taxi|school|ahead)$",
}


def _ceymo_codes_of(names: Iterable[str]) -> set[str]:
    return {CEYMO[name].name for name in names if name in CEYMO}


def _is_stray(label: str, uses: int) -> bool:
    """Whether a label among CeyMo's is rare, or like one of them, as `SAA`, `arrow` and `dimond` are."""
    if label in BEYOND_CEYMO:
        return False
    key, spellings = spelling_key(label), [spelling_key(text) for each in CEYMO for text in (each.name, *each.aliases)]
    is_alike = get_close_matches(key, spellings, cutoff=0.5 if len(key) <= 3 else 0.75)
    return uses < _FEWEST_USES or bool(is_alike) or any(key in spelling for spelling in spellings)


def _own_initials(names: list[str]) -> list[str]:
    """The list's SL, BL and CL, unless its other names show that they are CeyMo's. Anyone has arrows and crossings."""
    initials = [name for name in names if spelling_key(name) in _LINE_INITIALS]
    codes = _ceymo_codes_of(name for name in names if name not in initials)
    if not all(name in CEYMO for name in names):
        are_ceymos = bool(codes & {"DM", "JB"})
    elif _ceymo_codes_of(initials) == {"SL", "CL"}:  # CeyMo's rarest, but the commonest of lines
        are_ceymos = bool(codes - {"SA", "LA", "RA", "PC"})
    else:
        are_ceymos = bool(codes - {"PC"})
    return [] if are_ceymos else initials


def _meant_as_ceymos(names: list[str]) -> list[str]:
    """Those of the names that spell CeyMo's classes and mean them."""
    spelled = [name for name in names if name in CEYMO]
    telling = [name for name in spelled if spelling_key(name) not in _LINE_INITIALS]
    own = _own_initials(names)
    is_whole = len(_ceymo_codes_of(spelled)) == len(CEYMO) or (spelled == names and not own)
    return [name for name in spelled if name not in own] if is_whole or len(telling) >= max(2, len(names) / 2) else []


def _assembled(names: list[str], known: dict[str, MarkingClass]) -> Taxonomy:
    """Each name as its `known` class under that name, or else as the user's own, of which nothing is assumed."""
    name_by_code = {each.name: name for name, each in known.items()}
    taken = {each.colour for each in known.values()}
    colours = (colour for colour in map(_spare_colour, count()) if colour not in taken)

    def class_named(name: str) -> MarkingClass:
        if (each := known.get(name)) is None:
            hinted = (lookalike for lookalike, hint in _NAME_HINTS.items() if re.search(hint, name, re.IGNORECASE))
            return MarkingClass(name, next(colours), may_include=tuple(hinted))
        aliases = each.aliases if name == each.name else (*each.aliases, each.name)
        return replace(each, name=name, aliases=aliases, mirror_image=name_by_code.get(each.mirror_image or ""))

    return Taxonomy(tuple(map(class_named, names)))


def _spare_colour(index: int) -> Colour:
    # Three different primes as moduli keep the colours distinct for millions of classes.
    return 255 - index * 149 % 211, 57 + index * 83 % 199, 59 + index * 131 % 197


def _as_first_released(names: list[str]) -> Taxonomy:
    """Version 0.1.0 drew any class with one of CeyMo's codes, but knew the rest only of lists that had no other."""
    if set(names) <= set(CEYMO.names):
        return _assembled(names, {name: CEYMO[name] for name in names})
    taxonomy = Taxonomy.own(names)
    for code in set(names).intersection(CEYMO.names):
        taxonomy = taxonomy.changed(code, aliases=CEYMO[code].aliases, stencil=code)
    return taxonomy


def _class_from_json(entry: dict[str, Any]) -> MarkingClass:
    def texts(key: str) -> tuple[str, ...]:
        return tuple(map(str, entry.get(key, ())))

    red, green, blue = map(int, entry["colour"])
    if entry["kind"] not in get_args(Kind):
        raise ValueError(f"the class {entry['name']!r} is of an unknown kind, {entry['kind']!r}")
    return MarkingClass(
        str(entry["name"]),
        (red, green, blue),
        entry["kind"],
        texts("aliases"),
        entry.get("mirror_image"),
        entry.get("stencil"),
        texts("lookalikes"),
        texts("may_include"),
    )
