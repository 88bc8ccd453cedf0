"""One download, from a server on loopback that misbehaves as real ones do."""

import gzip
import hashlib
import shutil
import ssl
import subprocess
import threading
import time
from dataclasses import replace
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from graslab.downloads import transfer
from graslab.downloads.transfer import RemoteFile, download
from graslab.errors import UserError

CONTENT = np.random.default_rng(0).bytes(300_000)
PIECE = 100_000
FILE = RemoteFile("file", "", f"sha256:{hashlib.sha256(CONTENT).hexdigest()}", len(CONTENT))
UNCHECKED = replace(FILE, checksum="")
EARLIER = bytes(len(CONTENT))


class Handler(BaseHTTPRequestHandler):
    """Each request is answered in the next of the server's manners, and then properly."""

    protocol_version = "HTTP/1.1"

    def log_message(self, *arguments):
        pass

    def do_GET(self):
        self.close_connection = True
        manner = self.server.manners.pop(0) if self.server.manners else "whole"
        start = int(self.headers.get("Range", "bytes=0-")[6:-1])
        self.server.starts.append(start)
        if manner == "hangs up":
            return
        if manner == "loops":
            return self.refuse(302, {"Location": self.path})
        if manner.startswith("busy"):
            wait = manner.partition(" for ")[2]
            return self.refuse(503, {"Retry-After": wait} if wait else {})
        content = EARLIER if "earlier" in manner else CONTENT
        validators = self.server.validators(content)
        is_the_same = self.headers.get("If-Range") in (None, *validators.values())
        if manner == "ignores ranges" or not (is_the_same or manner == "ignores conditions"):
            start = 0
        if start >= len(content):
            return self.refuse(416, {})
        body = content * 2 if "endless" in manner else content[start:]
        body = body[:1000] if "short" in manner else body
        self.send_response(206 if start or "short" in manner else 200)
        if start or "short" in manner:
            last = start + len(body) - 1
            self.send_header("Content-Range", f"bytes {start}-{last}/{len(content)}")
        for name, value in validators.items():
            self.send_header(name, value)
        if coding := manner.partition(" as ")[2]:
            self.send_header("Content-Encoding", coding)
            body = gzip.compress(body) if "packed" in manner else body
        if "chunks" in manner:
            self.send_header("Transfer-Encoding", "chunked")
            pieces = [*(body[k : k + 5000] for k in range(0, len(body), 5000)), b""]
            body = b"".join(b"%x\r\n%b\r\n" % (len(piece), piece) for piece in pieces)
        else:
            self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[:PIECE] if manner.startswith(("breaks", "stalls")) else body)
        if manner == "stalls":
            time.sleep(1)

    def refuse(self, status, headers):
        self.send_response(status)
        for name, value in (headers | {"Content-Length": "0", "Connection": "close"}).items():
            self.send_header(name, value)
        self.end_headers()


def tagged(content):
    return {"ETag": f'"{content[0]}"'}


def dated(content):
    return {"Last-Modified": formatdate(content[0], usegmt=True)}


@pytest.fixture
def serve(monkeypatch):
    monkeypatch.setattr(transfer, "PAUSES", (0, 0))
    monkeypatch.setattr(transfer, "STALL_SECONDS", 0.5)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.handle_error = lambda *arguments: None  # a client that has had enough hangs up
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()

        def in_these_manners(*manners, validators=tagged):
            server.manners, server.starts, server.validators = list(manners), [], validators
            monkeypatch.setenv("GRASLAB_MIRROR", f"http://127.0.0.1:{server.server_port}")
            return server.starts

        yield in_these_manners
        server.shutdown()


