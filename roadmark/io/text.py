"""Text and JSON from files."""

import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from roadmark.core.errors import RoadmarkError
from roadmark.io.files import MAX_FILE_BYTES, TOO_DEEP, read_bytes

# What Windows saves text in. A table of numbers fits many equally well, so those that seldom fit by chance come first.
_ENCODINGS = ["utf_16", "utf_16_le", "utf_16_be", "utf_32", "euc_kr", "cp1252", "cp932", "cp949", "gb18030", "cp950"]
_ENCODINGS += ["cp874", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257"]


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

    matches = from_bytes(content, cp_isolation=_ENCODINGS, preemptive_behaviour=False)
    ranked = sorted(matches, key=lambda match: (match.chaos, min(map(_ENCODINGS.index, match.could_be_from_charset))))
    return str(ranked[0]) if ranked else None


def read_json(path: Path, limit: int = MAX_FILE_BYTES) -> Any:
    try:
        return json.loads(read_text(path, limit))
    except ValueError as error:
        raise RoadmarkError(f"{path}: not valid JSON ({error})") from error
    except RecursionError as error:
        raise RoadmarkError(f"{path}: {TOO_DEEP}") from error
