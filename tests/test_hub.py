"""Networks from a hub, which is imitated on loopback; and the devices that run them."""

import hashlib
import json
import shutil
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest

import graslab as package
from graslab.downloads import pretrained
from graslab.errors import UserError
from graslab.steps import Network
from tests.conftest import write_config

pytestmark = pytest.mark.pretrained
FIRST, SECOND = "a" * 40, "b" * 40
PICTURE = np.zeros((32, 32, 3), np.uint8)
TINY = {"features": "network", "model": "maker/tiny", "size": "32x32"}


def use_hub(address, monkeypatch):
    from huggingface_hub import HfApi, constants

    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(Path("hub-cache").absolute()))
    monkeypatch.setattr(constants, "ENDPOINT", address)
    template = address + "/{repo_id}/resolve/{revision}/{filename}"
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
    monkeypatch.setattr("huggingface_hub.model_info", HfApi(endpoint=address).model_info)
    pretrained._downloaded.cache_clear()


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """It serves two commits of a tiny network. The test may change the one that `main` names."""
    from transformers import ResNetConfig, ResNetModel

    network = ResNetModel(ResNetConfig(embedding_size=8, hidden_sizes=[16], depths=[1]))
    for commit, mean in ((FIRST, 0.5), (SECOND, 0.1)):
        network.save_pretrained(commit)
        processing = {"image_processor_type": "ViTImageProcessor", "image_mean": [mean] * 3}
        Path(commit, "preprocessor_config.json").write_text(json.dumps(processing))
    branches = {"main": FIRST}

    class Handler(BaseHTTPRequestHandler):
        def log_message(self, *arguments):
            pass

        def do_HEAD(self):
            *_, revision, name = self.path.partition("?")[0].split("/")
            if self.path.startswith("/api/"):
                commit = name if revision == "revision" else "main"
                commit = branches.get(commit, commit)
                files = [{"rfilename": file.name} for file in (tmp_path / commit).iterdir()]
                body = json.dumps({"id": "maker/tiny", "sha": commit, "siblings": files}).encode()
            else:
                commit = branches.get(revision, revision)
                body = (tmp_path / commit / name).read_bytes()
            self.send_response(200)
            self.send_header("X-Repo-Commit", commit)
            self.send_header("ETag", hashlib.sha256(body).hexdigest())
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            return body

        def do_GET(self):
            self.wfile.write(self.do_HEAD())

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        use_hub(f"http://127.0.0.1:{server.server_port}", monkeypatch)
        yield branches
        server.shutdown()


def forget_downloads():
    shutil.rmtree("hub-cache", ignore_errors=True)
    pretrained._downloaded.cache_clear()


def test_a_saved_model_answers_alike_after_the_hubs_main_has_moved(hub, faces):
    model = package.fit(faces, "euclidean", overrides=TINY, jobs=1)
    model.save("m.model")
    expected = model.distances([faces / "a/0.png"])
    hub["main"] = SECOND
    forget_downloads()
    assert pretrained.network_folder("maker/tiny").name == SECOND
    assert np.allclose(package.load("m.model").distances([faces / "a/0.png"]), expected, atol=1e-6)


def test_the_default_network_is_pinned(hub, monkeypatch):
    monkeypatch.setattr(pretrained, "USUAL_COMMIT", FIRST)
    hub["main"] = SECOND
    assert Network().folder.name == FIRST
    assert Network(revision="main").folder.name == SECOND


def test_a_preprocessor_that_another_program_did_not_cache_is_fetched(hub):
    from huggingface_hub import hf_hub_download

    for name in ("config.json", "model.safetensors"):
        hf_hub_download("maker/tiny", name)
    assert (pretrained.network_folder("maker/tiny") / "preprocessor_config.json").is_file()


def test_a_hub_that_never_answers_times_out(monkeypatch):
    monkeypatch.setattr(pretrained, "HUB_SECONDS", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        use_hub(f"http://127.0.0.1:{silent.getsockname()[1]}", monkeypatch)
        with pytest.raises(UserError, match=r"could not be downloaded.*timed out"):
            pretrained.network_folder("maker/tiny")


def test_a_missing_package_is_named(hub, monkeypatch):
    from transformers import AutoModel

    def refuse(*arguments, **options):
        raise ImportError("\nTimmWrapperModel requires the timm library but it was not found in")

    monkeypatch.setattr(AutoModel, "from_pretrained", refuse)
    with pytest.raises(UserError, match=r"pip install timm$"):
        Network(model=FIRST).transform(PICTURE, {})


def test_a_full_gpu_is_named_with_the_way_round_it(hub, graslab, faces, monkeypatch):
    import torch
    from transformers import ResNetModel

    config = write_config(extra=f"parameters: {json.dumps(TINY)}")
    assert "--device cpu" in graslab("run", config, "--device", "cuda:99", code=2).err
    graslab("run", config, "--device", "cpu")
    versions = json.loads(Path("results/own/run.json").read_text())["versions"]
    assert (versions["torch"], versions["device"]) == (torch.__version__, "cpu")
    assert versions["automatic precision"] in ("float32", "bfloat16")

    def fill(self, pixel_values):
        raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB")

    monkeypatch.setenv("GRASLAB_DEVICE", "cpu:0")  # which stands in for a GPU
    monkeypatch.setattr(ResNetModel, "forward", fill)
    with pytest.raises(UserError, match=r"\(CUDA out of memory\).*--device cpu"):
        Network(model=FIRST).transform(PICTURE, {})
