"""Decoding picture files to what a viewer shows, with values from 0 to 255."""

import bz2
import io
import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import cv2
import numpy as np
from PIL import ExifTags, Image, ImageOps, ImageSequence
from PIL.TiffImagePlugin import BITSPERSAMPLE, PHOTOMETRIC_INTERPRETATION, PLANAR_CONFIGURATION

from graslab import limits
from graslab.arrays import Array, Size
from graslab.errors import UserError
from graslab.formats.files import UNREADABLE, suffix

FORMATS = ["JPEG", "PNG", "PPM", "TIFF", "BMP", "GIF", "WEBP", "AVIF", "JPEG2000", "DIB", "PCX"]
FORMATS += ["SUN", "TGA"]
ANIMATED = frozenset([".apng", ".avif", ".gif", ".png", ".tif", ".tiff", ".webp"])
SIXTEEN_TO_EIGHT_BITS = 257
WHITE_IS_ZERO, SEPARATE_PLANES = 0, 2  # values of TIFF's tags


def read_image(path: Path, colour: bool = False) -> Array:
    """An upright float32 picture: (height, width), or (height, width, 3) in RGB.

    16-bit values keep their fractions.
    """
    return read_levels(path, colour).astype(np.float32, copy=False)


def read_levels(path: Path, colour: bool = False) -> Array:
    """As `read_image`, but a picture of eight bits stays in bytes."""
    with _opened(path) as (picture, file):
        return _shown(picture, file, colour)


def levels_of(picture: Image.Image) -> Array:
    """Read a picture that is open already as its file would be read. A palette is looked up."""
    return _shown(
        picture, None, colour=Image.getmodebase(picture.mode) != "L" or picture.mode == "P"
    )


def animation_frames(path: Path, colour: bool = False) -> Iterator[tuple[Array, float | None]]:
    """Each frame of an animation, or page of a stack, with its time in seconds if it has one."""
    with _opened(path) as (picture, _):
        seconds = 0.0
        for frame in ImageSequence.Iterator(picture):
            limits.check_pixels(path, *frame.size)
            pixels, milliseconds = _shown(frame, None, colour), frame.info.get("duration")
            yield pixels, seconds if milliseconds else None
            seconds += (milliseconds or 0) / 1000


def is_animated(path: Path) -> bool:
    """Whether a picture file has a second frame of the same size, which a thumbnail is not."""
    if suffix(path) not in ANIMATED:
        return False
    try:
        with _opened(path) as (picture, _):
            if picture.format == "MPO" or not getattr(picture, "is_animated", False):
                return False
            size = picture.size
            picture.seek(1)
            return picture.size == size
    except UserError:
        return False  # decoding will report it, together with any others


def size_of(path: Path) -> Size | None:
    """The width and height that a picture's header states, if it can be read."""
    try:
        with _opened(path) as (picture, _):
            return picture.size
    except UserError:
        return None


@contextmanager
def _opened(path: Path) -> Iterator[tuple[Image.Image, IO[bytes]]]:
    """Any fault while it is open becomes an error that names the file."""
    if suffix(path) in UNREADABLE:
        raise UserError(f"{path}: this format cannot be read; convert it to PNG or JPEG")
    try:
        with warnings.catch_warnings(action="ignore"), _unpacked(path) as file:
            picture = _identified(file)
            limits.check_pixels(path, *picture.size)
            yield picture, file
    except UserError:
        raise
    except Image.DecompressionBombError:
        raise UserError(f"{path}: past the limit of {limits.IMAGE_PIXELS:,} pixels") from None
    except Image.UnidentifiedImageError:
        raise UserError(f"{path}: empty, or not an image") from None
    except NotImplementedError as error:
        raise UserError(f"{path}: {error}") from None
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError, LookupError, TypeError,
            struct.error) as error:  # fmt: skip
        raise UserError(f"{path}: damaged or cut short ({error})") from None


def _unpacked(path: Path) -> IO[bytes]:
    """A file object, since Pillow scrambles a rotated TIFF that it maps by its name."""
    if path.suffix.lower() != ".bz2":
        return path.open("rb")
    with bz2.open(path) as file:
        content = file.read(limits.DECOMPRESSED_BYTES + 1)
    limits.check_unpacked(path, len(content))
    return io.BytesIO(content)


def _identified(file: IO[bytes]) -> Image.Image:
    try:
        return Image.open(file, formats=FORMATS)
    except Image.UnidentifiedImageError:
        import pillow_heif  # asked directly, as a plug-in would change what Pillow does for others

        file.seek(0)
        if not pillow_heif.is_supported(file):
            raise
        return pillow_heif.HeifImageFile(file)


def _shown(picture: Image.Image, file: IO[bytes] | None, colour: bool) -> Array:
    tags = getattr(picture, "tag_v2", {})
    is_deep_tiff = max(tags.get(BITSPERSAMPLE, [8])) > 8
    has_bands = len(picture.getbands()) > 1
    if is_deep_tiff and has_bands and tags.get(PLANAR_CONFIGURATION) == SEPARATE_PLANES:
        raise NotImplementedError("a 16-bit TIFF in separate planes cannot be read; save it as PNG")
    is_deep_rgb = picture.mode in ("RGB", "RGBA") and (is_deep_tiff or _has_deep_tiles(picture))
    is_turned = picture.getexif().get(ExifTags.Base.Orientation, 1) != 1
    picture.load()
    upright = ImageOps.exif_transpose(picture) if is_turned else picture

    if upright.mode.startswith(("I", "F")):
        pixels: Array = np.asarray(upright, np.float32)
        if upright.mode.startswith("I"):
            pixels = pixels / SIXTEEN_TO_EIGHT_BITS
            if tags.get(PHOTOMETRIC_INTERPRETATION) == WHITE_IS_ZERO:
                pixels = 255 - pixels
        return np.dstack([pixels] * 3) if colour else pixels

    opacity = None
    if upright.has_transparency_data:
        upright = upright.convert("RGBA")
        opacity = np.asarray(upright.getchannel("A"), np.float32) / 255
    if file and is_deep_rgb and not is_turned:
        pixels = _deep_colour(file, colour)
    else:
        pixels = np.asarray(upright.convert("RGB" if colour else "L"))
    return pixels if opacity is None else _on_paper(pixels, opacity)


def _has_deep_tiles(picture: Image.Image) -> bool:
    """Whether a PNG or a PPM stores 16 bits a colour."""
    tiles = str(getattr(picture, "tile", ""))
    return {"PNG": ";16" in tiles, "PPM": "65535" in tiles}.get(picture.format or "", False)


def _deep_colour(file: IO[bytes], colour: bool) -> Array:
    """Through OpenCV, as Pillow keeps only the high byte of each colour."""
    file.seek(0)
    flags = cv2.IMREAD_ANYDEPTH | (cv2.IMREAD_COLOR_RGB if colour else cv2.IMREAD_GRAYSCALE)
    pixels = cv2.imdecode(np.frombuffer(file.read(), np.uint8), flags)
    if pixels is None:
        raise NotImplementedError("this 16-bit form cannot be read; save it as PNG")
    return pixels.astype(np.float32) / SIXTEEN_TO_EIGHT_BITS


def _on_paper(pixels: Array, opacity: Array) -> Array:
    """What shows through is white; or black, if all the ink is white."""
    if (opacity == 1).all():
        return pixels
    is_white_ink = (pixels[opacity > 0] == 255).all()
    opacity = opacity[..., None] if pixels.ndim == 3 else opacity
    return opacity * pixels + (1 - opacity) * (0 if is_white_ink else 255)
