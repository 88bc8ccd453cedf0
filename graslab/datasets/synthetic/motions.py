"""Generating clips of stick figures, hands and mouths, and views of turning objects."""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from graslab.arrays import Array, Size
from graslab.datasets.synthetic.heads import as_bytes, texture


class Action(NamedTuple):
    """The parameters of a stick figure's periodic movement.

    `arms` and `legs` each give (mean, swing) for one side and then the other, in radians from
    straight down.
    """

    period: float  # frames
    speed: float = 0  # body heights per frame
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
    """Yield the frames of a stick figure that performs the action `name`, in a random style.

    The figure stands in place or crosses the frame, facing either way. With `zoom`, its size varies
    over time.
    """
    action = ACTIONS[name]
    width, height = size
    scene = random.uniform(120, 190) + 5 * texture(random, (height, width), 1.5)
    scene += np.linspace(-15, 15, height)[:, None]
    shirt, trousers = random.uniform(15, 85, 2)
    tempo, vigour, build = random.uniform(0.85, 1.15, 3)
    facing = random.choice([-1, 1])
    phase = random.uniform(0, 2 * np.pi)
    tall = height * random.uniform(0.5, 0.62)
    centre = width * random.uniform(0.42, 0.58)
    for t in range(frames):
        cycle_angle = phase + 2 * np.pi * tempo * t / action.period
        unit = tall * (1 + 0.25 * zoom * np.sin(t / 12))
        x = centre + facing * action.speed * tempo * tall * (t - frames / 2)
        hip = np.array([(x + width / 2) % (2 * width) - width / 2, 0.55 * height])
        hip[1] -= action.hop * unit * np.sin(cycle_angle)
        frame = scene.astype(np.uint8)
        for is_upper, start, end, thickness in _body(action, cycle_angle, vigour):
            a, b = (hip + unit * point * [facing, 1] for point in (start, end))
            _stroke(frame, a, b, shirt if is_upper else trousers, thickness * build * unit)
        yield as_bytes(frame, random)


def _body(
    action: Action, cycle_angle: float, vigour: float
) -> Iterator[tuple[bool, Array, Array, float]]:
    """Yield each part of a posed figure: whether it is above the hip, its ends and its thickness.

    Positions are relative to the hip, and lengths are in body heights.
    """
    hip = np.zeros(2)
    lean = np.pi - action.lean * (1 + np.sin(cycle_angle))
    neck = _limb(hip, lean, 0.3)
    yield True, hip, neck, 0.16
    yield True, _limb(neck, lean, 0.1), _limb(neck, lean, 0.13), 0.12
    for side in (0, 1):
        arm_mean, arm_swing = action.arms[2 * side], action.arms[2 * side + 1]
        leg_mean, leg_swing = action.legs[2 * side], action.legs[2 * side + 1]
        arm = arm_mean + arm_swing * vigour * np.sin(cycle_angle)
        leg = leg_mean + leg_swing * vigour * np.sin(cycle_angle)
        knee = _limb(hip, leg, 0.25)
        bent = action.knees[side] * (1 + 0.5 * np.cos(cycle_angle) * np.sign(leg_swing))
        yield True, neck, _limb(neck, arm, 0.36), 0.05
        yield False, hip, knee, 0.085
        yield False, knee, _limb(knee, leg - bent, 0.25), 0.065


def skeleton(random: Generator, name: str, frames: int) -> Array:
    """Generate 20 joints of a moving stick figure, (frames, 20, 3), in metres from a camera."""
    action = ACTIONS[name]
    tempo, vigour = random.uniform(0.85, 1.15, 2)
    place = random.normal([0, 0, 2.5], 0.2)
    poses = []
    for t in range(frames):
        parts = list(_body(action, 2 * np.pi * tempo * t / action.period, vigour))
        ends = []
        for _, start, end, _ in parts:
            ends += [start, end]
        midpoints = [(start + end) / 2 for _, start, end, _ in parts[:4]]
        poses.append(ends + midpoints)
    flat = 1.7 * np.pad(poses, ((0, 0), (0, 0), (0, 1)))
    return flat + place + random.normal(0, 0.01, flat.shape)


