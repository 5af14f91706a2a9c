"""Every published set of weights. A tag's bytes never change: new weights get a new tag."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from .options import DehazeLiteOptions, DmshnOptions, HdrOptions, Options, SvcLiteOptions

# safetensors: one file with the zoo's record. parts: a pickled state dict for each submodule.
Checkpoint = Literal["safetensors", "parts", "state_dict"]
BUNDLED = "bundled"


@dataclass(frozen=True, kw_only=True)
class Tag:
    name: str  # architecture.tag
    options: Options
    files: Mapping[str, str]  # path → SHA-256
    home: str = BUNDLED  # or the URL that the paths are relative to
    checkpoint: Checkpoint = "safetensors"
    graphs: tuple[str, ...] = ()  # the precisions in which its core comes with the package
    licence: str = "MIT"
    data: str  # what the weights were trained on
    training: str = ""
    limits: str

    @property
    def architecture(self) -> str:
        return self.name.partition(".")[0]

    @property
    def tag(self) -> str:
        return self.name.partition(".")[2]


_HAZE_SETS = (
    "Dense-Haze, NH-HAZE, O-HAZE and I-HAZE (Ancuti et al., 2018–2020) and part of RESIDE's SOTS "
    "outdoor set (Li et al., 2019), with synthetic haze. We found no licence for these sets"
)
_RADIANCE_MAPS = (
    "Captures simulated from 88 radiance maps: Poly Haven (CC0, for 41 inferred from the file "
    "name) and OpenEXR's samples (BSD-3-Clause)"
)
_IMAGENET = ". The encoder started from timm/mobilenetv2_100.ra_in1k (ImageNet-1k, Apache-2.0)"
_PHOTOS_AND_FOG = (
    "Pairs from five haze sets, 1,598 clear photos (ImageNet, BSDS500, COCO, Urban100, Sun-Hays 80, CamVid, "
    "Kodak, RESIDE, Luan et al. 2017, a weather-classification set) and 268 of real fog (test photos of "
    "Fattal, Zhang et al. and Jin et al., a weather-classification set, a drone set, Pexels). Their sorting "
    "into clear and foggy is model-labelled. The haze sets are Dense-Haze, NH-HAZE, O-HAZE, I-HAZE (Ancuti "
    "et al., 2018–2020) and RESIDE's SOTS (Li et al., 2019). We found no licence for the sets or the photos"
) + _IMAGENET
_FEW_SCENES = (
    "Trained on about 230 scenes. Where haze hides everything, the result is a smudge with little "
    "colour; light distant haze is often left."
)
_LOCAL = (
    f"{_FEW_SCENES} It sees only a neighbourhood, so flat areas can come out uneven and large pictures "
    "are blended from tiles."
)
_SIMULATED = (
    "Trained and scored on simulated captures only, at ratios from 2 to 40; no real dual-exposure "
    "sensor was available."
)
_UNEQUAL = (
    f"{_SIMULATED} The variants got unequal training, so their scores are not the paper's ablation."
)
_IDLE_GUIDE = f"{_UNEQUAL} The guidance scales β ended below 0.02, and the branch's later half has next to no effect."


def _bundled(name: str, sha256: str, **fields: Any) -> Tag:
    return Tag(name=name, files={f"{name}.safetensors": sha256}, **fields)


def _paper_hdr(
    name: str, *, limits: str = _UNEQUAL, sha256: str, training: str, **options: Any
) -> Tag:
    encoded = HdrOptions(log=True, phase_marks=True, **options)
    return _bundled(
        name, sha256, options=encoded, data=_RADIANCE_MAPS, training=training, limits=limits
    )


def _authors(name: str, **fields: Any) -> Tag:
    return Tag(
        name=name,
        home=(
            "https://raw.githubusercontent.com/diptamath/Nonhomogeneous_Image_Dehazing/"
            "c6d91207f2423b5a863aa0b095ea5adbf8d78293"
        ),
        checkpoint="parts",
        licence="MIT, © 2020 Sourya Dipta Das",
        data="NH-HAZE (Ancuti, Ancuti and Timofte, 2020)",
        limits=(
            "Made for NH-HAZE's smoke, its validation pictures included. It makes ordinary haze worse "
            "and alters clear photos."
        ),
        **fields,
    )


_ROWS = (
    _bundled(
        "dehaze_lite.v2",
        sha256="81678c6fdb8d77cc77989a00e93cac6861a21aea97e3a23a778dde4b30127c4f",
        options=DehazeLiteOptions(revision=2),
        graphs=("fp32", "int8"),
        data=_PHOTOS_AND_FOG,
        training=(
            "recipe `dehaze_lite`: `dehaze_lite.v1`, then 9,603 steps on two Zen 5 cores. The first 4,103 "
            "had fewer bars, no `darkening` term and no filling of black areas"
        ),
        limits=(
            "It decides per picture whether there is haze, and is sometimes wrong: light distant haze can be "
            "left, and a pale clear scene deepened. On real fog it learned from estimates, not truths. Night "
            "scenes gain little. A faint shape in thick fog can get a dark rim, and opaque smoke comes out mottled."
        ),
    ),
    _bundled(
        "dehaze_lite.v1",
        sha256="60ef3675da299926ee5b486dd3cedb2087834c3fd89c853caee1adb738bc64f2",
        options=DehazeLiteOptions(revision=1),
        data=_HAZE_SETS + _IMAGENET,
        training="recipe `dehaze_lite.v1`: 11,231 steps, best at step 6,661, on one H100",
        limits=f"{_FEW_SCENES} Black bars and dim light switch it off, blank views darken, and it alters some clear photos.",
    ),
    _bundled(
        "dmphn_1_2_4.v1",
        sha256="0c0f62ea8177cd6a679e755776bc4202fbfb0550b52a902c4423a2388d97e113",
        options=Options(),
        data=_HAZE_SETS,
        training="recipe `dmphn_1_2_4`: 3,543 steps on one H100",
        limits=_LOCAL,
    ),
    _bundled(
        "dmshn.v1",
        sha256="03fb2c0924986dda467093e890eb777f754eb37a6b1a2d0fe36e42b2631f2b55",
        options=DmshnOptions(),
        data=_HAZE_SETS,
        training="recipe `dmshn`: 6,761 steps on one H100",
        limits=_LOCAL,
    ),
    _bundled(
        "svc_lite.v2",
        sha256="2616f15d542e85c15b166c000025fe037fa71ae213872610e8efe7e94b85ad0e",
        options=SvcLiteOptions(),
        graphs=("fp32", "int8"),
        data=_RADIANCE_MAPS,
        training=(
            "recipe `svc_lite`, which starts from `svc_lite.v1`: 24,000 steps on one Zen 5 core, then 24,000 with "
            "`flaws` 0.12, `vary` 0.3 and a rate of 5e-4, then 20,000 with 0.06, 0.25 and 4e-4"
        ),
        limits=f"{_SIMULATED} Where the long rows are blurred or shifted, it leans on the short ones, and is softer and noisier.",
    ),
    _bundled(
        "svc_lite.v1",
        sha256="ddded091e0b55e48024c52b199605501f550fe9c6d8442cd12658af9682a948d",
        options=SvcLiteOptions(blocks=4, filters=2, revision=1),
        data=_RADIANCE_MAPS,
        training="recipe `svc_lite.v1`: 57,481 steps on one H100",
        limits=f"{_SIMULATED} It knows one ideal sensor: movement between the exposures leaves comb teeth.",
    ),
    _bundled(
        "svc_nano.v1",
        sha256="18130541487ad485052ee937340f4cce312caca8a048826e57b87e835b335e4e",
        options=SvcLiteOptions(width=32, blocks=2),
        graphs=("fp32", "int8"),
        data=_RADIANCE_MAPS,
        training=(
            "recipe `svc_nano` with two filters: 49,000 steps on one Zen 5 core, then 60,000 with three filters, "
            "`flaws` 0.06, `vary` 0.3 and a rate of 1.5e-3"
        ),
        limits=f"{_SIMULATED} Fine bright detail shows more false colour than with `svc_lite`, and fast movement can leave faint combs.",
    ),
    _paper_hdr(
        "rb.v1",
        sha256="43ee6044e3ac6f5cb33f9f0debc32532dfcbe8530f89e1afb0c65a08d70e401a",
        training="recipe `rb`: 16,261 steps on one H100",
    ),
    _paper_hdr(
        "svc_d.v1",
        sha256="67d33ccf88fc744bddf88c520c06e6b1d54bdd608f8f8248de77deb155241062",
        training="recipe `svc_d`: `rb.v1`, then 6,000 steps on one H100",
        first_layer="svc_d",
    ),
    _paper_hdr(
        "svc3.v1",
        sha256="7e6771e67eced737c15d8f0e37664d6beeb8afcdf959718011923a255df286aa",
        training="recipe `svc3`: `rb.v1`, then 6,000 steps on one H100",
        first_layer="svc3",
    ),
    _paper_hdr(
        "svc5.v1",
        sha256="3551bba821282f030c86af7943fc18e1f2677cd5f88d431611f2985118b75bc0",
        training="recipe `svc5`: `rb.v1`, then 6,000 steps on one H100",
        first_layer="svc5",
    ),
    _paper_hdr(
        "svc7.v1",
        sha256="359ff2544de6525f0ca722160cb3735bbc7ac60a7b0db621c258de9c5ca43b58",
        training="recipe `svc7`: `rb.v1`, then 6,000 steps on one H100",
        first_layer="svc7",
    ),
    _paper_hdr(
        "rb_egb.v1",
        sha256="e2f9f76137a785fddc99f11c96fa693089c1db66869e059308c931ca0f44b288",
        training="recipe `rb_egb`: `rb.v1`, then 4,357 steps on one H100",
        guidance="egb",
        limits=_IDLE_GUIDE,
    ),
    _paper_hdr(
        "svc_egb.v1",
        sha256="af75df1ac1288cc17485a41ddb02541a99c65c38e9f7ed008237548947edc1ec",
        training="recipe `svc_egb`: `rb.v1`, then 10,091 steps on one H100",
        first_layer="svc5",
        guidance="svc_egb",
        limits=_IDLE_GUIDE,
    ),
    _authors(
        "dmphn_1_2_4.nhhaze",
        options=Options(),
        files={
            "checkpoints/DMPHN_1_2_4/decoder_lv1.pkl": "eb578bc623671183c59a94e411548dc721232a3596c5126844c248e43ed11d89",
            "checkpoints/DMPHN_1_2_4/decoder_lv2.pkl": "8026f22540e54103904a3a8fe6e703d26cdd1e54796fa053fe7a10e2e34dfa7b",
            "checkpoints/DMPHN_1_2_4/decoder_lv3.pkl": "b382b3436db27ca55e0b88175c6b70489e8bcca3d6515c0ffc22037db489da26",
            "checkpoints/DMPHN_1_2_4/encoder_lv1.pkl": "43353c02d2757060016601cd115eeba3061ece42a04ce29b26a6312e1e857505",
            "checkpoints/DMPHN_1_2_4/encoder_lv2.pkl": "1749280112b7c6d2058b8258282cc6ff8c8cf9b268d00443d8e47fccec392f07",
            "checkpoints/DMPHN_1_2_4/encoder_lv3.pkl": "2dd47a256b83de5c000734844b7d8b9fffe9a173b8b1a3913742f3eb62d99b00",
        },
    ),
    _authors(
        "dmshn.nhhaze",
        options=DmshnOptions(wiring="authors"),
        files={
            "checkpoints2/DMSHN_1_2_4/ep130_decoder_lv2.pkl": "b070ed5503fb61d6920a5ee5d0b442525928364b96db62b99f94fd5a756fd247",
            "checkpoints2/DMSHN_1_2_4/ep130_decoder_lv3.pkl": "eecd9d63c5318c571a79f776017d89f3b35162a736c41e3b5115c3f91e0dd548",
            "checkpoints2/DMSHN_1_2_4/ep130_encoder_lv2.pkl": "29dad020170119f963497b8e26a9930a98d4f4d37bd3ddcd43b398abc82745d8",
            "checkpoints2/DMSHN_1_2_4/ep130_encoder_lv3.pkl": "ad6c61e78e71856e1a544cd542c4fbbecb62c30c568da6572a7caf58403aaeed",
        },
    ),
)
TAGS = {row.name: row for row in _ROWS}
