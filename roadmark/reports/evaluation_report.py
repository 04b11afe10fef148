"""A self-contained HTML page about an evaluation."""

import base64
from dataclasses import dataclass
from pathlib import Path

from roadmark.core.drawing import shrink
from roadmark.core.errors import RoadmarkError
from roadmark.core.markings import Marking, Size
from roadmark.core.polygons import without_bridges
from roadmark.core.taxonomy import Taxonomy
from roadmark.datasets.formats import labelme
from roadmark.datasets.image_index import ImageIndex
from roadmark.eval.matching import ImagePair
from roadmark.eval.scores import Evaluation
from roadmark.io.files import PathLike, existing_folder, list_files, replace_own_file
from roadmark.io.images import IMAGE_SUFFIXES, Frame, decode_frame, encode_jpeg, read_frame
from roadmark.reports.pages import render_page

_WORST_COUNT = 12
_PICTURE_WIDTH = 960


@dataclass(frozen=True)
class _Shape:
    kind: str  # matched, found, missed, false or ignored
    rings: list[str]
    caption: str
    anchor: tuple[float, float]


@dataclass(frozen=True)
class _Picture:
    name: str
    scenario: str | None
    size: Size
    jpeg: str | None  # base64; None when the image was not found
    shapes: list[_Shape]


def write_report(evaluation: Evaluation, path: PathLike, images: PathLike | None = None) -> None:
    """Writes the page. `images` is their folder; by default they are looked for beside the true files."""
    outcomes = list(zip(evaluation.images, evaluation.matches, evaluation.excused, strict=True))
    errors = [len(i.truth) + len(i.predictions) - 2 * len(matches) - len(excused) for i, matches, excused in outcomes]
    worst = sorted((index for index, count in enumerate(errors) if count), key=lambda index: -errors[index])
    shown = [outcomes[index] for index in worst[:_WORST_COUNT]]
    index = _index_images([image for image, *_ in shown], images)
    page = render_page(
        "evaluation.html",
        evaluation=evaluation,
        class_names={c.name: c.description for c in Taxonomy.declared(evaluation.classes) if c.description != c.name},
        confusion=evaluation.confusion(),
        images_with_errors=len(worst),
        pictures=[_picture(image, found, excused, _find_frame(image, index)) for image, found, excused in shown],
    )
    replace_own_file(path, page, b"<title>Road marking evaluation</title>")


def _index_images(pairs: list[ImagePair], folder: PathLike | None) -> ImageIndex:
    if folder is not None:
        folders = {existing_folder(folder)}
    else:
        parents = {pair.truth_file.absolute().parent for pair in pairs if pair.truth_file}
        folders = parents | {parent.parent / "images" for parent in parents}
    return ImageIndex({p for each in folders for p in list_files(each) if p.suffix.lower() in IMAGE_SUFFIXES})


def _find_frame(pair: ImagePair, index: ImageIndex) -> Frame | Size | None:
    """The image, or failing that its stated size: the shapes alone are still worth showing."""
    if pair.truth_file is None:
        return None
    annotation, wanted = labelme.read(pair.truth_file), (_PICTURE_WIDTH, 1)
    try:
        path: Path | None = index.by_stem(pair.truth_file.absolute(), annotation.image_path)
        if path := path or index.by_stated_path(pair.truth_file, annotation.image_path):
            return read_frame(path, wanted)
        return decode_frame(labelme.embedded_image(pair.truth_file)) if annotation.embeds_image else annotation.size
    except (RoadmarkError, ValueError):
        return annotation.size


def _picture(pair: ImagePair, matches: dict[int, int], excused: set[int], frame: Frame | Size | None) -> _Picture:
    verdicts = dict.fromkeys(matches.values(), "found") | dict.fromkeys(excused, "ignored")
    kinds = [("ignored", marking) for marking in pair.ignored]
    kinds += [("matched" if index in matches else "missed", marking) for index, marking in enumerate(pair.truth)]
    kinds += [(verdicts.get(index, "false"), marking) for index, marking in enumerate(pair.predictions)]
    shapes = [_shape(kind, marking) for kind, marking in kinds if len(marking.polygon)]
    if isinstance(frame, Frame):
        jpeg = base64.b64encode(encode_jpeg(shrink(frame.pixels, _PICTURE_WIDTH), quality=80)).decode()
        return _Picture(pair.name, pair.scenario, frame.size, jpeg, shapes)
    return _Picture(pair.name, pair.scenario, frame or (1920, 1080), None, shapes)


def _shape(kind: str, marking: Marking) -> _Shape:
    # Truth is named below its outline and predictions above, so that a wrong class shows both names.
    heights = marking.polygon[:, 1]
    x, y = marking.polygon[heights.argmax() if kind == "missed" else heights.argmin()]
    rings = [" ".join(f"{x:.1f},{y:.1f}" for x, y in ring) for ring in without_bridges(marking.polygon)]
    return _Shape(kind, rings, marking.caption, (x, y))
