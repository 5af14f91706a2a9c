"""EXIF, which is a TIFF file without pixels.

Maker notes point into the block around them, so a block is edited in place and only ever added to.
"""

import struct
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from mmap import mmap

from PIL.ExifTags import IFD, Base

PREFIX = b"Exif\0\0"
BYTE, ASCII, SHORT, LONG, RATIONAL, UNDEFINED, SRATIONAL = 1, 2, 3, 4, 5, 7, 10
_SIZES = dict(enumerate((1, 1, 2, 4, 8, 1, 1, 2, 4, 8, 4, 8, 4), 1)) | {16: 8, 17: 8, 18: 8, 129: 1}
_CODES = {1: "B", 2: "H", 4: "I", 8: "Q"}
_POINTERS = (IFD.Exif, IFD.GPSInfo, IFD.Interop)
NEAR = 32_000  # a maker note that starts before this is worth the gap that keeps its place


@dataclass(frozen=True)
class Entry:
    kind: int
    count: int
    value: bytes
    row: int = 0  # where its line of the directory starts
    at: int = 0  # where its value does


Directory = dict[int, Entry]


def numbers(entry: Entry, order: str) -> list[float]:
    code = {3: "H", 4: "I", 5: "I", 8: "h", 9: "i", 10: "i", 11: "f", 12: "d", 13: "I"}
    values = [x for (x,) in struct.iter_unpack(order + code.get(entry.kind, "B"), entry.value)]
    if entry.kind in (RATIONAL, SRATIONAL):
        return [
            above / (below or 1) for above, below in zip(values[::2], values[1::2], strict=True)
        ]
    return values


