"""Each data set's files and folders, filled with generated samples."""

import bz2
import io
from collections.abc import Iterable
from itertools import product
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator
from PIL import Image

from graslab.arrays import Array, Size
from graslab.datasets.actions import GESTURES, KTH_ACTIONS, WEIZMANN_ACTIONS
from graslab.datasets.faces import PIE_LANDMARKS
from graslab.datasets.synthetic import motions
from graslab.datasets.synthetic.heads import Head

OBLIQUE = [(35, 15), (35, -20), (50, 0), (60, 20), (70, 0), (60, -20), (85, 20), (95, 0), (85, -20)]
LIGHTS = [(0, 0), (5, 10), (-10, 0), (0, -20), (25, 0), (-20, 10)]
LIGHTS += [(side * azimuth, elevation) for azimuth, elevation in OBLIQUE for side in (1, -1)]
PHOTO = (128, 192)
BODY_GREY = 95  # an actor is darker, and the scene brighter
CROPPED_VARIETY = 2  # to be told apart under so few lights, people must differ more
CHANGE = {"gallery": 0, "fb": 0.3, "fc": 0.8, "dup1": 0.9, "dup2": 1}


def yaleb(root: Path, random: Generator) -> None:
    for person in [*range(1, 9), *range(15, 23)]:
        head = Head(random, CROPPED_VARIETY)
        for light in LIGHTS:
            name = "yaleB{:02d}/yaleB{:02d}_P00A{:+04d}E{:+03d}.pgm".format(person, person, *light)
            save(root / "CroppedYale" / name, head.crop(random, (42, 48), *light))


def pie(root: Path, random: Generator) -> None:
    from scipy.io import savemat

    flashes = list(product(range(-75, 76, 25), (-15, 5, 30)))
    images = [
        head.crop(random, (32, 32), *flash, ambient, frame=PIE_LANDMARKS).ravel("F")
        for head in [Head(random, CROPPED_VARIETY) for _ in range(12)]
        for ambient in (0.03, 0.3)
        for flash in flashes
    ]
    savemat(
        root / "PIE_pose27.mat", {"fea": images, "gnd": np.repeat(np.arange(1, 13), 42)[:, None]}
    )


def feret(
    root: Path, random: Generator, lists: dict[str, list[str]] | None = None, size: Size = PHOTO
) -> None:
    """NIST's tree: compressed palette TIFFs, ground truths and partitions."""
    codes = {"gallery": "fa010_930831", "fb": "fb010_930831", "fc": "bk010_960521"}
    codes |= {"dup1": "fa010_940128", "dup2": "fb010d_960530"}
    if lists is None:
        lists = {split: [f"{p:05d}{code}" for p in range(1, 15)] for split, code in codes.items()}
        lists["dup1"] = lists["dup1"][:6] + lists["dup2"]
    root /= "colorferet/dvd2/gray_feret_cd1"
    names = {"gallery": "gallery", "fb": "probe_fafb_expression", "fc": "probe_fafc_diffcamera"}
    for split, stems in lists.items():
        name = names.get(split, f"probe_dup_{split[-1]}_temporal")
        write(root / f"partitions/by_previously_reported/feret/{name}.names", "\n".join(stems))
    for stem, image, (right, left) in _portraits(random, lists, size):
        save(root / f"data/images/{stem}.tif.bz2", image, "P")
        truth = "left_eye_coords= {:.0f} {:.0f}\nright_eye_coords= {:.0f} {:.0f}\n"
        write(root / f"data/ground_truths/name_value/{stem}.gnd", truth.format(*left, *right))


def colorferet(root: Path, random: Generator) -> None:
    codes = {"gallery": "930831_fa_a", "fb": "930831_fb", "dup1": "940128_fa", "dup2": "960530_fa"}
    lists = {split: [f"{p:05d}_{code}" for p in range(1, 9)] for split, code in codes.items()}
    root /= "colorferet/dvd1"
    for split, stems in lists.items():
        lines = "".join(f"{stem[:5]} {stem}.ppm\n" for stem in stems)
        write(root / f"doc/partitions/{split.replace('gallery', 'fa')}.txt", lines)
    for stem, image, (right, left) in _portraits(random, lists, PHOTO):
        save(root / f"data/images/{stem[:5]}/{stem}.ppm.bz2", image, "RGB")
        truth = "left_eye_coordinates={:.0f} {:.0f}\nright_eye_coordinates={:.0f} {:.0f}\n"
        path = root / f"data/ground_truths/name_value/{stem[:5]}/{stem}.txt"
        write(path, truth.format(*left, *right))


def _portraits(
    random: Generator, lists: dict[str, list[str]], size: Size
) -> Iterable[tuple[str, Array, Array]]:
    changes = {stem: CHANGE[split] for split, stems in lists.items() for stem in stems}
    for stem, change in changes.items():
        yield stem, *Head(np.random.default_rng(int(stem[:5]))).photo(random, size, change)