@pytest.mark.parametrize(
    "manners",
    [
        ["in chunks"],
        ["stalls"],
        ["breaks in chunks", "in chunks"],
        ["breaks", "ignores ranges"],
        ["busy", "hangs up"],
        ["breaks", "busy", "breaks", "hangs up"],
        ["breaks", "short", "short", "short"],
        ["short"],
        ["breaks, earlier", "ignores conditions"],
        ["packed as gzip"],
        ["in chunks, packed as gzip"],
        ["breaks, packed as gzip", "packed as gzip"],
        ["busy for a while"],
    ],
)
def test_a_download_outlasts_the_servers_faults(serve, manners):
    serve(*manners)
    assert download(UNCHECKED, Path("here")).read_bytes() == CONTENT
    assert list(Path("here").iterdir()) == [Path("here/file")]


@pytest.mark.parametrize("validators", [tagged, dated])
def test_nothing_is_downloaded_twice_even_by_a_later_call(serve, validators):
    starts = serve("breaks", "busy", "busy", validators=validators)
    with pytest.raises(UserError, match=r"HTTP 503.*to resume"):
        download(FILE, Path())
    assert not Path("file").exists()
    assert download(FILE, Path()).read_bytes() == CONTENT
    assert starts == [0, PIECE, PIECE, PIECE]


@pytest.mark.parametrize("size", [PIECE, len(CONTENT)])
def test_an_earlier_part_of_another_version_is_replaced(serve, size):
    serve()
    Path("file.part").write_bytes(bytes(size))
    assert download(FILE, Path()).read_bytes() == CONTENT


@pytest.mark.parametrize("manner", ["endless", "endless in chunks"])
def test_a_download_is_held_to_its_limit(serve, manner):
    serve(manner)
    with pytest.raises(UserError, match="larger than"):
        download(FILE, Path("here"))
    assert not list(Path("here").iterdir())


@pytest.mark.parametrize("validators", [tagged, dated, lambda _: {"ETag": 'W/"1"'}, lambda _: {}])
def test_a_file_that_changes_between_tries_is_not_spliced(serve, validators):
    serve("breaks, earlier", validators=validators)
    assert download(UNCHECKED, Path()).read_bytes() == CONTENT


def test_a_whole_part_that_a_killed_run_left_is_no_obstacle(serve):
    serve()
    Path("file.part").write_bytes(CONTENT)
    Path("file.version").write_text(tagged(CONTENT)["ETag"])
    assert download(FILE, Path()).read_bytes() == CONTENT


def test_an_archives_own_compression_is_not_undone(serve):
    serve("labelled as x-gzip")
    assert download(replace(FILE, name="file.tar.gz"), Path()).read_bytes() == CONTENT


@pytest.mark.parametrize("is_a_date", [False, True])
def test_the_pause_that_a_server_asks_for_is_kept(serve, monkeypatch, is_a_date):
    serve(f"busy for {formatdate(time.time() + 100, usegmt=True) if is_a_date else 100}")
    pauses = []
    monkeypatch.setattr(transfer, "time", SimpleNamespace(sleep=pauses.append))
    download(FILE, Path())
    assert pauses == [pytest.approx(100, abs=30)]


@pytest.mark.parametrize(
    ("manners", "cause"),
    [
        (["loops"] * 40, "30 redirects"),
        (["labelled as compress"], "unknown coding 'compress'"),
        (["busy for 3600"], "asks to wait 3600 s"),
    ],
)
def test_a_failure_names_its_cause(serve, monkeypatch, manners, cause):
    serve(*manners)
    monkeypatch.setattr(transfer, "time", SimpleNamespace(sleep=lambda seconds: None))
    with pytest.raises(UserError, match=cause):
        download(FILE, Path())


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl, to make a certificate")
def test_a_bad_certificate_is_named():
    command = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=x -keyout key -out certificate"
    subprocess.run(command.split(), check=True, capture_output=True, timeout=30)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain("certificate", "key")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        server.timeout = 10
        threading.Thread(target=server.handle_request, daemon=True).start()
        with pytest.raises(UserError, match=r"certificate verify failed: self.signed"):
            download(FILE, Path(), mirror=f"https://127.0.0.1:{server.server_port}")