def lips(random: Generator, letter: int, frames: int) -> Iterator[Array]:
    """Yield the frames of a mouth that opens once or twice, and widens or narrows, by `letter`."""
    openings = 1 + letter % 2
    widening = (-1) ** (letter // 2)
    centre = random.normal([20, 15], 0.7)
    for progress in np.linspace(0, 1, frames):
        opening = np.sin(np.pi * openings * progress) ** 2
        frame = np.full((30, 40), 150, np.uint8)
        half = np.array([8 + 4 * widening * opening, 0])
        _stroke(frame, centre - half, centre + half, 40, 2 + 9 * opening)
        yield as_bytes(frame, random)


def hand(random: Generator, gesture: int, light: int, size: Size, frames: int) -> Iterator[Array]:
    """Yield the frames of one of nine hand gestures, numbered from 0.

    The hand is flat, spread or V-shaped, and it turns left, turns right or contracts. A `light`
    from 1 to 4 shines from a corner, and 5 is even.
    """
    shape, motion = divmod(gesture, 3)
    fingers = np.array([[-0.15, -0.05, 0.05, 0.15], [-0.5, -0.17, 0.17, 0.5], [-0.25, 0.25]][shape])
    wrist = np.array(size) * random.normal([0.5, 0.95], 0.02)
    reach = size[1] * random.uniform(0.85, 1.05)
    tilt = random.normal(np.pi, 0.08)
    y, x = np.indices(size[::-1]) / size[0] - 0.45
    unevenness = 1 if light < 5 else 0
    shading = np.float32(1 + unevenness * (x * (-1) ** light + y * (-1) ** (light // 2)))
    contraction = 0.33 if motion == 2 else 0
    for progress in np.linspace(0, 1, frames):
        angle = tilt + (0.8, -0.8, 0)[motion] * progress
        frame = np.full(size[::-1], 30, np.uint8)
        palm = _limb(wrist, angle, 0.35 * reach)
        _stroke(frame, wrist, palm, 160, 0.24 * reach)
        for spread in fingers:
            tip = _limb(palm, angle + spread, reach * (0.5 - contraction * progress))
            _stroke(frame, palm, tip, 170, 0.06 * reach)
        yield as_bytes(frame * shading, random)


def turntable(random: Generator, kind: Array, views: int) -> Iterator[Array]:
    """Yield views from all around one random object, which is a cluster of balls.

    `kind` gives the typical balls of the object's class, (count, 4): x, y, z and radius.
    """
    balls = kind + random.normal(0, 0.07, kind.shape)
    greys = random.uniform(90, 230, len(kind))
    for turn in np.linspace(0, 2 * np.pi, views, endpoint=False):
        rotation = np.array([[np.cos(turn), np.sin(turn)], [-np.sin(turn), np.cos(turn)]])
        across, depth = rotation @ balls[:, [0, 2]].T
        frame = np.full((32, 32), 40, np.uint8)
        for k in np.argsort(depth):
            centre = 16 + 14 * np.array([across[k], balls[k, 1]])
            _stroke(frame, centre, centre, greys[k], 6 + 14 * abs(balls[k, 3]))
        yield as_bytes(frame, random)


def _limb(start: Array, angle: float, length: float) -> Array:
    """Return the far end of a limb, whose angle is in radians from straight down."""
    return start + length * np.array([np.sin(angle), np.cos(angle)])


def _stroke(frame: Array, start: Array, end: Array, grey: float, thickness: float) -> None:
    """Draw an anti-aliased line on a frame, to a sixteenth of a pixel."""
    a, b = (np.rint(16 * point).astype(int).tolist() for point in (start, end))
    cv2.line(frame, a, b, grey, max(1, round(thickness)), cv2.LINE_AA, shift=4)
