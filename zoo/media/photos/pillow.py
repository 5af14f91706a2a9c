"""JPEG, WebP, BMP, and whatever else Pillow alone reads."""

import io
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageFile, JpegImagePlugin

from ..pixels import check_size
from ..reading import unsupported
from . import exif, photoshop
from .photo import ATTACHED, SEVERAL, Photo, from_pixels

SEGMENT = 65_500  # the most that one JPEG segment holds, less its name
_KNOWN_SEGMENTS = (
    b"JFIF", b"JFXX", exif.PREFIX, b"http://ns.adobe.com/xap/", b"ICC_PROFILE", photoshop.PREFIX,
    b"Adobe", b"Ducky", b"AMPF",
)  # fmt: skip
_ATTACHMENT_SEGMENTS = (b"MPF\0", b"urn:iso:std:iso:ts:21496", b"http://ns.adobe.com/xmp/extension")


def identify(path: Path) -> str | None:
    """Pillow's name for the file's format, by its content: phones put HEIC in files called .jpg."""
    with path.open("rb") as file:
        start = file.read(64)
    if start[4:8] == b"ftyp":
        brands = start[8 : int.from_bytes(start[:4])]
        if b"avif" in brands or b"avis" in brands:
            return "AVIF"
        return "HEIF" if any(name in brands for name in (b"hei", b"hev", b"mif1")) else None
    for load in (Image.preinit, Image.init):  # the second imports every plugin, which is slow
        load()
        for name, (_, accepts) in list(Image.OPEN.items()):
            if accepts and accepts(start):
                return name
    return None


def opened(path: Path, kind: str) -> ImageFile.ImageFile:
    """As `Image.open`, with our size limit in place of Pillow's, which belongs to the host program."""
    # The usual opener also parses the index of further pictures, and fails on some gain maps'.
    factory: Any = JpegImagePlugin.JpegImageFile if kind == "JPEG" else Image.OPEN[kind][0]
    image = factory(path)
    try:
        check_size((image.height, image.width), path)
    except BaseException:
        image.close()
        raise
    return image


def decode(image: Image.Image, path: Path) -> Photo:
    """The pixels and their colour profile."""
    icc = image.info.get("icc_profile")
    if image.mode in ("CMYK", "LAB"):
        loss = f"{image.mode} is converted to sRGB"
        if icc and image.mode == "CMYK":
            from PIL import ImageCms

            profiles = io.BytesIO(icc), ImageCms.createProfile("sRGB")
            image = ImageCms.profileToProfile(image, *profiles, outputMode="RGB") or image
        return Photo(np.asarray(image.convert("RGB")), losses=(loss,))
    if image.mode == "F":
        raise unsupported(path, "holds floating-point values", "save it as TIFF")
    if image.mode.startswith("I"):
        return Photo(np.asarray(image).astype(np.uint16), icc=icc)
    grey = Image.getmodebase(image.mode) == "L" and image.mode != "P"
    mode = ("L" if grey else "RGB") + ("A" if image.has_transparency_data else "")
    return from_pixels(np.asarray(image if image.mode == mode else image.convert(mode)), icc=icc)


def read(path: Path, kind: str) -> tuple[Photo, int | None]:
    if kind == "JPEG":
        return _read_jpeg(path), None
    with opened(path, kind) as image:
        photo = replace(_with_metadata(decode(image, path), image), dpi=image.info.get("dpi"))
        return photo.losing(SEVERAL) if getattr(image, "is_animated", False) else photo, None


def _with_metadata(photo: Photo, image: Image.Image) -> Photo:
    return replace(photo, exif=image.info.get("exif", b""), xmp=image.info.get("xmp", b""))


def _read_jpeg(path: Path) -> Photo:
    try:
        image: Any = opened(path, "JPEG")
    except SyntaxError as error:
        if "cannot handle" in str(error):
            raise unsupported(path, "is a JPEG with more than 8 bits or odd channels") from error
        raise
    with image:
        photo = _with_metadata(decode(image, path), image)
    segments = [data for name, data in image.applist if name != "COM"]
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - 4096))
        has_trailer = not file.read().rstrip(b"\0\r\n\xff").endswith(b"\xff\xd9")
    if has_trailer or any(data.startswith(_ATTACHMENT_SEGMENTS) for data in segments):
        photo = photo.losing(ATTACHED)
    if not all(data.startswith(_KNOWN_SEGMENTS + _ATTACHMENT_SEGMENTS) for data in segments):
        photo = photo.losing("private JPEG segments, such as content credentials, are not kept")
    resources = (
        data.removeprefix(photoshop.PREFIX)
        for data in segments
        if data.startswith(photoshop.PREFIX)
    )
    comments = [data for name, data in image.applist if name == "COM"]
    return replace(
        photo,
        dpi=image.info.get("dpi") if image.info.get("jfif_unit") else None,
        photoshop=photoshop.parse(b"".join(resources)),
        text={"Comment": b"\n".join(comments).decode(errors="surrogateescape")} if comments else {},
        full_chroma=JpegImagePlugin.get_sampling(image) == 0,
    )


def encode(photo: Photo, kind: str) -> bytes:
    settings: dict[str, Any] = {
        "quality": photo.quality,
        "icc_profile": photo.icc,
        "exif": photo.exif and exif.PREFIX + photo.exif,
        "xmp": photo.xmp,
        "dpi": photo.dpi,
        "comment": photo.text.get("Comment", "").encode(errors="surrogateescape")[:SEGMENT],
    }
    settings = {key: value for key, value in settings.items() if value}
    if kind == "JPEG":
        resources = b"".join(photo.photoshop.values())
        parts = (
            photoshop.PREFIX + resources[i : i + SEGMENT] for i in range(0, len(resources), SEGMENT)
        )
        settings["extra"] = b"".join(b"\xff\xed" + (len(p) + 2).to_bytes(2) + p for p in parts)
        settings["subsampling"] = 0 if photo.full_chroma else -1
    file = io.BytesIO()
    Image.fromarray(photo.pixels).save(file, kind, **settings)
    return file.getvalue()
