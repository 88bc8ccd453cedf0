"""One download, from a server on loopback that misbehaves as real ones do."""

import hashlib
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest

from graslab.downloads import transfer
from graslab.downloads.transfer import RemoteFile, download
from graslab.errors import UserError

CONTENT = np.random.default_rng(0).bytes(300_000)
PIECE = 100_000
FILE = RemoteFile("file", "", f"sha256:{hashlib.sha256(CONTENT).hexdigest()}", len(CONTENT))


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
        if manner == "busy" or start >= len(CONTENT):
            return self.send_error(503 if manner == "busy" else 416)
        start = 0 if manner == "ignores ranges" else start
        self.send_response(206 if start else 200)
        if start:
            self.send_header("Content-Range", f"bytes {start}-{len(CONTENT) - 1}/{len(CONTENT)}")
        body = CONTENT * 2 if "endless" in manner else CONTENT[start:]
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


@pytest.fixture
def serve(monkeypatch):
    monkeypatch.setattr(transfer, "PAUSES", (0, 0))
    monkeypatch.setattr(transfer, "STALL_SECONDS", 0.5)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.handle_error = lambda *arguments: None  # a client that has had enough hangs up
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()

        def in_these_manners(*manners):
            server.manners, server.starts = list(manners), []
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
    ],
)
def test_a_download_outlasts_the_servers_faults(serve, manners):
    serve(*manners)
    assert download(FILE, Path("here")).read_bytes() == CONTENT
    assert list(Path("here").iterdir()) == [Path("here/file")]


def test_nothing_is_downloaded_twice_even_by_a_later_call(serve):
    starts = serve("breaks", "busy", "busy")
    with pytest.raises(UserError, match=r"HTTP 503.*resumes"):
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