def muct(root: Path, random: Generator) -> None:
    lines = ["name,tag,x31,y31,x36,y36"]
    for person in range(12):
        head = Head(random)
        for view, change in {"qa": 0, "ra": 0.7, "rd": 1}.items():
            image, eyes = head.photo(random, PHOTO, change)
            save(root / f"jpg/i{person:03d}{view}-fn.jpg", image)
            lines.append(",".join([f"i{person:03d}{view}-fn", "0", *map(str, eyes.ravel())]))
    write(root / "muct-landmarks/muct76-opencv.csv", "\n".join(lines))


def cambridge(
    root: Path, random: Generator, clips: int = 2, size: Size = (64, 48), frames: int = 18
) -> None:
    for light, gesture, clip in product(range(1, 6), range(len(GESTURES)), range(clips)):
        length = int(random.integers(2 * frames // 3, 4 * frames // 3))
        for k, frame in enumerate(motions.hand(random, gesture, light, size, length)):
            save(root / f"Set{light}/{gesture:04d}/{clip:04d}/frame-{k:04d}.jpg", frame)


def kth(
    root: Path,
    random: Generator,
    people: Iterable[int] = (2, 3, 11),
    size: Size = (96, 72),
    frames: int = 48,
) -> None:
    for person, action, scenario in product(people, KTH_ACTIONS, range(1, 5)):
        if (person, action, scenario) != (13, "handclapping", 3):
            clip = motions.actor(random, action, size, frames, zoom=scenario == 2)
            film(root / f"{action}/person{person:02d}_{action}_d{scenario}_uncomp.avi", clip, size)


def weizmann(root: Path, random: Generator, people: str = "abcd", size: Size = (96, 72)) -> None:
    for person, action in product(people, WEIZMANN_ACTIONS):
        clip = motions.actor(random, action, size, int(random.integers(40, 70)), zoom=False)
        film(root / f"{action}/{person}_{action}.avi", clip, size)


def eth80(root: Path, random: Generator) -> None:
    for name in ("apple", "car", "cow", "cup"):
        kind = random.normal(0, 0.25, (5, 4))
        for number in range(1, 8):
            for k, view in enumerate(motions.turntable(random, kind, 12)):
                save(root / f"{name}{number}/{name}{number}-090-{30 * k:03d}.png", view)


def virus(root: Path, random: Generator) -> None:
    """Noisy rings, whose class is their number of spikes, each at its own rotation."""
    y, x = np.mgrid[-20:21, -20:21]
    ring, angles = np.exp(-(((np.hypot(x, y) - 11) / 4) ** 2)), np.arctan2(y, x)
    for label, group, number in product(range(1, 5), range(1, 6), range(1, 9)):
        spikes = np.cos((3 + label) * angles + random.uniform(0, 2 * np.pi))
        image = 110 + ring * (40 + 12 * spikes) + random.normal(0, 30, ring.shape)
        save(root / f"{label}/{group}/{number}.png", image.clip(0, 255).astype(np.uint8))


def msr_depth(root: Path, random: Generator) -> None:
    size = (40, 30)
    for take, action in _takes():
        frames = np.stack(list(motions.actor(random, action, size, 24, zoom=False)))
        depths = np.where(frames < BODY_GREY, 500 + frames.astype(int), 0)
        write(
            root / f"depth/{take}_sdepth.bin",
            np.r_[len(frames), size, depths.ravel()].astype("<u4").tobytes(),
        )


def msr_skeleton(root: Path, random: Generator) -> None:
    for take, action in _takes():
        joints = motions.skeleton(random, action, int(random.integers(25, 50))).reshape(-1, 3)
        lines = (f"{x:.4f} {y:.4f} {z:.4f} 1\n" for x, y, z in joints)
        write(root / f"skeleton/{take}_skeleton3D.txt", "".join(lines))


def _takes() -> Iterable[tuple[str, str]]:
    actions = ["bend", "jack", "boxing", "handclapping", "wave1"]
    for (number, action), person in product(enumerate(actions, 1), range(1, 7)):
        yield f"a{number:02d}_s{person:02d}_e01", action


def avletters(root: Path, random: Generator) -> None:
    from scipy.io import savemat

    (root / "Lips").mkdir()
    for letter, repetition, speaker in product(range(4), "123", ("One", "Two", "Three")):
        frames = np.stack(list(motions.lips(random, letter, int(random.integers(12, 25)))), axis=-1)
        content = {"siz": frames.shape, "vid": frames.reshape(-1, frames.shape[-1], order="F")}
        savemat(root / f"Lips/{'ABCD'[letter]}{repetition}_{speaker}-lips.mat", content)


def write(path: Path, content: str | bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)


def save(path: Path, image: Array, mode: str = "L") -> None:
    content, suffix = io.BytesIO(), Path(path.name.removesuffix(".bz2")).suffix
    Image.fromarray(image).convert(mode).save(content, Image.registered_extensions()[suffix])
    write(path, bz2.compress(content.getvalue()) if path.suffix == ".bz2" else content.getvalue())


def film(path: Path, frames: Iterable[Array], size: Size) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"FMP4"), 25, size)
    for frame in frames:
        writer.write(cv2.cvtColor(frame, cv2.COLOR_GRAY2BGR))
    writer.release()
