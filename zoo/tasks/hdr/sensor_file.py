"""`sensor.toml`, which describes the bare mosaics and dumps beside it."""

import dataclasses
import json
import tomllib
from pathlib import Path
from typing import Any

from ...errors import InputError
from .dumps import Dump
from .sensor import Sensor, check_stated

SENSOR_FILE = "sensor.toml"
LEVEL_KEYS = ("white", "black", "cfa", "phase", "ratio", "offset", "long_white")
DUMP_KEYS = tuple(field.name for field in dataclasses.fields(Dump))


def read_sensor_file(folder: Path) -> dict[str, Any]:
    """The `Sensor` fields that the file in `folder` states."""
    return _read(folder)[0]


def read_dump_layout(folder: Path) -> Dump | None:
    return _read(folder)[1]


def _read(folder: Path) -> tuple[dict[str, Any], Dump | None]:
    path, known = folder / SENSOR_FILE, (*LEVEL_KEYS, *DUMP_KEYS)
    if not path.is_file():
        return {}, None
    try:
        stated = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        if unknown := sorted(stated.keys() - known):
            raise InputError(f"unknown key {unknown[0]}; the keys are {', '.join(known)}")
        layout = {key: stated.pop(key) for key in DUMP_KEYS if key in stated}
        check_stated(stated)
        return stated, Dump.from_keys(layout) if layout else None
    except (InputError, tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path}: {error}") from error


def as_toml(sensor: Sensor) -> str:
    return "".join(f"{key} = {json.dumps(getattr(sensor, key))}\n" for key in LEVEL_KEYS[:5])
