"""Receivers on the loopback address. In these tests no name is looked up and nothing else can be reached."""

import json
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from reviewapp import addresses


class Receiver(ThreadingHTTPServer):
    """Answers with each of `script` in turn, and then 200. A step is a status, (status, headers), or a
    function that gets the handler."""

    def __init__(self, *script, tls=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.script, self.requests, self.ended = list(script), [], threading.Event()
        self.url = f"{'https' if tls else 'http'}://receiver.test:{self.server_port}/hook?key=hush"
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    @property
    def types(self):
        return [json.loads(request.body)["type"] for request in self.requests]

    def handle_error(self, request, client_address):
        """Senders hang up on purpose."""


class _Request:
    def __init__(self, handler):
        self.path, self.headers, self.port = handler.path, dict(handler.headers), handler.client_address[1]
        self.body = handler.rfile.read(int(handler.headers["Content-Length"]))


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        self.server.requests.append(_Request(self))
        step = self.server.script.pop(0) if self.server.script else 200
        if callable(step) and (step := step(self)) is None:
            self.close_connection = True
            return
        status, headers = step if isinstance(step, tuple) else (step, {})
        self.send_response(status)
        for name, value in {"Content-Length": "0", **headers}.items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def receiver():
    made = []

    def make(*script, **options):
        made.append(Receiver(*script, **options))
        return made[-1]

    yield make
    for server in made:
        server.ended.set()
        server.shutdown()
        server.server_close()


@pytest.fixture(autouse=True)
def names(monkeypatch):
    """What each name resolves to. The operator has allowed the loopback address."""
    known, connect = {"receiver.test": ["127.0.0.1"]}, socket.create_connection

    def resolve(host, port):
        if host not in known:
            raise socket.gaierror
        return known[host]

    def only_loopback(address, *arguments, **options):
        assert address[0] == "127.0.0.1", address
        return connect(address, *arguments, **options)

    monkeypatch.setattr(addresses, "resolve", resolve)
    monkeypatch.setattr(socket, "create_connection", only_loopback)
    monkeypatch.setenv(addresses.ALLOW, "127.0.0.1")
    return known
