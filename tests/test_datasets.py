import re
import shutil

import numpy as np
import pandas as pd
import pytest
from natsort import natsorted, ns
from numpy.testing import assert_allclose

from graslab.datasets import catalogue
from graslab.datasets.known.weizmann import WEIZMANN_ACTIONS
from graslab.datasets.synthetic.files import save, write
from graslab.errors import UserError
from graslab.formats.files import find
from graslab.formats.pictures import read_image
from graslab.inputs.index import index
from graslab.inputs.reader_options import ReaderOptions
from graslab.inputs.sources import EYES, Source

CLEAN = """path,label,split,eye1_x,eye1_y,eye2_x,eye2_y
img/é 1.png,Zoë,gallery,10.5,20,30,21
img/b.png,007,gallery,11,20,31.25,21
img/c.png,7,probe,10,20,30,21
img/d.png,NA,probe,10,20,30,21
img/e.png,None,probe,10,20,30,21
"""
EUROPEAN = CLEAN.replace(",", ";").replace(".5", ",5").replace(".25", ",25")
SAVED = {
    "bom and crlf": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "semicolons and decimal commas": EUROPEAN.encode(),
    "separator hint": f"sep=;\n{EUROPEAN}".encode(),
    "blank rows": CLEAN.replace("\n", "\n\n,,,,,,\n").encode(),
    "untidy header": CLEAN.replace("label", "Label ").replace("path", " PATH").encode(),
    "backslashes": CLEAN.replace("/", "\\").encode(),
    "windows-1252": CLEAN.encode("cp1252"),
    "utf-16 with tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "a title": f"My faces, 2026\n\n{CLEAN}".encode(),
    "split names in any case": CLEAN.replace("gallery", "Gallery")
    .replace("probe", "PROBE")
    .encode(),
    "eyes in the other order": CLEAN.replace("10,20,30,21", "30,21,10,20").encode(),
    "spare columns": CLEAN.replace("\n", ",,\n").encode(),
    "old mac line ends": CLEAN.replace("\n", "\r").encode(),
}


def listed(path):
    records = index(path, layout="manifest").table.to_dict("records")
    return [(r["path"], r["label"], r["split"], Source.of(r).geometry) for r in records]


@pytest.mark.parametrize("form", SAVED)
def test_a_manifest_as_saved_gives_the_clean_result(tmp_path, form):
    write(tmp_path / "clean.csv", CLEAN)
    write(tmp_path / "saved.csv", SAVED[form])
    assert listed(tmp_path / "saved.csv") == listed(tmp_path / "clean.csv")
    assert [row[1] for row in listed(tmp_path / "saved.csv")] == ["Zoë", "007", "7", "NA", "None"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("31.25", "3l"), "line 3, column 'eye2_x': '3l'"),
        (CLEAN.replace("10.5", "10,5"), "line 2 has more cells"),
        (CLEAN.replace("NA", ""), "'label' is empty"),
        (CLEAN.replace("path", "where"), "no header row"),
        (CLEAN.replace("eye2_y", "eye2y"), "Did you mean 'eye2_y'"),
        (CLEAN.replace("d.png", "c.png"), "twice"),
    ],
)
def test_an_ambiguous_manifest_names_the_cause(tmp_path, text, message):
    write(tmp_path / "m.csv", text)
    with pytest.raises(UserError, match=message):
        index(tmp_path / "m.csv", layout="manifest")


def test_yale_skips_what_is_no_sample(tmp_path):
    for name in ("A+000E+00.pgm", "A+050E-40.pgm.bad", "_Ambient.pgm", ".info", "A-110E+65.pgm"):
        write(tmp_path / f"deep/er/CroppedYale/yaleB11/yaleB11_P00{name}", "")
    (tmp_path / "yaleb").symlink_to(tmp_path / "deep")
    samples = catalogue.load("yaleb", tmp_path).table
    assert samples[["subset", "part"]].to_numpy().tolist() == [["1", "extended"], ["5", "extended"]]


def test_original_pie_frames_take_their_eyes_from_a_file(tmp_path):
    for name in ("04000/ILLUM/27_02.JPG", "04000/illum/27_00.jpg", "04000/lights/27_22.ppm",
                 "04000/ILLUM/05_02.jpg", "04001/ILLUM/27_02.jpg"):  # fmt: skip
        write(tmp_path / "pie/oct_2000-nov_2000" / name, "")
    write(tmp_path / "pie/eyes/pie_illum_c27.txt", "04000 241.5 285 320 284\n")
    write(tmp_path / "pie/eyes/pie_lights_c27.txt", "04000\t253 295\t332 298\r\n")
    samples = catalogue.load("pie", tmp_path).table
    assert samples["lights"].tolist() == ["off", "on", "off"]
    assert_allclose(samples["eye1_x"], [241.5, 253, np.nan])
    assert samples["problem"].map(bool).tolist() == [False, False, True]


