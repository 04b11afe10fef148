"""What a labelled image looks like in a record: upright, perhaps in bird's-eye view, perhaps mirrored."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

import cv2

from roadmark.core.classes import CEYMO
from roadmark.core.errors import naming
from roadmark.core.markings import Annotation, Size
from roadmark.core.polygons import clip_markings, frame_region
from roadmark.datasets.loading import Sample
from roadmark.io.images import decode_frame, encode_jpeg
from roadmark.ipt.camera import Camera, choose_camera
from roadmark.ipt.view import BIRDS_EYE_SIZE

_ARROWS = ("SA", "LA", "RA", "SLA", "SRA")
_QUALITY = 95


@dataclass(frozen=True)
class Origin:
    """The camera's frame behind a bird's-eye image. Validation scores against it, as `eval` would."""

    camera: Camera
    annotation: Annotation


@dataclass(frozen=True)
class PreparedImage:
    encoded: bytes
    image_format: str
    size: Size
    annotation: Annotation  # clipped to the image
    dropped_shapes: int = 0
    origin: Origin | None = None
    is_mirrored_copy: bool = False


def prepare(sample: Sample, cameras: Sequence[Camera]) -> PreparedImage:
    """With `cameras`, in the bird's-eye view of the one that the annotation names."""
    annotation = sample.annotation
    with naming(sample.annotation_file):
        camera = choose_camera(cameras, annotation.camera, annotation.vehicle) if cameras else None
        view = camera.birds_eye(BIRDS_EYE_SIZE) if camera else None
        # For a raw record, the smallest decode proves that the image is whole.
        encoded, frame = sample.read_image(view.frame_size_needed if view else (1, 1))
        markings, dropped = clip_markings(annotation.markings, frame_region(frame.size))
        size, image_format, origin = frame.size, frame.portable_format, None
        if camera and view:
            markings, lost = view.warp_markings(markings, size)
            origin, dropped = Origin(camera, replace(annotation, size=size)), dropped + lost
            encoded, image_format, size = encode_jpeg(view.warp_image(frame.pixels), _QUALITY), "jpeg", view.size
        elif image_format is None:  # TensorFlow would read it sideways, or not at all
            encoded, image_format = encode_jpeg(decode_frame(encoded).pixels, _QUALITY), "jpeg"
    name = sample.name + (sample.image_file.suffix if sample.image_file else f".{image_format}")
    annotation = replace(annotation, markings=markings, size=size, image_path=name)
    return PreparedImage(encoded, image_format, size, annotation, dropped, origin)


def mirrored_copy(image: PreparedImage) -> PreparedImage | None:
    """The paper's extra copy of an image that has arrows and no text."""
    labels = {marking.label for marking in image.annotation.markings}
    if not labels.intersection(_ARROWS) or not all(CEYMO[label].mirror_image for label in labels):
        return None
    markings = [
        replace(m, label=str(CEYMO[m.label].mirror_image), polygon=[image.size[0], 0] + m.polygon * [-1, 1])
        for m in image.annotation.markings
    ]
    name = str(PurePosixPath(image.annotation.image_path).with_suffix(".mirrored.jpg"))
    encoded = encode_jpeg(cv2.flip(decode_frame(image.encoded).pixels, 1), _QUALITY)
    annotation = replace(image.annotation, markings=markings, image_path=name)
    return PreparedImage(encoded, "jpeg", image.size, annotation, 0, image.origin, is_mirrored_copy=True)
