"""A mirror of the published models on the loopback address, so that no test asks the real host."""

import contextlib
import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

MODELS = Path(os.environ.get("CLIMSEG_SHARED") or Path(os.environ["CLIMSEG_SOURCE"], "../shared"), "data/models")
FOLDERS = {"ncar-cgnet": MODELS / "ncar-4field", "ncar-cgnet-tmq": MODELS / "ncar-tmq"}
REQUESTS = []


class Handler(BaseHTTPRequestHandler):
    """Serves /BEHAVIOUR/NAME/FILE. Only config.json, which is fetched last, goes wrong."""

    def do_GET(self):
        REQUESTS.append(self.path)
        _, behaviour, name, file = self.path.split("/")
        content = (FOLDERS[name] / file).read_bytes()
        with contextlib.suppress(ConnectionError):
            getattr(self, behaviour if file == "config.json" else "good")(content)

    def answer(self, status, content=b"", **headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(content)

    def good(self, content):
        self.answer(200, content, Content_Length=len(content))

    def moved(self, _):
        self.answer(302, Location=self.path.replace("moved", "good"))

    def circle(self, _):
        self.answer(302, Location=self.path)

    def absent(self, _):
        self.answer(404, b"No such file")

    def altered(self, content):
        self.good(content.replace(b"19.2", b"19.3"))

    def short(self, content):
        self.good(content[:-1])

    def broken(self, content):
        self.answer(200, content[:-1], Content_Length=len(content))

    def endless(self, content):
        self.answer(200)
        while True:
            self.wfile.write(content)

    def silent(self, content):
        self.answer(200, content[:9], Content_Length=len(content))
        self.rfile.read()

    def log_message(self, *_):
        pass


def start():
    """Makes it the mirror of all that this process starts, and returns its address."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    address = f"http://127.0.0.1:{server.server_port}"
    os.environ.update(CLIMSEG_MODEL_MIRROR=f"{address}/good", no_proxy="*")
    return address
