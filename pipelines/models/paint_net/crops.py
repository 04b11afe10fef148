"""Close-ups of candidate symbols, which the verifier looks at. It needs no TensorFlow."""

import cv2
import numpy as np

from roadmark.core.markings import Pixels
from roadmark.ipt.view import Matrix
from roadmark.pipelines.models.paint_net.layout import CROP_SIDE, PAINT_STRIDE

_SPREADS = 3.8, 2.7  # half the crop, across and along, in standard deviations of the piece
_BORDERS = 4.0, 3.0  # and in pixels


def crop_to_image(piece: Pixels, corner: tuple[int, int]) -> Matrix:
    """The affine map (2, 3) from a crop, -1 to 1, to the image, for a mask of paint cells with this top left corner.

    It shears the piece upright, so an arrow looks alike in every lane, and no horizon needs to be known.
    """
    moments = cv2.moments(piece, binaryImage=True)
    cells = moments["m00"]
    across, along, both = moments["mu20"] / cells + 0.25, moments["mu02"] / cells + 0.25, moments["mu11"] / cells
    lean = both / along
    width = _SPREADS[0] * PAINT_STRIDE * (across - lean * both) ** 0.5 + _BORDERS[0]
    height = _SPREADS[1] * PAINT_STRIDE * along**0.5 + _BORDERS[1]
    x, y = (
        (moments[key] / cells + start + 0.5) * PAINT_STRIDE for key, start in zip(("m10", "m01"), corner, strict=True)
    )
    return np.array([[width, lean * height, x], [0, height, y]])


def cut_crop(image: Pixels, to_image: Matrix) -> Pixels:
    """Its colour and contrast are evened out, so that faint paint looks like fresh."""
    side = CROP_SIDE * (2 if max(to_image[0, 0], to_image[1, 1]) > 0.7 * CROP_SIDE else 1)  # against aliasing
    matrix = to_image @ [[2 / side, 0, 1 / side - 1], [0, 2 / side, 1 / side - 1], [0, 0, 1]] - [0, 0, 0.5]
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    crop = cv2.warpAffine(image, matrix, (side, side), flags=flags, borderMode=cv2.BORDER_REPLICATE)
    if side > CROP_SIDE:
        crop = cv2.resize(crop, (CROP_SIDE, CROP_SIDE))
    means, deviations = cv2.meanStdDev(crop)
    gain = 44 / (float(deviations.mean()) + 3)
    return cv2.transform(crop, np.hstack([gain * np.eye(3), 104 - gain * means]))
