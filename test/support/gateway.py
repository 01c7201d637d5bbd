"""The real gateway on a free loopback port, and a plain HTTP client for it."""

import base64
import contextlib
import http.client
import json
import os
import socket
import ssl
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

import pytest

MEDIA_TYPE = "application/vnd.schemaregistry.v1+json"


def gateway_program():
    path = Path(os.environ["SERVER_BINDIR"], "schema-registry-gateway")
    if not path.exists():
        pytest.skip("built without the gateway")
    return path


def record(name="Order", **fields):
    """An Avro record as the registry prints it. A field is a type, or (type, default)."""
    members = [
        {"name": key, "type": value[0], "default": value[1]}
        if isinstance(value, tuple)
        else {"name": key, "type": value}
        for key, value in fields.items()
    ]
    return json.dumps({"type": "record", "name": name, "fields": members}, separators=(",", ":"))


class Reply(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    text: str

    @property
    def json(self):
        return json.loads(self.text)


class Gateway:
    def __init__(self, process, url, log_path, ca_file):
        self.process = process
        self.url = url
        self.port = urlsplit(url).port
        self.log_path = log_path
        self.ca_file = ca_file

    @property
    def log(self):
        return self.log_path.read_text(errors="replace")

    def socket(self):
        return socket.create_connection(("127.0.0.1", self.port), timeout=60)

    def connection(self):
        if self.ca_file is None:
            return http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        context = ssl.create_default_context(cafile=self.ca_file)
        return http.client.HTTPSConnection("127.0.0.1", self.port, timeout=60, context=context)

    def request(self, method, path, body=None, login=None, headers=None):
        """A dict is sent as JSON, and any other body as it is."""
        headers = {"Content-Type": MEDIA_TYPE, **(headers or {})}
        if login is not None:
            headers["Authorization"] = "Basic " + base64.b64encode(login.encode()).decode()
        if isinstance(body, dict):
            body = json.dumps(body).encode()
        with contextlib.closing(self.connection()) as connection:
            connection.request(method, path, body, headers)
            response = connection.getresponse()
            return Reply(response.status, response.headers, response.read().decode())

    def ok(self, method, path, body=None, **options):
        """The JSON reply to a request that must succeed."""
        reply = self.request(method, path, body, **options)
        assert reply.status == 200, reply.text
        return reply.json

    def error(self, method, path, body=None, **options):
        """The error_code of a request that must fail."""
        reply = self.request(method, path, body, **options)
        assert reply.status >= 400, reply.text
        assert reply.json["message"]
        assert str(reply.json["error_code"])[:3] == str(reply.status)
        return reply.json["error_code"]

    def get(self, path, **options):
        return self.ok("GET", path, **options)

    def register(self, subject, schema, **members):
        return self.ok("POST", f"/subjects/{subject}/versions", {"schema": schema, **members})["id"]


@contextlib.contextmanager
def running_gateway(*arguments, ca_file=None, environment=None, program=None):
    with tempfile.NamedTemporaryFile() as log:
        process = subprocess.Popen(
            [program or gateway_program(), "--listen", "127.0.0.1:0", *arguments],
            stdout=subprocess.PIPE,
            stderr=log,
            text=True,
            env={**os.environ, **(environment or {})},
        )
        with process:
            try:
                announcement = process.stdout.readline()
                assert announcement.startswith("listening on "), Path(log.name).read_text()
                yield Gateway(process, announcement.split()[-1], Path(log.name), ca_file)
            finally:
                process.terminate()
        assert process.returncode == 0, Path(log.name).read_text()[-2000:]
