"""What a viewer shows is what is read."""

import bz2
import io
import struct
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pillow_heif
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from graslab import limits
from graslab.datasets.synthetic.files import save
from graslab.errors import UserError
from graslab.formats.clips import is_clip, read_clip
from graslab.formats.pictures import read_image
from graslab.inputs.sources import Source


@pytest.fixture
def picture(random):
    return random.integers(0, 256, (48, 64), np.uint8)


@pytest.fixture
def ramp():
    """Smooth enough for lossy formats, and unlike itself when turned or flipped."""
    y, x = np.indices((48, 64))
    return np.uint8(3 * y + x + 20)


def tiff(planes, photometric, separate=False):
    """An uncompressed TIFF of (channels, height, width) 16-bit values."""
    count, height, width = planes.shape
    pixels = (planes if separate else planes.transpose(1, 2, 0)).astype("<u2").tobytes()
    strips = count if separate else 1
    size = len(pixels) // strips
    tags = {256: [width], 257: [height], 258: [16] * count, 259: [1], 262: [photometric]}
    tags |= {273: [8 + k * size for k in range(strips)], 277: [count], 278: [height]}
    tags |= {279: [size] * strips, 284: [1 + separate]}
    body, entries = pixels, b""
    for tag, values in tags.items():
        value = values[0] if len(values) == 1 else 8 + len(body)
        body += struct.pack(f"<{len(values)}I", *values) if len(values) > 1 else b""
        entries += struct.pack("<HHII", tag, 4, len(values), value)
    directory = struct.pack("<H", len(tags)) + entries + bytes(4)
    return b"II*\0" + struct.pack("<I", 8 + len(body)) + body + directory


def heic(picture):
    content = io.BytesIO()
    pillow_heif.from_pillow(Image.fromarray(picture).convert("RGB")).save(content, quality=100)
    return content.getvalue()


def test_the_heic_reader_has_libheifs_security_fixes():
    assert tuple(map(int, pillow_heif.libheif_version().split("."))) >= (1, 23, 6)


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.pgm", "a.tif.bz2", "a.webp", "a.avif"])
@pytest.mark.parametrize("kept", [0, 0.5])
def test_an_empty_or_halved_file_is_named(tmp_path, name, kept, picture):
    save(path := tmp_path / name, picture)
    assert read_image(path).shape == (48, 64)
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(UserError, match=name):
        read_image(path)


@pytest.mark.parametrize("name", ["a.jfif", "a.avif", "a.webp", "a.jp2", "a.tga"])
def test_the_formats_of_phones_and_browsers(tmp_path, ramp, name):
    save(tmp_path / name, ramp, "RGB")
    assert_allclose(read_image(tmp_path / name), ramp, atol=5)


@pytest.mark.parametrize("name", ["a.heic", "misnamed.jpg"])
def test_heic(ramp, name):
    Path(name).write_bytes(heic(ramp))
    assert_allclose(read_image(Path(name)), ramp, atol=3)


def test_a_bitmap_of_five_and_six_bits(ramp):
    fields = np.uint16(ramp[::-1])
    pixels = (fields >> 3 << 11 | fields >> 2 << 5 | fields >> 3).astype("<u2").tobytes()
    header = struct.pack("<IiiHHI20xIII", 40, 64, 48, 1, 16, 3, 0xF800, 0x7E0, 0x1F)
    Path("a.bmp").write_bytes(b"BM" + struct.pack("<I4xI", 66 + len(pixels), 66) + header + pixels)
    assert_allclose(read_image(Path("a.bmp")), ramp, atol=6)


def test_sixteen_bit_tiffs(ramp):
    deep, path = np.uint16(ramp) * 257, Path("a.tif")
    for planes, photometric in [
        ([deep] * 3, 2),
        ([65535 - deep], 0),  # white is zero
        ([0 * deep] * 3 + [65535 - deep], 5),  # CMYK
    ]:
        path.write_bytes(tiff(np.array(planes), photometric))
        assert_allclose(read_image(path), ramp, atol=1)
    path.write_bytes(tiff(np.array([deep] * 3), 2, separate=True))
    with pytest.raises(UserError, match=r"a\.tif: a 16-bit TIFF in separate planes"):
        read_image(path)


@pytest.mark.parametrize("name", ["a.png", "a.webp", "a.tif"])
@pytest.mark.parametrize("ink", [0, 255])
def test_ink_on_a_transparent_ground_shows(ramp, name, ink):
    opacity = ramp if ink else 255 - ramp
    layers = np.dstack([np.full_like(ramp, ink)] * 3 + [opacity])
    Image.fromarray(layers).save(name, lossless=True)
    assert_allclose(read_image(Path(name)), ramp, atol=0.01)


