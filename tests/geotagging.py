"""Puts tracks into videos and photos, as cameras do. A fix is seconds in the clip, a time and metres north."""

import io
import struct
from fractions import Fraction
from functools import reduce
from operator import xor

import av
from mapillary_tools import telemetry
from mapillary_tools.camm import camm_builder, camm_parser
from mapillary_tools.mp4 import simple_mp4_builder
from PIL import Image
from PIL.ExifTags import GPS, IFD, Base
from surveying import at, place


def rmc(time, north):
    """With None for the metres, the receiver has no fix."""
    where = "V,,,,"
    if north is not None:
        east, up = (100 * int(degrees) + degrees % 1 * 60 for degrees in place(north))
        where = f"A,{up:010.5f},N,{east:011.5f},E"
    body = f"GPRMC,{at(time):%H%M%S}.00,{where},,,{at(time):%d%m%y},,"
    return f"${body}*{reduce(xor, body.encode()):02X}\n"


def box(name, content):
    return struct.pack(">I4s", len(content) + 8, name) + content


def as_blackvue(path, fixes):
    lines = "".join(f"[{1_000_000_000_000 + 1000 * seconds}]{rmc(time, north)}" for seconds, time, north in fixes)
    path.write_bytes(path.read_bytes() + box(b"free", box(b"gps ", lines.encode())))


def as_camm(path, fixes, epoch=0):
    points = [
        telemetry.CAMMGPSPoint(
            *(seconds, *place(north or 0)[::-1], 0, None),
            *(at(time).timestamp() - epoch, 0 if north is None else 3, 3, 3, 0, 0, 0, 0),
        )
        for seconds, time, north in fixes
    ]
    samples = camm_builder.camm_sample_generator2(camm_parser.CAMMInfo(gps=points))
    path.write_bytes(simple_mp4_builder.transform_mp4(io.BytesIO(path.read_bytes()), samples).read())


def klv(key, kind, size, content):
    return struct.pack(">4scBH", key, kind, size, len(content) // size) + content + bytes(-len(content) % 4)


def as_gopro(path, fixes):
    with av.open(io.BytesIO(path.read_bytes())) as source, av.open(str(path), "w") as target:
        video, data = target.add_stream_from_template(source.streams.video[0]), target.add_data_stream("bin_data")
        data.time_base = Fraction(1, 1000)
        for packet in source.demux(video=0):
            if packet.size:
                packet.stream = video
                target.mux(packet)
        for seconds, time, north in fixes:
            longitude, latitude = (round(1e7 * degrees) for degrees in place(north or 0))
            stream = klv(b"GPSF", b"L", 4, struct.pack(">I", 0 if north is None else 3))
            stream += klv(b"GPSU", b"U", 16, f"{at(time):%y%m%d%H%M%S}.000".encode())
            stream += klv(b"SCAL", b"l", 4, struct.pack(">5i", 10**7, 10**7, 1, 1, 1))
            stream += klv(b"GPS5", b"l", 20, struct.pack(">5i", latitude, longitude, 0, 0, 0))
            packet = av.Packet(klv(b"DEVC", b"\0", 1, klv(b"STRM", b"\0", 1, stream)))
            packet.stream, packet.time_base, packet.duration = data, data.time_base, 1000
            packet.pts = packet.dts = 1000 * seconds
            target.mux(packet)


def nmea_beside(path, fixes):
    path.with_suffix(".NMEA").write_text("".join(rmc(time, north) for _, time, north in fixes))


def write_photo(path, pixels, time, where=None, *, fractions=True, by_satellites=None):
    """`time` is on the camera's clock, and `where` is longitude and latitude."""
    exif = Image.Exif()
    camera, gps = exif.get_ifd(IFD.Exif), exif.get_ifd(IFD.GPSInfo)
    camera[Base.DateTimeOriginal] = f"{time:%Y:%m:%d %H:%M:%S}"
    camera |= {Base.SubsecTimeOriginal: f"{time:%f}"[:3]} if fractions else {}
    if where:
        east, north = ((int(each), int(each * 60 % 60), round(each * 3600 % 60, 4)) for each in map(abs, where))
        gps |= {GPS.GPSLatitude: north, GPS.GPSLatitudeRef: "NS"[where[1] < 0]}
        gps |= {GPS.GPSLongitude: east, GPS.GPSLongitudeRef: "EW"[where[0] < 0]}
    if utc := by_satellites:
        gps |= {GPS.GPSDateStamp: f"{utc:%Y:%m:%d}", GPS.GPSTimeStamp: (utc.hour, utc.minute, utc.second)}
    path.parent.mkdir(exist_ok=True)
    Image.fromarray(pixels).save(path, exif=exif, quality=90)
