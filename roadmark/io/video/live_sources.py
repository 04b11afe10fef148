"""Tells a camera or a stream from a file, without opening it."""

import os
import re
from dataclasses import dataclass
from urllib.parse import urlsplit

from roadmark.core.errors import naming

SCHEMES = ("rtsp", "rtsps", "rtmp", "rtmps", "rtp", "srt", "udp", "tcp", "http", "https")


@dataclass(frozen=True, repr=False)
class LiveSource:
    address: int | str  # a camera's number, or a stream's address
    title: str  # for messages and files; it holds no password or key

    @classmethod
    def of(cls, source: object) -> "LiveSource | None":
        """A file or folder that is named like a camera's number wins."""
        is_number = isinstance(source, int) or (isinstance(source, str) and not os.path.lexists(source))
        if is_number and (number := re.fullmatch(r"\d{1,2}", str(source))):
            return cls(int(number[0]), f"camera {number[0]}")
        if device := re.fullmatch(r"/dev/video(\d+)", str(source)):
            return cls(int(device[1]), f"camera {device[1]}")
        if not isinstance(source, str) or not re.match(f"({'|'.join(SCHEMES)})://", source, re.IGNORECASE):
            return None
        with naming("the stream's address"):
            parts = urlsplit(re.sub("://.*@", "://", source))
        return cls(source, f"{parts.scheme}://{parts.netloc}")

    @property
    def stem(self) -> str:
        return re.sub(r"\W+", "_", self.title.rpartition("/")[2])[:100] or "stream"
