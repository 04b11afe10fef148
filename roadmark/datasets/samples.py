"""One labelled image, wherever its pixels are kept."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from roadmark.core.errors import RoadmarkError, naming
from roadmark.core.markings import Annotation, Size
from roadmark.datasets.formats import labelme
from roadmark.io.files import read_bytes, unique_names

if TYPE_CHECKING:
    from roadmark.io.images import Frame


@dataclass(frozen=True)
class Sample:
    image_file: Path | None  # None when the annotation file embeds the image
    annotation_file: Path
    annotation: Annotation
    name: str = ""  # unique within its split
    # For an image within a video or a record file. `image_file` then names it as if that were a folder.
    unpack: Callable[[], bytes] | None = None

    @property
    def source(self) -> Path:
        """The file that holds the image."""
        return self.image_file or self.annotation_file

    def read_image(self, at_least: Size | None = None) -> tuple[bytes, "Frame"]:
        """The image, encoded and decoded, once it is known to be whole and of the stated size."""
        from roadmark.io.images import decode_frame  # late: scoring polygons needs no OpenCV

        with naming(self.source):
            if self.unpack:
                encoded = self.unpack()
            else:
                encoded = read_bytes(self.source) if self.image_file else labelme.embedded_image(self.source)
            frame = decode_frame(encoded, at_least)
        if (stated := self.annotation.size) and stated != frame.size:
            cause = " once it is turned as its EXIF tag asks" * (frame.orientation > 4)
            raise RoadmarkError(
                f"{self.annotation_file}: states a size of {stated[0]}x{stated[1]}, "
                f"but {self.source.name} is {frame.size[0]}x{frame.size[1]}{cause}"
            )
        return encoded, frame


def by_name(samples: Sequence[Sample]) -> dict[str, Sample]:
    return dict(zip(unique_names([sample.source for sample in samples]), samples, strict=True))
