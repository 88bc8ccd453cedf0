"""Stick figures, hands, mouths and turning objects."""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from graslab.arrays import Array, Size
from graslab.datasets.synthetic.heads import as_bytes, texture


class Action(NamedTuple):
    """Limbs swing about a mean, in radians from straight down: (mean, swing) for each side."""

    period: float  # frames
    speed: float = 0  # heights a frame
    arms: tuple[float, float, float, float] = (0.15, 0, -0.15, 0)
    legs: tuple[float, float, float, float] = (0.08, 0, -0.08, 0)
    knees: tuple[float, float] = (0, 0)
    hop: float = 0
    lean: float = 0


ACTIONS = {
    "walking": Action(28, 0.022, (0, 0.4, 0, -0.4), (0, -0.4, 0, 0.4), (0.2, 0.2)),
    "jogging": Action(21, 0.036, (0, 0.6, 0, -0.6), (0.1, -0.5, 0.1, 0.5), (0.6, 0.6), 0.02),
    "running": Action(17, 0.05, (0, 0.8, 0, -0.8), (0.2, -0.7, 0.2, 0.7), (0.9, 0.9), 0.03),
    "boxing": Action(18, arms=(1.1, 0.5, 1.1, -0.5)),
    "handclapping": Action(20, arms=(0.6, 0.9, -0.6, -0.9)),
    "handwaving": Action(32, arms=(1.9, 1.0, -1.9, -1.0)),
    "bend": Action(60, lean=0.8),
    "jack": Action(27, 0, (1.5, 1.3, -1.5, -1.3), (0.2, 0.15, -0.2, -0.15), hop=0.03),
    "jump": Action(15, 0.024, (0, 0.3, 0, 0.3), (0.25, -0.2, 0.25, -0.2), (0.5, 0.5), 0.07),
    "pjump": Action(15, hop=0.07),
    "side": Action(16, 0.027, legs=(0.22, 0.2, -0.22, -0.2), hop=0.04),
    "skip": Action(14, 0.032, (0, 0.4, 0, -0.4), (0.2, -0.3, 0.1, 0.2), (0.4, 1.4), 0.05),
    "wave1": Action(28, arms=(2.2, 0.7, -0.15, 0)),
}
ACTIONS |= {"walk": ACTIONS["walking"], "run": ACTIONS["running"], "wave2": ACTIONS["handwaving"]}


def actor(random: Generator, name: str, size: Size, frames: int, zoom: bool) -> Iterator[Array]:
    """Someone standing or crossing the frame, to either side, in a style of their own."""
    action, (width, height) = ACTIONS[name], size
    scene = random.uniform(120, 190) + 5 * texture(random, (height, width), 1.5)
    scene += np.linspace(-15, 15, height)[:, None]
    shirt, trousers = random.uniform(15, 85, 2)
    sampling_interval, vigour, build = random.uniform(0.85, 1.15, 3)
    facing, phase = random.choice([-1, 1]), random.uniform(0, 2 * np.pi)
    tall, centre = height * random.uniform(0.5, 0.62), width * random.uniform(0.42, 0.58)
    for t in range(frames):
        beat = phase + 2 * np.pi * sampling_interval * t / action.period
        unit = tall * (1 + 0.25 * zoom * np.sin(t / 12))
        x = centre + facing * action.speed * sampling_interval * tall * (t - frames / 2)
        hip = np.array([(x + width / 2) % (2 * width) - width / 2, 0.55 * height])
        hip[1] -= action.hop * unit * np.sin(beat)
        frame = scene.astype(np.uint8)
        for part, start, end, girth in _body(action, beat, vigour):
            a, b = (hip + unit * point * [facing, 1] for point in (start, end))
            _stroke(frame, a, b, shirt if part else trousers, girth * build * unit)
        yield as_bytes(frame, random)


def _body(action: Action, beat: float, vigour: float) -> Iterator[tuple[bool, Array, Array, float]]:
    """Each part, relative to the hip and the height: is it upper, its two ends and its girth."""
    hip, lean = np.zeros(2), np.pi - action.lean * (1 + np.sin(beat))
    neck = _limb(hip, lean, 0.3)
    yield True, hip, neck, 0.16
    yield True, _limb(neck, lean, 0.1), _limb(neck, lean, 0.13), 0.12
    for side in (0, 1):
        arm, leg = (
            a[2 * side] + a[2 * side + 1] * vigour * np.sin(beat)
            for a in (action.arms, action.legs)
        )
        knee = _limb(hip, leg, 0.25)
        bent = action.knees[side] * (1 + 0.5 * np.cos(beat) * np.sign(action.legs[2 * side + 1]))
        yield True, neck, _limb(neck, arm, 0.36), 0.05
        yield False, hip, knee, 0.085
        yield False, knee, _limb(knee, leg - bent, 0.25), 0.065