def test_the_two_feret_layouts_agree(generated, tmp_path):
    shutil.copytree(generated / "feret", tmp_path / "nist/feret")
    write(
        tmp_path / "nist/feret/colorferet/dvd2/gray_feret_cd1/a/gallery.names", "00099fa010_930831"
    )
    nist, root = catalogue.load("feret", tmp_path / "nist").table, tmp_path / "csu/feret"
    for split, rows in nist.groupby("split"):
        name = {"gallery": "feret_gallery", "fb": "fafb", "fc": "fafc", "train": "trainingcd"}.get(
            split, split
        )
        write(root / f"lists/{name}.srt", " \t".join(rows["sample"] + ".sfi"))
    lines = []
    for row in nist.to_dict("records"):
        save(root / f"source/pgm/{row['sample']}.pgm", np.uint8(read_image(row["path"])))
        for made_by_csu in ("normSep2002pgm", "EBGMSep2002pgm"):
            write(root / made_by_csu / f"{row['sample']}.pgm", "")
        lines.append("\t".join([row["sample"], *map(str, Source.of(row).eyes.ravel())]))
    write(root / "coords.3368", "\n".join(lines))
    csu = catalogue.load("feret", tmp_path / "csu").table
    a, b = (t.sort_values(["split", "sample"]).to_dict("records") for t in (nist, csu))
    assert len(a) == 76 + 30
    for x, y in zip(map(Source.of, a), map(Source.of, b), strict=True):
        assert_allclose(x.eyes, y.eyes)
        assert_allclose(x.decode().values, y.decode().values)


def test_feret_names_missing_images_and_eyes_before_computing(generated, tmp_path, graslab):
    shutil.copytree(generated / "feret", tmp_path / "data/feret")
    next(tmp_path.rglob("00003fa010_930831.tif.bz2")).unlink()
    next(tmp_path.rglob("00005fb010_930831.gnd")).unlink()
    next(tmp_path.rglob("00007fb010_930831.tif.bz2")).write_bytes(b"BZh")
    lines = graslab("run", "feret_fb", code=2).err.splitlines()
    assert [("00003fa" in a, "no eye" in b, "00007fb" in c) for a, b, c in [lines[1:]]] == [
        (1, 1, 1)
    ]
    assert not list(tmp_path.glob("cache/*"))


def test_colour_feret_ignores_thumbnails(generated, tmp_path):
    shutil.copytree(generated / "feret", tmp_path / "feret")
    write(tmp_path / "feret/colorferet/dvd1/a/thumbnails/00001/00001_930831_fa_a.ppm.bz2", "")
    samples = catalogue.load("colorferet", tmp_path).table
    assert all(path.stat().st_size for path in samples["path"])
    assert samples[EYES].notna().all(axis=None)


@pytest.mark.parametrize(
    "layout", ["Set{0}/{1:04d}/0000", "Cambridge_Hand_Gesture/{1}/Set{0}_{1}_0000"]
)
def test_both_cambridge_layouts(tmp_path, layout):
    for light, gesture in ((1, 0), (5, 8)):
        write(tmp_path / "cambridge" / layout.format(light, gesture) / "frame-0000.jpg", "")
    samples = catalogue.load("cambridge", tmp_path).table
    assert samples[["label", "illumination"]].to_numpy().tolist() == [["FL", "1"], ["VC", "5"]]


def test_kth_alignment_files(tmp_path):
    write(tmp_path / "kth/person01_boxing_d4_uncomp.avi", "")
    write(tmp_path / "kth/lui/boxing.txt", "1 4 10 2 50 5 45 110 \n13 3 1 32 1 1 9 9\n")
    write(tmp_path / "kth/KTHBoundingBoxInfo.txt", "Each row...\n1 4 1 1 3 3 17 54 111 92\n")
    (record,) = catalogue.load("kth", tmp_path).table.to_dict("records")
    source = Source.of(record)
    assert source.ends_early
    assert source.tracks["hand"].tolist() == [[9, 49, 4, 94, 114], [10, 49, 4, 94, 114]]
    assert source.tracks["boxes"].tolist() == [[2, 53, 16, 92, 111]]


