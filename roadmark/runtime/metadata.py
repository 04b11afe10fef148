"""The description that a model keeps beside its weights, in checkpoints and exports alike."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

import msgspec

from roadmark.core.errors import RoadmarkError, check_version
from roadmark.io.files import MAX_SETTINGS_BYTES
from roadmark.io.text import read_json
from roadmark.runtime.interface import Signature

# Stored numbers, with the range that reading checks.
Share = Annotated[float, msgspec.Meta(ge=0, le=1)]
Amount = Annotated[float, msgspec.Meta(gt=0, le=1e6)]


class Metadata(ABC):
    format_version: ClassVar[int]  # raised only when an older release would misread a new file
    kind: ClassVar[str]  # of model, for messages

    @property
    @abstractmethod
    def signatures(self) -> list[Signature]: ...

    @abstractmethod
    def _to_fields(self) -> dict[str, Any]: ...

    @classmethod
    @abstractmethod
    def _from_fields(cls, document: dict[str, Any]) -> Self: ...

    def to_json(self) -> dict[str, Any]:
        return {"format_version": self.format_version, **self._to_fields()}

    @classmethod
    def from_json(cls, document: Any, source: Path) -> Self:
        try:
            check_version(source, document.get("format_version"), cls.format_version)
            return cls._from_fields(document)
        except (AttributeError, LookupError, TypeError, ValueError, OverflowError) as error:
            raise RoadmarkError(f"{source}: damaged, or not from a {cls.kind} ({error!r})") from error

    @classmethod
    def read(cls, path: Path) -> Self:
        return cls.from_json(read_json(path, MAX_SETTINGS_BYTES), path)
