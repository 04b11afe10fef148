"""Video, through PyAV. Telling it by its name needs no import of that."""

VIDEO_SUFFIXES = frozenset(
    {".mp4", ".m4v", ".mov", ".3gp", ".3g2", ".f4v", ".avi", ".mkv", ".webm", ".flv", ".wmv", ".asf", ".ogv", ".mxf"}
    | {".ts", ".mts", ".m2ts", ".m2t", ".mpg", ".mpeg", ".vob"}
)
# Advice by suffix. Raw streams hold no times, and the rest need their maker's program.
UNREAD_VIDEOS = dict.fromkeys(
    {".h264", ".264", ".h265", ".265", ".hevc", ".mjpeg", ".mjpg", ".m2v", ".dv", ".yuv", ".y4m"}
    | {".dav", ".jdr", ".mod", ".tod", ".rm", ".insv", ".360", ".braw", ".r3d", ".svo", ".svo2"},
    "export it as MP4",
)