def test_second_takes_and_masks(tmp_path):
    names = ["weizmann/lena_run2.avi", "weizmann/lena_wave2.avi"]
    for name in [*names, "eth80/cup4/cup4-000-000.png", "eth80/cup4/maps/cup4-000-000-map.png"]:
        write(tmp_path / name, "")
    samples = pd.concat([catalogue.load(name, tmp_path).table for name in ("weizmann", "eth80")])
    assert samples["label"].tolist() == ["run", "wave2", "cup"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("names", [("杨帆", "李娜"), ("Ян", "Ия"), ("é", "王"), ("さくら", "田中")])
def test_unicode_is_exact_however_short(tmp_path, names, encoding):
    rows = [f"photos/img{k}_{j}.jpg,{name}" for k, name in enumerate(names) for j in range(3)]
    write(tmp_path / "m.csv", "\n".join(["path,label", *rows]).encode(encoding))
    assert tuple(index(tmp_path / "m.csv", layout="manifest").table["label"].unique()) == names


def test_labels_that_look_alike_are_one(tmp_path):
    spellings = ["Zoë B", "Zoe\u0308 B", "Zoë\u00a0B", "Zoë  B\u200b"]
    write(tmp_path / "m.csv", "path,label\n" + "".join(f"{len(s)}{s}.png,{s}\n" for s in spellings))
    assert set(index(tmp_path / "m.csv", layout="manifest").table["label"]) == {"Zoë B"}


@pytest.mark.parametrize("column", ["subject", "Actor", "speaker", "Subject ID"])
def test_other_words_for_a_person(tmp_path, column):
    write(tmp_path / "m.csv", f"path,label,{column}\n1.avi,wave,ann\n")
    assert index(tmp_path / "m.csv", layout="manifest").table["person"].tolist() == ["ann"]


def test_two_people_in_one_photo_are_two_samples(tmp_path):
    header = f"path,label,{','.join(EYES)}\n"
    write(tmp_path / "m.csv", header + "a.png,ann,1,1,9,1\na.png,bob,21,1,29,1\n")
    samples = index(tmp_path / "m.csv", options=ReaderOptions(), layout="manifest").table
    assert samples["sample"].tolist() == ["a.png (ann)", "a.png (bob)"]
    write(tmp_path / "m.csv", header + "a.png,ann,1,1,9,1\na.png,bob,1,1,9,1\n")
    with pytest.raises(UserError, match="twice"):
        index(tmp_path / "m.csv", layout="manifest")


def test_uncropped_yale_cannot_pass_for_the_crops(tmp_path):
    name = "yaleB11/yaleB11_P00A+000E+00.pgm"
    save(tmp_path / "yaleb/ExtendedYaleB" / name, np.zeros((480, 640), np.uint8))
    assert "only Yale B's uncropped frames" in catalogue.survey("yaleb", tmp_path).remarks[0]
    save(tmp_path / "yaleb/CroppedYale" / name, np.zeros((192, 168), np.uint8))
    assert catalogue.load("yaleb", tmp_path).table["sample"].tolist() == [f"CroppedYale/{name}"]


def test_the_matrix_form_of_yale_is_named(tmp_path):
    write(tmp_path / "yaleb/YaleB_32x32.mat", "")
    with pytest.raises(UserError, match=r"YaleB_32x32\.mat.*which light"):
        catalogue.load("yaleb", tmp_path)


def test_eth80_in_numbered_folders(tmp_path):
    write(tmp_path / "eth80/1/1/apple1-000-000.png", "")
    samples = catalogue.load("eth80", tmp_path).table
    assert samples[["label", "object"]].to_numpy().tolist() == [["apple", "apple1"]]


def test_weizmann_with_its_second_takes_is_complete(tmp_path, graslab):
    for action in WEIZMANN_ACTIONS:
        takes = ["1", "2"] if action in ("run", "skip", "walk") else [""]
        for name in [f"{p}_{action}" for p in "abcdefgh"] + [f"lena_{action}{t}" for t in takes]:
            write(tmp_path / f"data/weizmann/{name}.avi", "")
    assert re.search(r"complete +93 +10", graslab("data", "check", "weizmann").out)


def test_files_are_found_in_the_natural_order_of_their_whole_paths(tmp_path):
    for folder in ("a2", "a10", "B1", "v1.10", "v1.2/x", "a2/1"):
        for name in ("2.png", "10.png", "1.5.png", "A.tar.bz2", "b"):
            write(tmp_path / folder / name, "")
    found = find(tmp_path)
    assert len(found) == 30
    assert found == natsorted(found[::-1], key=str, alg=ns.PATH | ns.IGNORECASE)


@pytest.mark.parametrize(
    ("name", "file"),
    [("kth", "person{:02d}_boxing_d1_uncomp.avi"), ("cambridge", "Set1/0000/{:04d}/frame-0.jpg")],
)
def test_a_copy_whose_files_repeat_is_a_substitute(tmp_path, name, file):
    for number in range(1, 5):
        write(tmp_path / name / file.format(number), f"clip {number}")
    assert "substitute" not in catalogue.load(name, tmp_path).table
    write(tmp_path / name / file.format(5), "clip 1")
    assert "1 of the 5 files repeat others" in catalogue.survey(name, tmp_path).remarks[-1]
