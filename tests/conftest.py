import io
import os
import re
import sys
import threading
import time
from dataclasses import dataclass
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
import pytest
import scipy.linalg  # noqa: F401  (it has its own BLAS, which must be loaded to be limited)
from hypothesis import settings
from hypothesis import strategies as st
from joblib.externals.loky import get_reusable_executor
from threadpoolctl import threadpool_limits

from graslab import cli
from graslab.datasets.catalogue import DATASETS, generate
from graslab.datasets.synthetic import motions
from graslab.datasets.synthetic.files import save
from graslab.datasets.synthetic.heads import Head
from graslab.downloads import pretrained
from graslab.imaging.detection import FoundFace
from graslab.inputs.faces import Faces
from graslab.inputs.gallery import Gallery
from graslab.inputs.input_schema import InputSchema
from graslab.inputs.reader_options import ReaderOptions
from graslab.inputs.samples import Sample
from graslab.methods import Model, lookup
from graslab.methods.encoded import points_in_memory
from graslab.methods.fitting import fit
from graslab.networks import network, network_families, tokens
from graslab.steps.points import EVERY_REPRESENTATION

settings.register_profile("quick", max_examples=25, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")
CHECKOUT = Path(__file__).parent.parent
MODELS = CHECKOUT / os.environ.get("GRASLAB_MODELS", "models")


@pytest.fixture(autouse=True)
def isolated(own_folder, tmp_path, monkeypatch, server, request):
    """No test sees the user's data or models, or reaches a real address."""
    monkeypatch.delenv("GRASLAB_DATA", raising=False)
    monkeypatch.delenv("GRASLAB_MODELS", raising=False)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "user-data"))
    monkeypatch.setenv(
        "GRASLAB_MIRROR", f"{server.address}/{tmp_path.name}"
    )  # never a real address
    monkeypatch.setenv("GRASLAB_DEVICE", "")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    if not request.node.get_closest_marker("pretrained"):
        monkeypatch.setattr(pretrained, "can_run_networks", lambda: False)


@pytest.fixture(autouse=True, scope="session")
def one_thread():
    """Tests share the cores already, and BLAS threads that wait for each other are very slow."""
    with threadpool_limits(1):
        yield


@dataclass
class Server:
    address: str
    folder: Path
    requests: list


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """On loopback, it serves the files of its folder."""
    folder, requests = tmp_path_factory.mktemp("served"), []

    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, *arguments):
            pass

        def do_GET(self):
            requests.append(self.path)
            super().do_GET()

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder)) as running:
        threading.Thread(target=running.serve_forever, daemon=True).start()
        yield Server(f"http://127.0.0.1:{running.server_port}", folder, requests)
        running.shutdown()


@pytest.fixture
def mirror(server, tmp_path):
    """The folder that this test's downloads come from."""
    server.requests.clear()
    (folder := server.folder / tmp_path.name).mkdir()
    return folder


@pytest.fixture
def detector(monkeypatch):
    if not (MODELS / pretrained.FACE_DETECTOR.name).is_file():
        pytest.skip(f"needs {pretrained.FACE_DETECTOR.name} in the folder $GRASLAB_MODELS")
    monkeypatch.setenv("GRASLAB_MODELS", str(MODELS))
    get_reusable_executor().shutdown()  # workers that an earlier test started lack the variable


@pytest.fixture(scope="session")
def real():
    root = CHECKOUT / os.environ.get("GRASLAB_DATA", "data")
    assert root.is_dir(), "set GRASLAB_DATA to the folder that holds the data sets"
    return root


@pytest.fixture(scope="session")
def generated(tmp_path_factory):
    """A data root with a small stand-in for every data set."""
    root = tmp_path_factory.mktemp("data")
    for name in DATASETS:
        generate(name, root)
    return root


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture
def faces(tmp_path, random):
    """Four people's cropped faces, three each, in a folder a person."""
    for person in "abcd":
        head = Head(random)
        for k in range(3):
            save(tmp_path / f"faces/{person}/{k}.png", head.crop(random, (42, 48), 8 * k, 0))
    return tmp_path / "faces"


@dataclass
class Outcome:
    code: int
    out: str
    err: str


@pytest.fixture
def graslab(monkeypatch, capsys):
    """Run the command line in this process, with one worker unless told otherwise."""

    def run(*arguments, code=0):
        words = list(map(str, arguments))
        if (
            words[0] in ("run", "identify", "demo", "fit", "cluster", "reproduce", "explain")
            and "--jobs" not in words
        ):
            words += ["--jobs", "1"]
        monkeypatch.setattr(sys, "argv", ["graslab", *words])
        with pytest.raises(SystemExit) as stop:
            cli.main()
        outcome = Outcome(stop.value.code, *capsys.readouterr())
        assert outcome.code == code, outcome.err
        return outcome

    return run


def write_config(name="own", methods="[correlation]", protocol="", extra=""):
    protocol = protocol or "{dataset: folder, path: faces, leave_out: sample}"
    Path(f"{name}.yaml").write_text(f"protocol: {protocol}\nmethods: {methods}\n{extra}")
    return f"{name}.yaml"


def read_csv(text):
    return pd.read_csv(io.StringIO(text), dtype=str, keep_default_na=False)


def portraits(random, people, *lights):
    heads = [Head(random) for _ in range(people)]
    return [[head.crop(random, (42, 48), light, 0) for head in heads] for light in lights]


