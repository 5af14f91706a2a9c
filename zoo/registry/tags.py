"""Every published set of weights. A tag's bytes never change: new weights get a new tag."""

from collections.abc import Mapping
from dataclasses import dataclass

from .options import DmshnOptions, Options


@dataclass(frozen=True)
class Tag:
    architecture: str
    tag: str
    options: Options
    licence: str
    data: str  # what the weights were trained on
    files: Mapping[str, str]  # path → SHA-256
    url: str | None = None  # what the paths are relative to; None for `zoo/weights`

    @property
    def name(self) -> str:
        return f"{self.architecture}.{self.tag}"


AUTHORS_TAG = "nhhaze"
_AUTHORS_URL = (
    "https://raw.githubusercontent.com/diptamath/Nonhomogeneous_Image_Dehazing/"
    "c6d91207f2423b5a863aa0b095ea5adbf8d78293"
)
_AUTHORS_LICENCE = "MIT, © 2020 Sourya Dipta Das"
_AUTHORS_DATA = "NH-HAZE (Ancuti, Ancuti and Timofte, 2020)"

_ENTRIES = (
    Tag(
        "dmphn_1_2_4", AUTHORS_TAG, Options(), _AUTHORS_LICENCE, _AUTHORS_DATA,
        {
            "checkpoints/DMPHN_1_2_4/decoder_lv1.pkl":
                "eb578bc623671183c59a94e411548dc721232a3596c5126844c248e43ed11d89",
            "checkpoints/DMPHN_1_2_4/decoder_lv2.pkl":
                "8026f22540e54103904a3a8fe6e703d26cdd1e54796fa053fe7a10e2e34dfa7b",
            "checkpoints/DMPHN_1_2_4/decoder_lv3.pkl":
                "b382b3436db27ca55e0b88175c6b70489e8bcca3d6515c0ffc22037db489da26",
            "checkpoints/DMPHN_1_2_4/encoder_lv1.pkl":
                "43353c02d2757060016601cd115eeba3061ece42a04ce29b26a6312e1e857505",
            "checkpoints/DMPHN_1_2_4/encoder_lv2.pkl":
                "1749280112b7c6d2058b8258282cc6ff8c8cf9b268d00443d8e47fccec392f07",
            "checkpoints/DMPHN_1_2_4/encoder_lv3.pkl":
                "2dd47a256b83de5c000734844b7d8b9fffe9a173b8b1a3913742f3eb62d99b00",
        },
        _AUTHORS_URL,
    ),
    Tag(
        "dmshn", AUTHORS_TAG, DmshnOptions("authors"), _AUTHORS_LICENCE, _AUTHORS_DATA,
        {
            "checkpoints2/DMSHN_1_2_4/ep130_decoder_lv2.pkl":
                "b070ed5503fb61d6920a5ee5d0b442525928364b96db62b99f94fd5a756fd247",
            "checkpoints2/DMSHN_1_2_4/ep130_decoder_lv3.pkl":
                "eecd9d63c5318c571a79f776017d89f3b35162a736c41e3b5115c3f91e0dd548",
            "checkpoints2/DMSHN_1_2_4/ep130_encoder_lv2.pkl":
                "29dad020170119f963497b8e26a9930a98d4f4d37bd3ddcd43b398abc82745d8",
            "checkpoints2/DMSHN_1_2_4/ep130_encoder_lv3.pkl":
                "ad6c61e78e71856e1a544cd542c4fbbecb62c30c568da6572a7caf58403aaeed",
        },
        _AUTHORS_URL,
    ),
)  # fmt: skip

TAGS = {entry.name: entry for entry in _ENTRIES}
