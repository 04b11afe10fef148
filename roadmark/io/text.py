"""Text and JSON from files."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from roadmark.core.errors import RoadmarkError
from roadmark.io.files import MAX_FILE_BYTES, TOO_DEEP, read_bytes


def read_text(path: Path, limit: int = MAX_FILE_BYTES) -> str:
    with suppress(UnicodeDecodeError):
        if "\0" not in (text := read_bytes(path, limit).decode("utf-8-sig"))[:100]:  # or it is UTF-16 without its mark
            return text
    in_excel = ' (in Excel, as "CSV UTF-8")' * (path.suffix.lower() in (".csv", ".xlsx", ".xls"))
    raise RoadmarkError(f"{path}: not UTF-8 text; save it as UTF-8{in_excel}")


def read_json(path: Path, limit: int = MAX_FILE_BYTES) -> Any:
    try:
        return json.loads(read_text(path, limit))
    except ValueError as error:
        raise RoadmarkError(f"{path}: not valid JSON ({error})") from error
    except RecursionError as error:
        raise RoadmarkError(f"{path}: {TOO_DEEP}") from error