def gestures(random, *classes):
    return [np.stack(list(motions.hand(random, c, 5, (40, 30), 20))) for c in classes]


def samples(arrays, kind, labels=None):
    labels = [""] * len(arrays) if labels is None else [f"{label:03d}" for label in labels]
    return [
        Sample.of_array(a, kind, str(k), c)
        for k, (a, c) in enumerate(zip(arrays, labels, strict=True))
    ]


def fitted(method, arrays, labels, kind, training=(), **parameters):
    """A model of arrays in memory. Labels are whole numbers."""
    gallery, recipe = samples(arrays, kind, labels), lookup(method).with_parameters(**parameters)
    return model_of(recipe, gallery, training)


def model_of(recipe, gallery, training=()):
    form = InputSchema.of(gallery, ReaderOptions(), Faces())
    return Model(fit(recipe, Gallery(tuple(gallery), form, tuple(training))))


def gallery_of(model):
    """The points that a model holds, with all their representations."""
    return model.fitted.classifier.support.using(EVERY_REPRESENTATION)


def probes_of(model, arrays):
    return points_in_memory(model.fitted.encoder, samples(arrays, model.schema.kind))


def selected(model):
    return model.fitted.classifier.candidate


def learnt(model):
    return model.fitted.classifier.arrays


def scores_of(model, arrays):
    return model.fitted.score(samples(arrays, model.schema.kind))


def distances(model, arrays):
    return scores_of(model, arrays).by_sample(model.fitted.labels)


def predicted(model, arrays):
    return scores_of(model, arrays).by_class(model.fitted.labels)[0].argmin(axis=1)


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (CHECKOUT / page).read_text("utf-8"), re.S)


def stored(folder):
    """Every number of a result."""
    distances = {
        p.name: np.load(p)["distances"].tobytes() for p in Path(folder).glob("distances/*")
    }
    return distances, [Path(folder, f"{n}.csv").read_text() for n in ("summary", "predictions")]


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def waves(random, labels):
    """Many periods, at a rate that gives the class, in any phase and of any length."""
    rates = (0.35 + 0.12 * labels) * random.normal(1, 0.02, len(labels))
    phases = (
        np.arange(random.integers(200, 300))[:, None] * r + random.uniform(0, 7) for r in rates
    )
    return [np.sin(p + np.arange(3)) + random.normal(0, 0.3, (len(p), 3)) for p in phases]


def strokes(random, labels):
    """One bump, whose channel and sign give the class."""
    series = []
    for label in labels:
        time = np.linspace(-3, 3, random.integers(20, 60)) + random.normal(0, 0.5)
        values = random.normal(0, 0.1, (len(time), 3))
        values[:, label // 2] += (-1) ** label * np.exp(-(time**2))
        series.append(values)
    return series


@st.composite
def bases(draw, count):
    n = draw(st.integers(3, 12))
    shape = count, n, draw(st.integers(1, n - 1))
    return np.linalg.qr(np.random.default_rng(draw(st.integers(0, 10**6))).normal(size=shape)).Q


def line(angle):
    return np.array([[np.cos(angle)], [np.sin(angle)]])


def quick_settings(step):
    """The settings of a step or a recipe that make GRM and the bags of words quick."""
    is_recipe = hasattr(step, "steps")
    known = step.parameters if is_recipe else type(step).model_fields
    if "linear" in known:
        return {"size": "14x16"} | ({"k": 4} if "k" in known else {})
    quick = {"size": "32x32" if "grid" in known else "24x24"}
    quick |= {"frames": 8, "words": 8, "points": 8, "subsets": 2, "iterations": 2}
    return {key: value for key, value in quick.items() if key in known}


def small(step):
    return step.with_parameters(**quick_settings(step))


@pytest.fixture
def a_network_without_torch(monkeypatch):
    imitate_a_network(monkeypatch)


def imitate_a_network(monkeypatch):
    """Its tokens are bands of a thumbnail, and its features are 48 of their values."""

    def bands(folder, pictures, depths, precision="auto"):
        """A deeper layer is blurred more, so that no layer can pass for another."""
        layers = []
        for depth in depths:
            thumbnails = [cv2.resize(np.float32(x), (32, 32)) for x in pictures]
            blurred = np.float32([cv2.GaussianBlur(x, (0, 0), 2 * depth**3) for x in thumbnails])
            centred = blurred - blurred.mean(axis=(1, 2), keepdims=True)
            layers.append(centred.reshape(len(pictures), 8, -1))
        return layers

    monkeypatch.setattr(network, "network_folder", lambda model, revision: Path())
    monkeypatch.setattr(network_families, "environment", dict)
    monkeypatch.setattr(network, "network_digest", lambda folder, files: "")
    monkeypatch.setattr(
        network, "forward", lambda _, x, *__: bands(_, x, [1])[0].reshape(len(x), -1)[:, ::64] + 1
    )
    monkeypatch.setattr(tokens, "tokens", bands)


def under_light(label, light):
    """The attributes of a training sample, for any step that trains. A light is a small number."""
    angles = {"azimuth": str(10 * light - 50), "elevation": str(20 * (light % 2))}
    return {"label": str(label), "light": str(light), **angles}


def marked_eyes(image, *_, **__):
    """Stands in for the detector, in pictures that carry their eyes as two white dots."""
    dots = np.argwhere(image == 255)[:, ::-1]
    return FoundFace(np.float64(dots[np.argsort(dots[:, 0])]), 60, 1) if len(dots) == 2 else None
