"""Text and JSON from files."""

import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from roadmark.core.errors import RoadmarkError
from roadmark.io.files import MAX_FILE_BYTES, TOO_DEEP, read_bytes

# What Windows saves text in. Among all the encodings there are, a rare one often fits a short text as well.
_ENCODINGS = ["utf_16", "utf_16_le", "utf_16_be", "utf_32", "gb18030", *(f"cp{n}" for n in (874, 932, 949, 950))]
_ENCODINGS += [f"cp{n}" for n in range(1250, 1258)]
# A table of numbers fits many encodings equally well. Its few other characters are degree signs, and AM or PM.
_TELLTALES = re.compile(r"[\d(\[ ]°[ -~]|오[전후]|[上下]午|午[前後]|\d[年년]|[위경]도|[緯纬]度")


def read_text(path: Path, limit: int = MAX_FILE_BYTES) -> str:
    """In any usual encoding. Lines end in LF or CRLF."""
    text = _decoded(read_bytes(path, limit))
    if text is None:
        is_workbook = path.suffix.lower() in (".xlsx", ".xls", ".ods", ".numbers")
        raise RoadmarkError(f"{path}: not text" + "; in the spreadsheet, save it as CSV" * is_workbook)
    return re.sub(r"\r(?!\n)", "\n", text) if "\r" in text else text


def _decoded(content: bytes) -> str | None:
    if b"\0" not in content[:4]:
        with suppress(UnicodeDecodeError):  # valid UTF-8 is never left to a guess, which can take it for Chinese
            return content.decode("utf-8-sig")
    from charset_normalizer import from_bytes

    best = min(
        from_bytes(content, cp_isolation=_ENCODINGS, preemptive_behaviour=False),
        key=lambda match: (
            not _TELLTALES.search(content[:50_000].decode(match.encoding, "ignore")),
            match.chaos,
            "cp1252" not in match.could_be_from_charset,
        ),
        default=None,
    )
    return None if best is None else str(best)


def read_json(path: Path, limit: int = MAX_FILE_BYTES) -> Any:
    try:
        return json.loads(read_text(path, limit))
    except ValueError as error:
        raise RoadmarkError(f"{path}: not valid JSON ({error})") from error
    except RecursionError as error:
        raise RoadmarkError(f"{path}: {TOO_DEEP}") from error
