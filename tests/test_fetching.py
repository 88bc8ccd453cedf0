"""`data fetch`, against a server on loopback with archives in the owners' layouts."""

import hashlib
import io
import tarfile
import zipfile
from dataclasses import replace
from pathlib import Path

import pytest

from graslab.datasets import catalogue, fetching
from graslab.datasets.catalogue import DATASETS

# Which of a stand-in's files an archive holds, and under what name.
LAYOUTS = {
    "kth": lambda archive, file: file.parent.name == archive[:-4] and file.name,
    "weizmann": lambda archive, file: file.parent.name == archive[:-4] and file.name,
    "yaleb": lambda archive, file: str(file),
    "eth80": lambda archive, file: f"eth80-cropped256/{file}",
    "virus": lambda archive, file: f"Virus-734da88/{file}",
    "muct": lambda archive, file: archive.split("-")[1] == muct_part(file) and str(file),
}


def republish(monkeypatch, name, **changes):
    publication = replace(DATASETS[name].publication, **changes)
    monkeypatch.setitem(DATASETS, name, replace(DATASETS[name], publication=publication))


def muct_part(file):
    return file.name[5] if file.suffix == ".jpg" else "landmarks"


def pack(path, files):
    if path.suffix == ".zip":
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in files.items():
                archive.writestr(name, content)
        return
    with tarfile.open(path, "w:gz") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            if isinstance(content, Path):
                member.type, member.linkname, content = tarfile.SYMTYPE, str(content), b""
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))


def checksum(kind, content):
    if kind == "git":
        return "git:" + hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()
    return kind and f"{kind}:{hashlib.new(kind, content).hexdigest()}"


@pytest.fixture
def publish(generated, mirror, monkeypatch):
    """Serve a stand-in, and take it for the whole of its data set."""

    def serve(name, extra=None):
        root = generated / DATASETS[name].folder
        publication, archives = DATASETS[name].publication, []
        files = [path.relative_to(root) for path in root.rglob("*") if path.is_file()]
        for archive in publication.archives:
            names = {LAYOUTS[name](archive.name, file): file for file in files}
            contents = {key: (root / file).read_bytes() for key, file in names.items() if key}
            pack(mirror / archive.name, (extra or {}) | contents)
            own = checksum(archive.checksum.split(":")[0], (mirror / archive.name).read_bytes())
            archives.append(replace(archive, checksum=own))
        index = catalogue.load(name, generated)
        content = publication.content and fetching.content_digest(index)
        republish(monkeypatch, name, archives=tuple(archives), content=content)
        monkeypatch.setitem(DATASETS, name, replace(DATASETS[name], samples=len(index.table)))

    return serve


@pytest.mark.parametrize(
    "name",
    [name for name, one in DATASETS.items() if one.publication.archives and one.folder == name],
)
def test_each_data_set_arrives_whole(name, graslab, publish):
    publish(name)
    out = graslab("data", "fetch", name, "--yes").out
    assert all(word in out for word in ("Source: http://127.0.0.1", "Size:", "Terms:", "Cite:"))
    assert catalogue.survey(name, Path("data")).state == "complete"
    assert [path.name for path in Path("data").iterdir()] == [name]


@pytest.mark.parametrize(("answer", "code"), [("n\n", 1), ("", 1), ("y\n", 0)])
def test_it_asks_first(graslab, publish, server, monkeypatch, answer, code):
    publish("virus")
    monkeypatch.setattr("sys.stdin", io.StringIO(answer))
    graslab("data", "fetch", "virus", code=code)
    assert bool(server.requests) == Path("data").exists() == (code == 0)


def test_finished_archives_outlast_a_dead_address(graslab, publish, mirror, server):
    publish("kth")
    (mirror / "boxing.zip").rename(mirror / "away")
    message = graslab("data", "fetch", "kth", "--yes", code=2).err
    assert "HTTP 404" in message
    assert "To get it by hand" in message
    assert not Path("data/kth").exists()
    (mirror / "away").rename(mirror / "boxing.zip")
    server.requests.clear()
    graslab("data", "fetch", "kth", "--yes")
    assert len(server.requests) == 3


@pytest.mark.parametrize(
    ("name", "message"), [("yaleb", "checksum differs"), ("virus", "damaged, or is no archive")]
)
def test_other_bytes_are_refused(graslab, mirror, name, message):
    (mirror / DATASETS[name].publication.archives[0].name).write_text("<html>Moved</html>")
    assert message in graslab("data", "fetch", name, "--yes", code=2).err
    assert not list(Path("data").iterdir())


def test_an_archive_without_a_checksum_must_hold_the_right_samples(graslab, publish, monkeypatch):
    publish("virus")
    republish(monkeypatch, "virus", content="other")
    assert "of its samples differs" in graslab("data", "fetch", "virus", "--yes", code=2).err
    monkeypatch.setitem(DATASETS, "virus", replace(DATASETS["virus"], samples=1500))
    assert "160 of the 1500" in graslab("data", "fetch", "virus", "--yes", code=2).err
    assert not list(Path("data").iterdir())


@pytest.mark.parametrize("name", ["virus", "weizmann"])
@pytest.mark.parametrize("member", ["../../../../../out", "a/../../out", "..\\out", "/out", "big"])
def test_an_archive_stays_within_its_folder_and_its_limit(
    graslab, publish, monkeypatch, name, member
):
    publish(name, {member: bytes(2_000_000 if member == "big" else 1)})
    republish(monkeypatch, name, unpacked_bytes=10**6)
    message = graslab("data", "fetch", name, "--yes", code=2).err
    assert ("unpacks to a larger size" if member == "big" else "outside its folder") in message
    assert not list(Path().rglob("out"))
    assert not Path("data", name).exists()


def test_a_link_in_an_archive_is_not_made(graslab, publish, tmp_path):
    publish("virus", {"link": tmp_path, "link/out": b"x"})
    graslab("data", "fetch", "virus", "--yes")
    assert not Path("out").exists()


def test_an_existing_copy_is_left_alone_and_other_sets_get_directions(graslab, mirror, server):
    Path("data/kth").mkdir(parents=True)
    Path("data/kth/mine").touch()
    out = graslab("data", "fetch", "kth", "feret", "--yes").out
    assert "left alone" in out
    assert "NIST" in out
    assert not server.requests


def test_a_repacked_archive_can_be_accepted_and_marks_every_result(graslab, publish, mirror):
    publish("yaleb")
    with zipfile.ZipFile(mirror / "CroppedYale.zip", "a") as archive:
        archive.writestr("README", "Repacked.")
    message = graslab("data", "fetch", "yaleb", "--yes", code=2).err
    for way_forward in ("--accept-changed", "web.archive.org", "Academic Torrents"):
        assert way_forward in message
    graslab("data", "fetch", "yaleb", "--yes", "--accept-changed")
    Path("own.yaml").write_text(
        "protocol: {dataset: yaleb, leave_out: sample}\nmethods: [euclidean]"
    )
    assert "unverified download" in graslab("run", "own.yaml").out


def test_accepting_changes_does_not_mark_an_unchanged_archive(graslab, publish):
    publish("virus")
    graslab("data", "fetch", "virus", "--yes", "--accept-changed")
    assert "substitute" not in catalogue.load("virus", Path("data")).table
