import shutil

import pytest
from helpers import DEHAZE, haze_set, hazy_bytes, save

from zoo.datasets.pairs import find_pairs
from zoo.datasets.splits import find_sets
from zoo.errors import InputError


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(name)


@pytest.mark.parametrize(
    "pairs",
    [
        {"hazy/1.png": "clear/1.png", "hazy/2.JPG": "clear/2.png"},
        {"HAZY/01_hazy.png": "GT/01_GT.png", "HAZY/02_hazy.png": "GT/02_GT.png"},
        {"hazy/01_indoor_hazy.jpg": "GT/01_indoor_GT.jpg"},
        {"01_hazy.png": "01_GT.png", "02_hazy.png": "02_GT.png"},
        {"hazy/0001_0.8_0.2.jpg": "clear/0001.png", "hazy/0001_1_0.1.jpg": "clear/0001.png"},
        {"0001_0.8_0.2.jpg": "0001.png"},
    ],
)
def test_public_layouts(pairs, tmp_path):
    touch(tmp_path, *pairs, *pairs.values(), "._01_hazy.png", "Thumbs.db")
    found = {pair.input: pair.truth for pair in find_pairs(tmp_path, DEHAZE.examples)}
    assert found == {tmp_path / a: tmp_path / b for a, b in pairs.items()}


def test_faults_are_reported_by_name(tmp_path):
    touch(
        tmp_path,
        "hazy/a.png",
        "clear/b.png",
        "hazy/c.png",
        "hazy/d.png",
        "clear/d.png",
        "clear/d.jpg",
    )
    shutil.copy(tmp_path / "hazy/c.png", tmp_path / "clear/c.png")
    with pytest.raises(InputError) as error:
        find_pairs(tmp_path, DEHAZE.examples)
    for part in (
        "a.png matches no truth",
        "b.png has no input",
        "c.png is a copy",
        "d.jpg and d.png",
    ):
        assert part in str(error.value)


@pytest.mark.parametrize(
    ("size", "message"), [((8, 9), r"a\.png is 8×8.* 9×8"), ((8, 8), r"a\.png is a copy")]
)
def test_faults_in_the_pixels(size, message, tmp_path):
    save(tmp_path / "hazy/a.png", hazy_bytes((8, 8)))
    save(tmp_path / "clear/a.tif", hazy_bytes(size))
    with pytest.raises(InputError, match=message):
        DEHAZE.examples.read(find_pairs(tmp_path, DEHAZE.examples)[0])


def test_splits_never_touch_test_data(tmp_path):
    for folder in ("a/train", "a/val", "a/test", "b/train", "b/test", "c", "d/test", "test"):
        haze_set(tmp_path / folder, size=(8, 8))
    sets = find_sets(tmp_path, DEHAZE.examples, ["c/hazy/0.*"])
    assert [(each.name, len(each.train), len(each.val)) for each in sets] == [
        ("a", 4, 4),
        ("b", 3, 1),
        ("c", 2, 1),
    ]
    assert not any(
        "test" in pair.path.relative_to(tmp_path).parts
        for each in sets
        for pair in each.train + each.val
    )
    with pytest.raises(InputError, match="test folder"):
        find_sets(tmp_path / "a" / "test", DEHAZE.examples, [])
