"""Small builders that tests share."""

import json

import numpy as np
import shapely
from PIL import Image

from roadmark.core.markings import Marking

TINY_PAINT_NET = """
model { paint_net { band { top: 0.5 } image_resizer { fixed_shape_resizer { height: 64 width: 128 } } } }
train_config {
  batch_size: 2
  num_steps: 6
  use_bfloat16: false
  optimizer { muon_optimizer { learning_rate { cosine_decay_learning_rate { total_steps: 6 warmup_steps: 1 } } } }
  data_augmentation_options { random_horizontal_flip {} }
  data_augmentation_options { random_affine { max_shift_x: 0.1 } }
}
eval_config { num_validations: 1 }
"""


def rectangle(left, top, right, bottom):
    return np.array([[left, top], [right, top], [right, bottom], [left, bottom]], float)


def marking(label, *edges, **fields):
    return Marking(label, rectangle(*edges), **fields)


def shape(label, *edges, **fields):
    return {"label": label, "points": rectangle(*(edges or (10, 10, 30, 20))).tolist(), **fields}


def iou(first, second):
    first, second = shapely.Polygon(first).buffer(0), shapely.Polygon(second).buffer(0)
    return first.intersection(second).area / first.union(second).area


def write_json(path, document):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(document, ensure_ascii=False), encoding="utf-8")
    return path


def read_json(path):
    return json.loads(path.read_text(encoding="utf-8"))


def write_image(path, size=(64, 48), **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.new("RGB", size, (90, 90, 90)).save(path, **options)
    return path


def write_sample(folder, stem, *shapes, **fields):
    """An image with its labelme file beside it."""
    write_image(folder / f"{stem}.jpg")
    return write_json(folder / f"{stem}.json", {"shapes": list(shapes), **fields})


def labels_of(dataset):
    return {sample.name: [each.label for each in sample.annotation.markings] for sample in dataset.samples()}


def visible_files(folder):
    paths = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return sorted(path.as_posix() for path in paths if not path.as_posix().startswith("."))


def lane_line(*points, **attributes):
    return Marking("lane_line", np.array(points, float), attributes=attributes, is_line=True)
