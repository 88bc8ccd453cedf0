"""A table gives exactly its values however it is written, or else a question."""

import gzip
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from graslab.datasets.synthetic.files import write
from graslab.errors import Questions
from graslab.formats.tables import read_table
from graslab.inputs.gallery import Gallery
from graslab.inputs.index import index
from graslab.inputs.reader_options import ReaderOptions

ROWS = 9
STAMPS = {
    "none": None,
    "seconds": lambda k, mark: f"{k / 4:.2f}".replace(".", mark),
    "epoch": lambda k, mark: str(1_700_000_000_000 + 250 * k),
    "iso": lambda k, mark: f"2024-03-05T10:00:{k / 4:06.3f}",
    "with a space": lambda k, mark: f"2024-03-05 10:00:{k / 4:06.3f}",
    "day first": lambda k, mark: f"25.03.2024 10:00:{k / 4:06.3f}",
    "time of day": lambda k, mark: f"10:00:{k / 4:06.3f}".replace(".", mark),
}
TITLES = [[], ["Trial 3, left hand", ""], ["# rate: 50.5 Hz"]]
MARKERS = ["", "NA", "NaN", "<NA>", "-nan", "#N/A"]


def written(values, separator, mark, header, title, ending, marker, stamp):
    def cell(text):
        must_be_quoted = separator.strip() in text if separator != " " else not text or " " in text
        return f'"{text}"' if must_be_quoted and separator != "\t" else text

    rows = [["time"] * bool(stamp) + ["ax", "ay", "az"]] * header
    for k, row in enumerate(values):
        numbers = [marker if np.isnan(v) else f"{v:.3f}".replace(".", mark) for v in row]
        rows.append([stamp(k, mark), *numbers] if stamp else numbers)
    return ending.join([*title, *(separator.join(map(cell, row)) for row in rows), ""])


@pytest.mark.slow
@pytest.mark.parametrize("stamp", STAMPS)
@pytest.mark.parametrize("separator", [",", ", ", ";", "\t", "|", " "])
def test_every_way_of_writing_a_table_gives_its_values_or_a_question(separator, stamp):
    random, asked = np.random.default_rng(0), 0
    ways = list(product(".,", [True, False], TITLES, ["\n", "\r\n", "\r"], MARKERS))
    for mark, header, title, ending, marker in ways:
        values = (random.normal(size=(ROWS, 3)) * 10.0 ** random.integers(0, 4)).round(3)
        values[random.integers(ROWS), random.integers(3)] = np.nan
        text = written(values, separator, mark, header, title, ending, marker, STAMPS[stamp])
        Path("a.csv").write_bytes(text.encode())
        try:
            table = read_table(Path("a.csv"))
        except Questions:
            asked += 1
            continue
        assert not header or table.names[-1] == "az", text
        assert len(table.names) == 3 + (stamp != "none"), text
        assert_array_equal(table.matrix(table.names[-3:]), values, text)
        if stamp != "none":
            steps = np.diff(table.matrix(table.names[:1]), axis=0)
            assert_allclose(steps, 250 if stamp == "epoch" else 0.25, atol=1e-5, err_msg=text)
    assert asked <= len(ways) / 4


def series_of(*texts, **keys):
    for k, text in enumerate(texts):
        write(Path(f"own/{k}/a.csv"), text)
    gallery = Gallery.of(index("own", options=ReaderOptions(kind="series", **keys)))
    return [sample.load() for sample in gallery.samples]


def test_the_decimal_mark_is_that_of_the_whole_gallery():
    counted = "n;x\n" + "".join(f"{98 + k};21.{861 - k * k}\n" for k in range(5))
    assert series_of(counted, counted)[0][0] == 21.861
    unclear, clear = "x\ty\n1,250\t0\n3,500\t1\n0\t0\n", "x\ty\n0,5\t1\n2\t0\n1\t3\n"
    assert series_of(unclear, clear)[0][0, 0] == 1.25
    with pytest.raises(Questions, match=r"dialect\.decimal"):
        series_of(unclear, unclear)
    assert series_of(unclear, unclear, dialect={"decimal": "point"})[0][0, 0] == 1250


def test_one_column_of_decimal_commas_is_known_by_its_header():
    assert series_of(*["load\n1,5\n-2,25\n3\n0,5\n"] * 2)[0].ravel().tolist() == [
        1.5,
        -2.25,
        3,
        0.5,
    ]


def test_rows_that_are_empty_in_every_channel_are_time_steps():
    text = "x,y\n1,5\n,\n3,1\nNaN,NaN\n1,3\n"
    assert series_of(text, text)[0].tolist() == [[1, 5], [2, 3], [3, 1], [2, 2], [1, 3]]


def test_lines_that_are_no_rows_are_named(caplog):
    text = "Trial 3\nx,y\n1,5\n3,1\n# paused\n2,7\n0,2\nTotal,15\n"
    assert len(series_of(text, text)[0]) == 4
    assert all(line in caplog.text for line in ("Trial 3", "# paused", "Total,15"))


@pytest.mark.parametrize(
    "names", [range(20), np.arange(400, 440, 2), pd.date_range("2020", periods=20).astype(str)]
)
def test_a_header_of_numbers_or_dates_is_no_sample(random, names):
    table = pd.DataFrame(random.normal(size=(12, 20)).round(2), columns=names)
    table.assign(species=["Ann", "Max"] * 6).to_csv("wide.csv", index=False)
    gallery = Gallery.of(index("wide.csv"))
    assert_allclose([sample.load()[:, 0] for sample in gallery.samples], table)


def test_a_compressed_table_is_read():
    Path("a.csv.gz").write_bytes(gzip.compress(b"x,y\n1,2\n3,5\n"))
    assert read_table(Path("a.csv.gz")).matrix("xy").tolist() == [[1, 2], [3, 5]]
