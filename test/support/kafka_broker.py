"""Apache Kafka on loopback, from scripts/kafka-broker, and short forms for what tests ask of it."""

import contextlib
import random
import socket
import subprocess
import tempfile
import uuid
from pathlib import Path

from confluent_kafka import Consumer, KafkaException, Producer, TopicPartition
from confluent_kafka.admin import AdminClient, NewPartitions, NewTopic

from support.waiting import wait_until

SCRIPTS = Path(__file__).parents[2] / "scripts"
SECONDS = 120

# A line for each failed connection would bury the output of a test that restarts the broker.
QUIET = {"log_level": 0, "reconnect.backoff.max.ms": 500}

unused_ports = random.SystemRandom().sample(range(20000, 32000), 1000)


def free_port():
    """It is below the range of outgoing connections, so that none takes it while its server restarts."""
    while True:
        port = unused_ports.pop()
        with contextlib.suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port


class JavaServer:
    """A script that becomes a JVM. Its output goes to the file "log" in its directory."""

    def __init__(self, directory, command):
        self.directory = directory
        self.command = [str(word) for word in command]

    @property
    def log(self):
        return (self.directory / "log").read_text(errors="replace")

    def start(self):
        with open(self.directory / "log", "a") as log:
            self.process = subprocess.Popen(self.command, stdout=log, stderr=log)
        wait_until(lambda: self.process.poll() is not None or self.is_ready(), SECONDS)
        assert self.process.poll() is None, self.log[-4000:]

    def kill(self):
        self.process.kill()
        self.process.wait()


def setting_arguments(settings):
    return [f"{name}={value}" for name, value in settings.items()]


class Broker(JavaServer):
    def __init__(self, directory, port, controller_port, settings):
        command = [SCRIPTS / "kafka-broker", directory, port, controller_port, *setting_arguments(settings)]
        super().__init__(directory, command)
        self.address = f"127.0.0.1:{port}"
        self.client_settings = {"bootstrap.servers": self.address, **QUIET}
        self.admin = AdminClient(self.client_settings)

    def is_ready(self):
        with contextlib.suppress(KafkaException):
            return bool(self.admin.list_topics(timeout=1).brokers)

    def restart(self):
        """A clean one: a lone broker that is killed may forget what it has acknowledged."""
        self.process.terminate()
        self.process.wait()
        self.start()

    def create_topics(self, names, partitions=1, settings=None):
        topics = [NewTopic(name, partitions, 1, config=settings or {}) for name in names]
        for future in self.admin.create_topics(topics, operation_timeout=SECONDS).values():
            future.result()
        wait_until(lambda: self.has_leaders(names, partitions))

    def has_leaders(self, names, partitions):
        topics = self.admin.list_topics(timeout=SECONDS).topics
        return all(
            name in topics and sum(p.leader >= 0 for p in topics[name].partitions.values()) == partitions
            for name in names
        )

    def new_topic(self, partitions=1, settings=None):
        """Its name is also a plain SQL identifier."""
        name = f"t{uuid.uuid4().hex[:12]}"
        self.create_topics([name], partitions, settings)
        return name

    def grow_topic(self, name, partitions):
        self.admin.create_partitions([NewPartitions(name, partitions)])[name].result()
        wait_until(lambda: self.has_leaders([name], partitions))

    def delete_topics(self, names):
        for future in self.admin.delete_topics(list(names), operation_timeout=SECONDS).values():
            future.result()
        wait_until(lambda: not set(names) & set(self.admin.list_topics(timeout=SECONDS).topics))

    def producer(self, settings=None):
        return Producer({**self.client_settings, "enable.idempotence": True, **(settings or {})})

    def send(self, topic, records, settings=None):
        """Each record is a value, or a dict of arguments of produce(). Returns once Kafka has them all."""
        producer, failures = self.producer(settings), []

        def note_failure(error, _):
            if error is not None:
                failures.append(error)

        for record in records:
            arguments = record if isinstance(record, dict) else {"value": record}
            while len(producer) > 50_000:
                producer.poll(0.01)
            producer.produce(topic, on_delivery=note_failure, **arguments)
        assert producer.flush(SECONDS) == 0 and not failures, failures[:1]

    def consumer(self, group="tests", settings=None):
        settings = {"group.id": group, "enable.auto.commit": False, **(settings or {})}
        return contextlib.closing(Consumer(self.client_settings | settings))

    def watermarks(self, topic, partition=0):
        """The first offset, and the one after the last."""
        with self.consumer() as consumer:
            return consumer.get_watermark_offsets(TopicPartition(topic, partition), SECONDS)

    def records(self, topic, partition=0):
        """What a reader of committed records finds in the partition now."""
        with self.consumer(settings={"enable.partition.eof": True, "fetch.wait.max.ms": 10}) as consumer:
            consumer.assign([TopicPartition(topic, partition, -2)])
            records = []
            while (record := consumer.poll(SECONDS)).error() is None:
                records.append(record)
            return records


@contextlib.contextmanager
def running_broker(settings=None, sasl_port=None):
    """With sasl_port it has a second listener, SASL_SSL, which the settings must describe."""
    port, controller_port = free_port(), free_port()
    settings = {"auto.create.topics.enable": "false", **(settings or {})}
    if sasl_port is not None:
        ports = {"PLAINTEXT": port, "CONTROLLER": controller_port, "SASL_SSL": sasl_port}
        settings["listeners"] = ",".join(f"{name}://127.0.0.1:{number}" for name, number in ports.items())
    with tempfile.TemporaryDirectory(prefix="kafka.") as directory:
        broker = Broker(Path(directory), port, controller_port, settings)
        try:
            broker.start()
            yield broker
        finally:
            broker.kill()