def skeleton(random: Generator, name: str, frames: int) -> Array:
    """(frames, 20, 3): points along a stick figure, in metres from a camera."""
    action, (sampling_interval, vigour) = ACTIONS[name], random.uniform(0.85, 1.15, 2)
    place, poses = random.normal([0, 0, 2.5], 0.2), []
    for t in range(frames):
        parts = list(_body(action, 2 * np.pi * sampling_interval * t / action.period, vigour))
        ends = [point for _, start, end, _ in parts for point in (start, end)]
        poses.append(ends + [(start + end) / 2 for _, start, end, _ in parts[:4]])
    flat = 1.7 * np.pad(poses, ((0, 0), (0, 0), (0, 1)))
    return flat + place + random.normal(0, 0.01, flat.shape)


def lips(random: Generator, letter: int, frames: int) -> Iterator[Array]:
    """A mouth that opens once or twice, and widens or narrows as it does."""
    openings, widening = 1 + letter % 2, (-1) ** (letter // 2)
    centre = random.normal([20, 15], 0.7)
    for done in np.linspace(0, 1, frames):
        opening, frame = np.sin(np.pi * openings * done) ** 2, np.full((30, 40), 150, np.uint8)
        half = np.array([8 + 4 * widening * opening, 0])
        _stroke(frame, centre - half, centre + half, 40, 2 + 9 * opening)
        yield as_bytes(frame, random)


def hand(random: Generator, gesture: int, light: int, size: Size, frames: int) -> Iterator[Array]:
    """Flat, spread or V-shaped; turning left, turning right or contracting."""
    shape, motion = divmod(gesture, 3)
    fingers = np.array([[-0.15, -0.05, 0.05, 0.15], [-0.5, -0.17, 0.17, 0.5], [-0.25, 0.25]][shape])
    wrist = np.array(size) * random.normal([0.5, 0.95], 0.02)
    reach, tilt = size[1] * random.uniform(0.85, 1.05), random.normal(np.pi, 0.08)
    y, x = np.indices(size[::-1]) / size[0] - 0.45
    shading = np.float32(1 + (light < 5) * (x * (-1) ** light + y * (-1) ** (light // 2)))
    for done in np.linspace(0, 1, frames):
        angle, frame = tilt + (0.8, -0.8, 0)[motion] * done, np.full(size[::-1], 30, np.uint8)
        palm = _limb(wrist, angle, 0.35 * reach)
        _stroke(frame, wrist, palm, 160, 0.24 * reach)
        for spread in fingers:
            tip = _limb(palm, angle + spread, reach * (0.5 - 0.33 * done * (motion == 2)))
            _stroke(frame, palm, tip, 170, 0.06 * reach)
        yield as_bytes(frame * shading, random)


def turntable(random: Generator, kind: Array, views: int) -> Iterator[Array]:
    """Views of one object. `kind` is its class's balls, (count, 4): x, y, z and radius."""
    balls, greys = kind + random.normal(0, 0.07, kind.shape), random.uniform(90, 230, len(kind))
    for turn in np.linspace(0, 2 * np.pi, views, endpoint=False):
        across, depth = (
            np.array([[np.cos(turn), np.sin(turn)], [-np.sin(turn), np.cos(turn)]])
            @ balls[:, [0, 2]].T
        )
        frame = np.full((32, 32), 40, np.uint8)
        for k in np.argsort(depth):
            centre = 16 + 14 * np.array([across[k], balls[k, 1]])
            _stroke(frame, centre, centre, greys[k], 6 + 14 * abs(balls[k, 3]))
        yield as_bytes(frame, random)


def _limb(start: Array, angle: float, length: float) -> Array:
    return start + length * np.array([np.sin(angle), np.cos(angle)])


def _stroke(frame: Array, start: Array, end: Array, grey: float, girth: float) -> None:
    a, b = (np.rint(16 * point).astype(int).tolist() for point in (start, end))
    cv2.line(frame, a, b, grey, max(1, round(girth)), cv2.LINE_AA, shift=4)
