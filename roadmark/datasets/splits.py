"""Which split a folder, a file or a list of images stands for. In doubt, an image is kept out of training."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable
from pathlib import Path

TRAINING_SPLIT, VALIDATION_SPLIT, TEST_SPLIT = "train", "val", "test"
UNLISTED_SPLIT = "unlisted"  # of images that a list of the training images leaves out

# Without accents, and with the split that is furthest from training first.
_WORDS = {
    TEST_SPLIT: "test|testing|testdev|holdout|heldout|unseen|teste|prueba|тест|тестовая|测试|測試|テスト",
    VALIDATION_SPLIT: "val|minival|valid|validate|validation|dev|eval|evaluation"
    "|validacion|validacao|validierung|валидация|验证|驗證|検証",
    TRAINING_SPLIT: "train|training|trainval|entrenamiento|entrainement|treino|treinamento|обучение|训练|訓練|学習",
}
_ENDING = "s|sets?|data|images|imgs|split|集"
_PATTERNS = {split: re.compile(f"({words})({_ENDING})?") for split, words in _WORDS.items()}
_GLUED = re.compile("(testing|test|holdout|validation|valid(?!at)|e?val(?=v$|batch|part)|trainval|training|train)(.+)")
_FILLER = re.compile(f"[a-z]|{_ENDING}|dataset|list|batch|part|version|ver|new|old|final|copy")


def _words_of(name: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFD", name)).casefold()
    joined = re.sub(r"(?<=train)[\W_]+(?=val\b|val_)|(?<=h[eo]ld)[\W_]+(?=out)", "", spaced)
    words = re.findall(r"[^\W\d_]+", re.sub("[\u0300-\u036f]", "", joined))
    return [part for word in words for part in _unglued(word)]


def _unglued(word: str) -> tuple[str, ...]:
    """`testv2` and `testdrive` say what `test_v2` and `test_drive` do."""
    match = not _split_of_word(word) and _GLUED.fullmatch(word)
    return match.groups() if match else (word,)


def _telling_words(name: str) -> list[str]:
    return [word for word in _words_of(name) if not _FILLER.fullmatch(word)]


def _split_of_word(word: str) -> str | None:
    return next((split for split, pattern in _PATTERNS.items() if pattern.fullmatch(word)), None)


def split_named(name: str) -> str | None:
    """`train`, `val` or `test` for a name that says no more, such as `Valid`, `train2017` or `test_set_v2`."""
    words = _telling_words(name)
    return _split_of_word(words[0]) if len(words) == 1 else None


def split_named_within(name: str) -> str | None:
    """The split in a name such as `instances_val2017`, `night_test` or `train.record`."""
    return furthest_from_training(map(_split_of_word, _words_of(name)))


def furthest_from_training(splits: Iterable[str | None]) -> str | None:
    """Settles a conflict. A split of another name, which is only a guess, yields to the three."""
    named = list(filter(None, splits))
    return next((split for split in (*_WORDS, *named) if split in named), None)


def splits_of_folders(root: Path, folders: Iterable[Path], kinds: Collection[str] = ()) -> dict[Path, str | None]:
    """Each folder's split, by the names between it and `root`.

    A folder such as `night/` beside `train/` may be a test set, so it is a split of its own, unless its name is one of
    `kinds`, such as `images`.
    """
    ways = {folder: folder.relative_to(root).parts for folder in folders}
    has_splits: dict[tuple[str, ...], bool] = defaultdict(bool)
    for way in ways.values():
        for depth, name in enumerate(way):
            # `city_train` shows that its neighbours are not for training; `train_station` does not.
            ending = "".join(_telling_words(name)[-1:])
            has_splits[way[:depth]] |= bool(split_named(name)) or _split_of_word(ending) == TRAINING_SPLIT

    def split_of(way: tuple[str, ...]) -> str | None:
        if plain := list(filter(None, map(split_named, way))):
            if TEST_SPLIT in plain:
                return TEST_SPLIT
            # Above it may be a project called `road_test`; below it, a part that was set aside.
            last = max(depth for depth, name in enumerate(way) if split_named(name))
            return furthest_from_training(map(split_named_within, way[last:]))
        beside = (name.casefold() for depth, name in enumerate(way) if has_splits[way[:depth]])
        return furthest_from_training([*map(split_named_within, way), *(name for name in beside if name not in kinds)])

    return {folder: split_of(way) for folder, way in ways.items()}
