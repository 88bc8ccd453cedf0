"""Draw the figures of docs/ideas.md, all from synthetic faces and clips."""

from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy import ndimage
from tutorials import publish

from graslab.datasets.synthetic import motions
from graslab.datasets.synthetic.heads import Head, as_bytes
from graslab.geometry import padded_basis, principal_angles, tensors
from graslab.report import style

DIMENSION, LIGHTS = 5, 30


def photographed(head, random):
    """One person under random lights, (lights, height, width)."""
    lights = random.uniform([-70, -40], [70, 40], (LIGHTS, 2))
    return np.array([as_bytes(head.lit(*light), random) for light in lights], float)


def as_columns(images):
    return images.reshape(len(images), -1).T


def smallest_angle(a, b):
    return np.degrees(principal_angles(a, b)[0])


def show_row(panels, images, label):
    for panel, image in zip(panels, images, strict=True):
        panel.imshow(image, cmap="gray")
        panel.set(xticks=[], yticks=[], frame_on=False)
    panels[0].set_ylabel(label)


def subspace():
    random = np.random.default_rng(0)
    head = Head(random)
    seen, unseen = photographed(head, random), photographed(head, random)[:DIMENSION]
    basis = padded_basis(as_columns(seen), DIMENSION)
    projected = basis @ (basis.T @ as_columns(unseen))
    rows = {
        f"{DIMENSION} of the\n{LIGHTS} images": seen[:DIMENSION],
        "a basis of\ntheir subspace": basis.T.reshape(unseen.shape),
        "images under\nnew lights": unseen,
        "their projections\non the subspace": projected.T.reshape(unseen.shape),
    }
    figure = style.blank("One face under many lights (synthetic)", 6.4, 5.2)
    grid = figure.subplots(len(rows), DIMENSION)
    for panels, (label, images) in zip(grid, rows.items(), strict=True):
        show_row(panels, images, label)
    return figure


def angles():
    random = np.random.default_rng(0)
    heads = [Head(random) for _ in range(8)]
    gallery, probes = (
        [padded_basis(as_columns(photographed(head, random)), DIMENSION) for head in heads]
        for _ in range(2)
    )
    degrees = np.degrees([[principal_angles(a, b) for b in gallery] for a in probes])
    is_match = np.eye(len(heads), dtype=bool)
    figure = style.blank("Principal angles between sets of faces (synthetic)", 6.4, 3.2)
    panel, order = figure.subplots(), np.arange(1, DIMENSION + 1)
    others, *_ = panel.plot(order, degrees[~is_match].T, color=style.GREY, linewidth=0.7)
    same, *_ = panel.plot(order, degrees[is_match].T, color=style.BLUE, marker=".")
    panel.legend([others, same], ["two people", "one person, under other lights"])
    panel.set(xticks=order, xlabel="angle, from the smallest", ylabel="degrees", ylim=0)
    return figure


def perturbations():
    face = Head(np.random.default_rng(0)).lit(20, 10)
    centre = np.array(face.shape) / 2
    moved = {
        "shifted across": ndimage.shift(face, (0, 1), mode="nearest"),
        "shifted down": ndimage.shift(face, (1, 0), mode="nearest"),
        "turned": ndimage.rotate(face, 3, reshape=False, mode="nearest"),
        "enlarged": ndimage.affine_transform(face, 0.95 * np.eye(2), 0.05 * centre),
    }
    figure = style.blank("A face, and how small warps change it (synthetic)", 6.4, 1.8)
    panels = figure.subplots(1, 1 + len(moved))
    show_row(panels, [face, *(image - face for image in moved.values())], "")
    for panel, title in zip(panels, ["the face", *moved], strict=True):
        panel.set_xlabel(title)
    return figure


def registration():
    """The probe is another photo of the person: turned a little, in other light, with noise."""
    random = np.random.default_rng(0)
    heads = [Head(random) for _ in range(8)]
    faces = [as_bytes(head.lit(10, 10), random).astype(float) for head in heads]
    probe = as_bytes(heads[0].lit(16, 6), random).astype(float)
    probe = ndimage.rotate(probe, 2, reshape=False, mode="nearest")
    shifts, near = np.arange(5), range(-2, 3)

    def chip(face, right=0, down=0):
        return face[8 + down : 56 + down, 8 + right : 56 + right].ravel()

    def as_image(face, shift):
        return chip(face, shift)[:, None]

    def as_subspace(face, shift):
        copies = [chip(face, shift + right, down) for right in near for down in near]
        return np.transpose(copies)

    figure = style.blank("Matching a face that is out of register (synthetic)", 6.4, 3)
    views = {"as one image": as_image, "as the span of its shifted copies": as_subspace}
    for panel, (title, view) in zip(figure.subplots(1, 2), views.items(), strict=True):
        own, *others = [
            [smallest_angle(view(probe, shift), view(face, 0)) for shift in shifts]
            for face in faces
        ]
        grey, *_ = panel.plot(shifts, np.transpose(others), color=style.GREY)
        (blue,) = panel.plot(shifts, own, color=style.BLUE, marker=".")
        panel.set(title=title, xticks=shifts, xlabel="misalignment, in pixels")
        panel.set_ylabel("smallest angle, in degrees")
    names = ["to other people", "to another photo of the same person"]
    figure.legend([grey, blue], names, loc="outside lower center", ncols=2)
    return figure


def unfoldings():
    random = np.random.default_rng(0)
    frames = np.array(list(motions.actor(random, "jack", (48, 48), 40, zoom=False)), float)
    labels = [
        "frames:\nappearance",
        "rows over time:\nhorizontal motion",
        "columns over time:\nvertical motion",
    ]
    figure = style.blank("Three ways to slice a clip of jumping jacks (synthetic)", 6.4, 4.2)
    for mode, panels in enumerate(figure.subplots(3, 5)):
        others = [size for axis, size in enumerate(frames.shape) if axis != mode]
        slices = tensors.unfold(frames, mode).reshape(-1, *others)[14:34:4]
        show_row(panels, slices.mT if mode == 2 else slices, labels[mode])
    return figure


if __name__ == "__main__":
    with TemporaryDirectory() as folder, chdir(folder), style.styled():
        for draw in (subspace, angles, perturbations, registration, unfoldings):
            Path(f"{draw.__name__}.png").write_bytes(style.encode(draw()))
        for picture in Path().glob("*.png"):
            publish(picture)