class Reader:
    """The directories of an EXIF block, a TIFF or a BigTIFF. Raises `ValueError` if there are none."""

    def __init__(self, data: bytes | bytearray | mmap) -> None:
        if data[:4] not in (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"):
            raise ValueError("it has no TIFF header")
        self.data, self.order = data, "<" if data[:2] == b"II" else ">"
        self.word = 8 if self._at(2, 2) == 43 else 4
        self.main, self.link = self.directory(self._at(self.word, self.word))

    def _at(self, offset: int, size: int) -> int:
        if offset + size > len(self.data):
            raise ValueError("it points past its end")
        return struct.unpack_from(self.order + _CODES[size], self.data, offset)[0]

    def directory(self, offset: int) -> tuple[Directory, int]:
        """Its entries, and where it names the next directory."""
        word, entries = self.word, {}
        head, step = 8 if word == 8 else 2, 4 + 2 * word
        end = offset + head + step * self._at(offset, head)
        for row in range(offset + head, end, step):
            kind, count = self._at(row + 2, 2), self._at(row + 4, word)
            size = _SIZES.get(kind, 0) * count
            at = row + 4 + word if size <= word else self._at(row + 4 + word, word)
            if size and at + size <= len(self.data):
                entries[self._at(row, 2)] = Entry(
                    kind, count, bytes(self.data[at : at + size]), row, at
                )
        return entries, end

    def number(self, entries: Directory, tag: int) -> float:
        """0 if it is missing."""
        if not (entry := entries.get(tag)):
            return 0
        if entry.kind == RATIONAL:
            return self._at(entry.at, 4) / (self._at(entry.at + 4, 4) or 1)
        return self._at(entry.at, _SIZES[entry.kind])

    def child(self, entries: Directory, tag: int) -> Directory:
        try:
            offset = int(self.number(entries, tag))
            return self.directory(offset)[0] if offset else {}
        except ValueError:  # editors leave such pointers, and the rest is still good
            return {}

    def dpi(self) -> tuple[float, float] | None:
        inch = {0: 1, 2: 1, 3: 2.54}.get(int(self.number(self.main, Base.ResolutionUnit)), 0)
        x, y = (self.number(self.main, tag) * inch for tag in (Base.XResolution, Base.YResolution))
        return (x, y) if x and y else None


class Writer:
    """Adds directories to a block, or to an empty one."""

    def __init__(self, block: bytes = b"", order: str = "<") -> None:
        self.data = bytearray(block or (b"II*\0" if order == "<" else b"MM\0*") + bytes(4))
        self.order = "<" if self.data[:2] == b"II" else ">"

    def entry(self, kind: int, *numbers: int) -> Entry:
        code = {BYTE: "B", SHORT: "H", SRATIONAL: "i"}.get(kind, "I")
        value = struct.pack(f"{self.order}{len(numbers)}{code}", *numbers)
        return Entry(kind, len(value) // _SIZES[kind], value)

    def fractions(self, kind: int, values: Iterable[float]) -> Entry:
        return self.entry(kind, *(part for x in values for part in (round(x * 10**6), 10**6)))

    def add(self, value: bytes) -> int:
        self.data += bytes(len(self.data) % 2)
        offset = len(self.data)
        self.data += value
        return offset

    def add_directory(self, entries: Directory, placed: Collection[int] = ()) -> int:
        """The values of the tags in `placed` are already where their entries say."""
        table = struct.pack(self.order + "H", len(entries))
        for tag, entry in sorted(entries.items()):
            field = entry.value.ljust(4, b"\0")
            if len(field) > 4:
                field = self.entry(LONG, entry.at if tag in placed else self.add(field)).value
            table += struct.pack(self.order + "HHI", tag, entry.kind, entry.count) + field
        return self.add(table + bytes(4))

    def finish(self, main: Directory) -> bytes:
        self.data[4:8] = self.entry(LONG, self.add_directory(main)).value
        return bytes(self.data)


def extract(
    source: Reader, without: Collection[int] = (), largest: int = 2**31
) -> tuple[bytes, bool]:
    """A new block with the values of up to `largest` bytes, and whether the maker note had to move."""
    writer, placed = Writer(order=source.order), []
    note = source.child(source.main, IFD.Exif).get(Base.MakerNote)
    if note and len(note.value) > largest:
        note = None
    if note and 8 <= note.at < NEAR:
        writer.data += bytes(note.at - 8) + note.value
        placed = [Base.MakerNote]

    def copied(entries: Directory, pointers: Collection[int]) -> Directory:
        kept = {
            tag: entry
            for tag, entry in entries.items()
            if entry.kind not in (13, 16, 17, 18)
            and tag not in _POINTERS
            and len(entry.value) <= largest
        }
        for tag in pointers:
            if child := source.child(entries, tag):
                inner = copied(child, [IFD.Interop] if tag == IFD.Exif else [])
                kept[tag] = writer.entry(LONG, writer.add_directory(inner, placed))
        return kept

    main = copied({t: e for t, e in source.main.items() if t not in without}, _POINTERS[:2])
    return writer.finish(main) if main else b"", bool(note and not placed)


def for_result(block: bytes, height: int, width: int, transposed: bool) -> bytes:
    """The block of an upright picture of that size, less its thumbnail, which shows the old one."""
    data, reader = bytearray(block), Reader(block)
    main, details = reader.main, reader.child(reader.main, IFD.Exif)
    if (turn := main.get(Base.Orientation)) and reader.number(main, Base.Orientation) > 1:
        size = _SIZES[turn.kind]
        struct.pack_into(reader.order + _CODES[size], data, turn.at, 1)

    def swap(entries: Directory, across: int, down: int) -> None:
        if across in entries and down in entries:
            one, other = (slice(entries[t].row + 2, entries[t].row + 12) for t in (across, down))
            data[one], data[other] = data[other], data[one]

    for entries, across, down in (
        (main, Base.ImageWidth, Base.ImageLength),
        (details, Base.ExifImageWidth, Base.ExifImageHeight),
    ):
        # By the values, since some cameras state the upright size.
        if (reader.number(entries, across) - reader.number(entries, down)) * (width - height) < 0:
            swap(entries, across, down)
    if transposed:
        swap(main, Base.XResolution, Base.YResolution)
        swap(details, Base.FocalPlaneXResolution, Base.FocalPlaneYResolution)

    link = slice(reader.link, reader.link + 4)
    if len(block[link]) == 4:
        thumbnail = reader.child({0: Entry(LONG, 1, block[link], at=reader.link)}, 0)
        start, length = (int(reader.number(thumbnail, tag)) for tag in (513, 514))
        data[link] = bytes(4)
        if data[start : start + 2] == b"\xff\xd8":
            data[start : start + length] = b"" if start + length >= len(data) else bytes(length)
    return bytes(data)


def in_srgb(block: bytes) -> bytes:
    """A camera that is set to Adobe RGB says so in its raw files too."""
    data, reader = bytearray(block), Reader(block)
    if space := reader.child(reader.main, IFD.Exif).get(Base.ColorSpace):
        struct.pack_into(reader.order + _CODES[_SIZES[space.kind]], data, space.at, 1)
    return bytes(data)
