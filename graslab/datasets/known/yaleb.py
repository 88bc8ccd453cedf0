"""Extended Yale B, cropped."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.random import Generator

from graslab.datasets.known.data_set import MB, DataSet, Publication, archives_under
from graslab.datasets.known.landmarks import YALE_LANDMARKS
from graslab.datasets.synthetic.files import save
from graslab.datasets.synthetic.heads import CROPPED_VARIETY, Head
from graslab.errors import MissingData
from graslab.formats.files import IMAGES, find, stem, suffix
from graslab.formats.pictures import size_of

# The lights of the synthetic data, as (azimuth, elevation) in degrees.
OBLIQUE = [(35, 15), (35, -20), (50, 0), (60, 20), (70, 0), (60, -20), (85, 20), (95, 0), (85, -20)]
LIGHTS = [(0, 0), (5, 10), (-10, 0), (0, -20), (25, 0), (-20, 10)]
LIGHTS += [(side * azimuth, elevation) for azimuth, elevation in OBLIQUE for side in (1, -1)]


def index(root: Path) -> pd.DataFrame:
    """List the cropped faces, with their person, light direction and lighting subset.

    The uncropped frames have the same names. They are wider than they are tall, and are skipped.
    """
    files = find(root)
    rows = {}
    uncropped = 0
    for path in files:
        found = re.fullmatch(r"yaleB(\d\d)_P00(A([+-]\d+)E([+-]\d+))", stem(path), re.I)
        if not found or suffix(path) not in IMAGES:
            continue
        width, height = size_of(path) or (0, 0)
        if width > height:
            uncropped += 1
            continue
        person = found[1]
        light = found[2].upper()
        rows[person, light] = {
            "path": path,
            "label": person,
            "light": light,
            "azimuth": str(int(found[3])),
            "elevation": str(int(found[4])),
            "subset": str(yale_subset(int(found[3]), int(found[4]))),
            "part": "original" if int(person) <= 10 else "extended",
            "landmarks": YALE_LANDMARKS,
        }
    matrices = [path.name for path in files if re.fullmatch(r"yaleb.*\.mat", path.name, re.I)]
    if not rows and uncropped:
        raise MissingData(f"{root} holds only Yale B's uncropped frames, and not its crops.")
    if not rows and matrices:
        raise MissingData(
            f"{root} holds {matrices[0]}, a form of Yale B that does not say which light each "
            "image is under. The protocols select by the lights."
        )
    return pd.DataFrame([rows[key] for key in sorted(rows)])


def yale_subset(azimuth: float, elevation: float) -> int:
    """Return the lighting subset, from 1 to 5, by the light's angle from the camera's axis.

    Angles are in degrees. These thresholds give the published 7, 12, 12, 14 and 19 lights, which
    thresholds of 25, 50 and 77 degrees do not.
    """
    off_axis = np.degrees(np.arccos(np.cos(np.radians(azimuth)) * np.cos(np.radians(elevation))))
    return 1 + int(np.searchsorted([12, 30, 55, 80], off_axis))


def stand_in(root: Path, random: Generator) -> None:
    """Write synthetic crops of sixteen people under each light, in Yale B's layout."""
    for person in [*range(1, 9), *range(15, 23)]:
        head = Head(random, CROPPED_VARIETY)
        for light in LIGHTS:
            name = "yaleB{:02d}/yaleB{:02d}_P00A{:+04d}E{:+03d}.pgm".format(person, person, *light)
            save(root / "CroppedYale" / name, head.crop(random, (42, 48), *light))


DATA_SET = DataSet(
    folder="yaleb",
    index=index,
    kind="image",
    samples=2414,
    classes=38,
    needs="CroppedYale, with files such as yaleB01/yaleB01_P00A+000E+00.pgm",
    origin="the Extended Yale Face Database B, cropped images (Lee, Ho and Kriegman 2005)",
    publication=Publication(
        "",  # the owners' page leads to no archive
        "Georghiades, Belhumeur and Kriegman, TPAMI 2001; for the crops, Lee, Ho and Kriegman, "
        "TPAMI 2005",
        "for research; not to be put in another public database without Yale's permission",
        archives_under(
            "https://web.archive.org/web/20220127084451id_/"  # the owners' own address is dead
            "http://vision.ucsd.edu/extyaleb/CroppedYaleBZip/",
            {
                "CroppedYale.zip": "sha256:"
                "8bbabf3836d077d60626c9ee3c54c2d2851a8d2c15c8b7e13b9bc162e86ea573"
            },
            58_493_820,
        ),
        size="58 MB",
        unpacked_bytes=300 * MB,
        other_sources=("or Academic Torrents, aad8bf8e6ee5d8a3bf46c7ab5adfacdd8ad36247",),
    ),
    stand_in=stand_in,
)
