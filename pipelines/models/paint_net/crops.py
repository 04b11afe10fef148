"""Close-ups of candidate symbols, which the verifier looks at. It needs no TensorFlow."""

from dataclasses import dataclass
from typing import Annotated

import cv2
import msgspec
import numpy as np

from roadmark.core.markings import Pixels
from roadmark.ipt.view import Matrix
from roadmark.pipelines.models.paint_net.layout import CROP_SIDE, PAINT_STRIDE
from roadmark.runtime.metadata import Amount


@dataclass(frozen=True)
class Cropping:
    """How the crops that a verifier was trained on were cut. It is part of the decoder's settings."""

    side: Annotated[int, msgspec.Meta(ge=8, le=1024)] = 64
    spreads: tuple[Amount, Amount] = (3.8, 2.7)  # half the crop, across and along, in standard deviations of the piece
    borders: tuple[Amount, Amount] = (4.0, 3.0)  # and in pixels
    mean: Amount = 104  # of the pixels' values
    deviation: Amount = 44
    noise: Amount = 3  # a deviation that is not contrast


TRAINING_CROPS = Cropping(CROP_SIDE)


def crop_to_image(
    piece: Pixels, corner: tuple[int, int], cropping: Cropping = TRAINING_CROPS, stride: int = PAINT_STRIDE
) -> Matrix:
    """The affine map (2, 3) from a crop, -1 to 1, to the image, for a mask of paint cells with this top left corner.

    It shears the piece upright, so an arrow looks alike in every lane, and no horizon needs to be known.
    """
    moments = cv2.moments(piece, binaryImage=True)
    cells = moments["m00"]
    across, along, both = moments["mu20"] / cells + 0.25, moments["mu02"] / cells + 0.25, moments["mu11"] / cells
    lean = both / along
    width = cropping.spreads[0] * stride * (across - lean * both) ** 0.5 + cropping.borders[0]
    height = cropping.spreads[1] * stride * along**0.5 + cropping.borders[1]
    x, y = ((moments[key] / cells + start + 0.5) * stride for key, start in zip(("m10", "m01"), corner, strict=True))
    return np.array([[width, lean * height, x], [0, height, y]])


def cut_crop(image: Pixels, to_image: Matrix, cropping: Cropping = TRAINING_CROPS) -> Pixels:
    """Its colour and contrast are evened out, so that faint paint looks like fresh."""
    side = cropping.side * (2 if max(to_image[0, 0], to_image[1, 1]) > 0.7 * cropping.side else 1)  # against aliasing
    matrix = to_image @ [[2 / side, 0, 1 / side - 1], [0, 2 / side, 1 / side - 1], [0, 0, 1]] - [0, 0, 0.5]
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    crop = cv2.warpAffine(image, matrix, (side, side), flags=flags, borderMode=cv2.BORDER_REPLICATE)
    if side > cropping.side:
        crop = cv2.resize(crop, (cropping.side, cropping.side))
    means, deviations = cv2.meanStdDev(crop)
    gain = cropping.deviation / (float(deviations.mean()) + cropping.noise)
    return cv2.transform(crop, np.hstack([gain * np.eye(3), cropping.mean - gain * means]))
