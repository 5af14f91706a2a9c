"""EXIF's facts under the names of OpenEXR's standard attributes."""

from PIL.ExifTags import GPS, IFD
from PIL.ExifTags import Base as Tag

from .photos import exif

_TEXTS = {
    "cameraMake": Tag.Make, "cameraModel": Tag.Model, "cameraSerialNumber": Tag.BodySerialNumber,
    "lensMake": Tag.LensMake, "lensModel": Tag.LensModel, "capDate": Tag.DateTimeOriginal,
    "owner": Tag.Copyright, "comments": Tag.ImageDescription,
}  # fmt: skip
_NUMBERS = {
    "expTime": Tag.ExposureTime, "aperture": Tag.FNumber, "isoSpeed": Tag.ISOSpeedRatings,
    "nominalFocalLength": Tag.FocalLength,
}  # fmt: skip
# Each follows the tag that says which side of zero it is on.
_PLACES = {"latitude": GPS.GPSLatitude, "longitude": GPS.GPSLongitude, "altitude": GPS.GPSAltitude}


def attributes(block: bytes) -> dict[str, str | float]:
    if not block:
        return {}
    reader = exif.Reader(block)
    known = reader.main | reader.child(reader.main, IFD.Exif)
    found: dict[str, str | float] = {
        name: " ".join(known[tag].value.partition(b"\0")[0].decode(errors="replace").split())
        for name, tag in _TEXTS.items()
        if tag in known
    }
    found |= {name: float(reader.number(known, tag)) for name, tag in _NUMBERS.items()}
    gps = reader.child(reader.main, IFD.GPSInfo)
    for name, tag in _PLACES.items():
        if tag in gps:
            size = sum(x / 60**i for i, x in enumerate(exif.numbers(gps[tag], reader.order)))
            is_below = tag - 1 in gps and gps[tag - 1].value[:1] in b"SW\1"
            found[name] = -size if is_below else size
    return {name: value for name, value in found.items() if value}
