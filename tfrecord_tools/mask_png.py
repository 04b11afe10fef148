"""Instance masks as PNG, fast.

The API wants a frame-sized PNG for each object. An image library spends about 5 ms on each at 1080p, nearly
all on empty pixels. With one bit a pixel there is an eighth as much to compress, and a palette of the greys
0 and 1 makes every decoder return the 0 and 1 that Model Garden needs.
"""

import struct
import zlib
from collections.abc import Sequence

import numpy as np

from roadmark.core.markings import Points, Size
from roadmark.core.masks import fill

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_BIT_DEPTH, _PALETTE_COLOURS = 1, 3


def encode_instance_mask(polygons: Sequence[Points], size: Size) -> bytes:
    width, height = size
    (rows, columns), inside = fill(polygons, size)
    band = np.zeros((len(inside), width), bool)
    band[:, columns] = inside
    scanlines = np.zeros((height, 1 + (width + 7) // 8), np.uint8)  # each starts with filter type 0
    scanlines[rows, 1:] = np.packbits(band, axis=1)
    chunks = [
        b"IHDR" + struct.pack(">IIBBBBB", width, height, _BIT_DEPTH, _PALETTE_COLOURS, 0, 0, 0),
        b"PLTE" + bytes([0, 0, 0, 1, 1, 1]),
        b"IDAT" + zlib.compress(scanlines.data, 1),
        b"IEND",
    ]
    return _SIGNATURE + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks
    )
