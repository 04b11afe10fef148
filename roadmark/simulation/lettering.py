"""The tall block letters and figures that are painted on roads."""

import shapely

# Strokes on a grid of 5 by 9 points, each point as its column and its row from the bottom.
_STROKES = {
    "A": "002840 1232", "B": "00083847453404 3443413000", "C": "4738180701103041", "D": "00083847413000",
    "E": "48080040 0434", "F": "480800 0434", "G": "47381807011030414424", "H": "0008 4048 0444", "I": "2028",
    "J": "4841301001", "K": "0008 4803 1540", "L": "080040", "M": "0008234840", "N": "00084048",
    "O": "100107183847413010", "P": "00083847453404", "R": "00083847453404 2440", "S": "473818070514344341301001",
    "T": "0848 2820", "U": "080110304148", "V": "082048", "W": "0810253048", "X": "0048 0840", "Y": "082448 2420",
    "Z": "08480040", "0": "100107183847413010", "1": "162820", "2": "07183847450040",
    "3": "07183847453424 344341301001", "4": "30380242", "5": "480804354441301001", "6": "4738180701103041433404",
    "7": "084810", "8": "14050718384745341403011030414334", "9": "0110304147381807051444",
}  # fmt: skip
LETTERS = "".join(filter(str.isalpha, _STROKES))


def block_text(rows: list[str], weight: float, spacing: float, leading: float) -> shapely.Geometry:
    """Letters of 4 by 8, centred, with the first row furthest away. `weight` is the width of a stroke."""
    strokes = [
        [
            (int(x) + (column - len(text) / 2) * (4 + weight + spacing), int(y) - row * (8 + leading))
            for x, y in zip(stroke[::2], stroke[1::2], strict=True)
        ]
        for row, text in enumerate(rows)
        for column, letter in enumerate(text)
        for stroke in _STROKES.get(letter, "").split()
    ]
    return shapely.MultiLineString(strokes).buffer(weight / 2, cap_style="square", join_style="mitre", mitre_limit=1.5)
