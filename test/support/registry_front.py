"""A mock in front of a gateway, which asks for credentials and fails as a hosted registry does."""

import base64
import contextlib
import http.server
import json
import ssl
import subprocess
import threading
import time
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote, urlsplit


class Login(NamedTuple):
    """A client's settings, and the headers that Confluent's clients make of them."""

    settings: dict
    headers: dict


BASIC = Login(
    {"basic.auth.credentials.source": "USER_INFO", "basic.auth.user.info": "key:s3:cr=t"},
    {"Authorization": "Basic " + base64.b64encode(b"key:s3:cr=t").decode()},
)
BEARER = Login(
    {
        "bearer.auth.token": "t0k.en",
        "bearer.auth.logical.cluster": "lsrc-1",
        "bearer.auth.identity.pool.id": "p",
    },
    {"Authorization": "Bearer t0k.en", "target-sr-cluster": "lsrc-1", "Confluent-Identity-Pool-Id": "p"},
)


class ClientCertificate(NamedTuple):
    path: Path
    settings: dict


def client_certificate(directory):
    command = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -passout pass:sesame -days 2"
        " -subj /CN=client -out client.pem -keyout client.key"
    )
    subprocess.run(command.split(), cwd=directory, check=True, capture_output=True)
    settings = {
        "schema.registry.ssl.certificate.location": directory / "client.pem",
        "schema.registry.ssl.key.location": directory / "client.key",
        "schema.registry.ssl.key.password": "sesame",
    }
    return ClientCertificate(directory / "client.pem", settings)


class Request(NamedTuple):
    path: str
    time: float


class Front(http.server.ThreadingHTTPServer):
    def __init__(self, gateway):
        super().__init__(("127.0.0.1", 0), Handler)
        self.gateway = gateway
        self.requests = []
        self.required = {}  # headers, without which the answer is 401
        self.replies = {}  # for a path, in place of the gateway's
        self.refusals = {}  # a status for a path
        self.script = []  # faults for the next requests: None, "hang up", or (status, headers)
        self.outage = None  # the fault for all that follow


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        front = self.server
        path = unquote(urlsplit(self.path).path)
        front.requests.append(Request(path, time.monotonic()))
        fault = front.script.pop(0) if front.script else front.outage
        if any(self.headers[name] != value for name, value in front.required.items()):
            fault = 401, {}
        elif path in front.refusals:
            fault = front.refusals[path], {}

        if fault is None and path in front.replies:
            self.answer(200, {}, json.dumps(front.replies[path]))
        elif fault is None:
            reply = front.gateway.request("GET", self.path)
            self.answer(reply.status, {}, reply.text)
        elif fault != "hang up":
            self.answer(*fault, "<html>not from the registry</html>")

    def answer(self, status, headers, text):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *arguments):
        pass


@contextlib.contextmanager
def running_front(gateway, certificate=None, client=None):
    """With certificates it speaks TLS, and lets in only that client."""
    with Front(gateway) as front:
        if certificate:
            tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=client.path)
            tls.verify_mode = ssl.CERT_REQUIRED
            tls.load_cert_chain(*certificate)
            front.socket = tls.wrap_socket(front.socket, server_side=True)
        front.url = f"{'https' if certificate else 'http'}://127.0.0.1:{front.server_port}"
        threading.Thread(target=front.serve_forever, args=[0.02]).start()
        try:
            yield front
        finally:
            front.shutdown()
