"""What a labelled image looks like in a record: upright, perhaps in bird's-eye view, perhaps mirrored."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

import cv2

from roadmark.core.errors import naming
from roadmark.core.markings import Annotation, Marking, Size
from roadmark.core.polygons import clip_markings, frame_region
from roadmark.core.taxonomy import Taxonomy
from roadmark.datasets.copies import thumbnail_of
from roadmark.datasets.loading import Sample
from roadmark.io.images import decode_frame, encode_jpeg
from roadmark.ipt.camera import Camera, choose_camera
from roadmark.ipt.view import BIRDS_EYE_SIZE

_QUALITY = 95


@dataclass(frozen=True)
class Origin:
    """The camera's frame behind a bird's-eye image. Validation scores against it, as `eval` would."""

    camera: Camera
    annotation: Annotation
    thumbnail: bytes = b""  # by which its copies are found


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
            origin, dropped = Origin(camera, replace(annotation, size=size), thumbnail_of(frame.pixels)), dropped + lost
            encoded, image_format, size = encode_jpeg(view.warp_image(frame.pixels), _QUALITY), "jpeg", view.size
        elif image_format is None:  # TensorFlow would read it sideways, or not at all
            encoded, image_format = encode_jpeg(decode_frame(encoded).pixels, _QUALITY), "jpeg"
    name = sample.name + (sample.image_file.suffix if sample.image_file else f".{image_format}")
    lines = None if origin else annotation.lines  # a bird's-eye view shows too little of them
    annotation = replace(annotation, markings=markings, lines=lines, size=size, image_path=name)
    return PreparedImage(encoded, image_format, size, annotation, dropped, origin)


def mirrored_copy(image: PreparedImage, taxonomy: Taxonomy) -> PreparedImage | None:
    """The paper's extra copy of an image that has arrows and no text."""
    has_arrow = any(not m.ignored and "arrow" in taxonomy[m.label].description for m in image.annotation.markings)
    if not has_arrow or (relabelled := with_mirrored_labels(image.annotation.markings, taxonomy.mirror_images)) is None:
        return None
    name = str(PurePosixPath(image.annotation.image_path).with_suffix(".mirrored.jpg"))
    encoded = encode_jpeg(cv2.flip(decode_frame(image.encoded).pixels, 1), _QUALITY)
    annotation = replace(image.annotation, markings=relabelled, image_path=name)
    annotation = annotation.moved(lambda points: [image.size[0], 0] + points * [-1, 1])
    return PreparedImage(encoded, "jpeg", image.size, annotation, 0, image.origin, is_mirrored_copy=True)


def with_mirrored_labels(markings: list[Marking], mirror_images: Mapping[str, str]) -> list[Marking] | None:
    """None if one of them must not be mirrored. An ignored region teaches nothing, so it may be."""
    if any(not (marking.ignored or marking.is_line or marking.label in mirror_images) for marking in markings):
        return None
    return [replace(marking, label=mirror_images.get(marking.label, marking.label)) for marking in markings]
