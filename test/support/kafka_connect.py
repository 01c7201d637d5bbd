"""Kafka Connect on loopback, from scripts/kafka-connect, and a PostgreSQL server that JDBC can reach."""

import contextlib
import http.client
import json
import secrets
import tempfile
from pathlib import Path

from support.cluster import empty_cluster
from support.database import connect
from support.kafka_broker import SCRIPTS, SECONDS, JavaServer, free_port, setting_arguments


class Worker(JavaServer):
    def __init__(self, directory, broker, settings):
        self.port = free_port()
        arguments = [directory, self.port, broker.address, *setting_arguments(settings)]
        super().__init__(directory, [SCRIPTS / "kafka-connect", *arguments])

    def request(self, method, path, body=None):
        """The status and the text of the reply."""
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port, SECONDS)) as connection:
            connection.request(method, path, body and json.dumps(body), {"Content-Type": "application/json"})
            response = connection.getresponse()
            return response.status, response.read().decode()

    def is_ready(self):
        with contextlib.suppress(OSError):
            return self.request("GET", "/health")[0] == 200

    def check(self, name):
        """Raises the trace of a connector or task that has failed."""
        _, status = self.request("GET", f"/connectors/{name}/status")
        assert '"FAILED"' not in status, status.replace("\\n", "\n").replace("\\t", "\t")

    @contextlib.contextmanager
    def connector(self, name, settings):
        status, text = self.request("PUT", f"/connectors/{name}/config", settings)
        assert status == 201, text
        try:
            yield
        finally:
            self.request("DELETE", f"/connectors/{name}")


@contextlib.contextmanager
def running_worker(broker, settings=None):
    with tempfile.TemporaryDirectory(prefix="connect.") as directory:
        worker = Worker(Path(directory), broker, settings or {})
        try:
            worker.start()
            yield worker
        finally:
            worker.kill()


def avro_converters(registry_url):
    """A connector's settings. By default the mapping would put a column's default in place of NULL."""
    settings = {
        "": "AvroConverter",
        ".schema.registry.url": registry_url,
        ".ignore.default.for.nullables": True,
    }
    return {f"{part}.converter{name}": value for part in ("key", "value") for name, value in settings.items()}


class TcpServer:
    """Any local account can reach its port, so it asks for a password."""

    def __init__(self):
        self.port = free_port()
        self.password = secrets.token_hex()

    def conninfo(self, dbname="postgres"):
        return f"host=127.0.0.1 port={self.port} user=postgres password={self.password} dbname={dbname}"

    def connect(self, dbname="postgres"):
        return connect(dbname, host="127.0.0.1", port=self.port, user="postgres", password=self.password)


@contextlib.contextmanager
def running_tcp_server(**settings):
    server = TcpServer()
    with empty_cluster() as cluster:
        (cluster.directory / "password").write_text(server.password)
        login = ["-U", "postgres", "-A", "scram-sha-256", "--pwfile=password"]
        cluster.run("initdb", "-D", cluster.data, "-E", "UTF8", "--no-locale", "--no-sync", *login)
        cluster.configure(
            listen_addresses="127.0.0.1", port=server.port, unix_socket_directories="", **settings
        )
        cluster.run("pg_ctl", "start", "-D", cluster.data, "-l", cluster.directory / "log")
        yield server