def test_a_transparent_colour_of_a_palette_is_paper(ramp):
    Image.fromarray(ramp).convert("P").save("a.gif", transparency=20, optimize=False)
    assert_array_equal(read_image(Path("a.gif")), np.where(ramp == 20, 255, ramp))


@pytest.mark.parametrize("name", ["a.gif", "a.tif", "a.png", "a.webp"])
def test_an_animation_is_a_clip(name, random):
    frames = random.integers(0, 256, (6, 12, 16), np.uint8)
    first, *rest = map(Image.fromarray, frames)
    first.save(name, save_all=True, append_images=rest, lossless=True, duration=40)
    assert is_clip(Path(name))
    assert_array_equal(read_clip(Path(name)).frames, frames)
    first.save(name)
    assert not is_clip(Path(name))


def test_a_thumbnail_is_no_second_frame(picture):
    page = Image.fromarray(picture)
    page.save("a.tif", save_all=True, append_images=[page.resize((8, 6))])
    assert not is_clip(Path("a.tif"))


def test_a_format_that_cannot_be_read_says_what_to_do():
    with pytest.raises(UserError, match=r"a\.dng: .*convert it"):
        read_image(Path("a.dng"))


def test_importing_graslab_changes_no_other_library():
    state = "(cv2.utils.logging.getLogLevel(), dict(os.environ), av.logging.get_level())"
    imports = "import graslab.api, graslab.formats.videos"
    code = f"import os, av, cv2, sklearn; before = {state}; {imports}; assert before == {state}"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("name", ["a.jpg", "a.tif", "a.png", "a.webp"])
def test_a_recorded_rotation_is_undone(ramp, name):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(ramp)).save(name, exif=exif)
    assert_allclose(read_image(Path(name)), ramp, atol=5)


def test_sixteen_bits_stay_distinct(tmp_path):
    cv2.imwrite(str(tmp_path / "a.png"), np.uint16([[100, 200, 1000]]))
    assert_allclose(read_image(tmp_path / "a.png") * 257, [[100, 200, 1000]], rtol=1e-6)


@pytest.mark.parametrize("name", ["a.png", "a.ppm", "a.tif"])
def test_sixteen_bit_colour_stays_distinct(name):
    cv2.imwrite(name, np.uint16([[[v] * 3 for v in (100, 200, 1000)]]))
    assert_allclose(read_image(Path(name)) * 257, [[100, 200, 1000]], rtol=1e-3)


@pytest.mark.parametrize("name", ["a.png", "a.gif", "a.tif"])
def test_palettes_give_their_greys(tmp_path, picture, name):
    image = Image.fromarray(255 - picture).convert("P")
    image.putpalette([255 - level for level in range(256) for _ in "rgb"])
    image.save(tmp_path / name)
    assert_array_equal(read_image(tmp_path / name), picture)


@pytest.mark.parametrize("mode", ["RGBA", "LA"])
def test_alpha_is_not_a_colour(tmp_path, picture, mode):
    save(tmp_path / "a.png", picture, mode)
    assert_array_equal(read_image(tmp_path / "a.png"), picture)


def test_frames_come_in_numeric_order(tmp_path):
    for k in (1, 2, 10):
        save(tmp_path / f"clip/frame{k}.png", np.full((4, 4), k, np.uint8))
    assert read_clip(tmp_path / "clip").frames[:, 0, 0].tolist() == [1, 2, 10]


def test_nan_names_the_sample(tmp_path):
    Image.fromarray(np.float32([[1, np.nan]])).save(tmp_path / "a.tif")
    with pytest.raises(UserError, match=r"a\.tif: holds NaN"):
        Source(tmp_path / "a.tif").decode()


def test_limits(tmp_path, monkeypatch):
    (tmp_path / "wide.pgm").write_bytes(b"P5 10000 9000 255\n")
    (tmp_path / "vast.pgm").write_bytes(b"P5 90000 90000 255\n")
    (tmp_path / "bomb.tif.bz2").write_bytes(bz2.compress(bytes(2**21)))
    monkeypatch.setattr(limits, "DECOMPRESSED_BYTES", 2**20)
    for name in ("wide.pgm", "vast.pgm", "bomb.tif.bz2"):
        with pytest.raises(UserError, match=f"{name}.*past the limit"):
            read_image(tmp_path / name)
