"""librdkafka's mock cluster, in this process and on a free loopback port.

It has no transactions, compaction, topic settings or offsets by time, and keeps only the last 5 MB
of a partition. It creates a topic that a producer names. A new group waits 3 seconds for members,
and a later rebalance nearly as long as session.timeout.ms.
"""

import contextlib
import ctypes
import threading
from ctypes import c_char_p, c_int, c_int16, c_size_t, c_void_p

from confluent_kafka import Consumer, Producer, TopicPartition

library = ctypes.CDLL("librdkafka.so.1")


def call(name, *arguments, result=c_int):
    function = library[f"rd_kafka_{name}"]
    function.restype = result
    return function(*arguments)


class MockKafka:
    def __init__(self, cluster):
        self.cluster = cluster
        self.brokers = call("mock_cluster_bootstraps", cluster, result=c_char_p).decode()
        self.producer = Producer(
            {
                "bootstrap.servers": self.brokers,
                "linger.ms": 1,
                "message.max.bytes": 100_000_000,
                "log_level": 0,
            }
        )

    def create_topic(self, topic, partitions=1):
        assert call("mock_topic_create", self.cluster, topic.encode(), partitions, 1) == 0

    def produce(self, topic, values, partition=0, **options):
        """Sends each value, with the options of Producer.produce, and waits for the broker."""
        errors = []
        # Left to itself, the producer would take a second to look up a new topic.
        self.producer.list_topics(topic, 60)
        for value in values:
            self.producer.produce(
                topic,
                value,
                partition=partition,
                on_delivery=lambda error, _: errors.append(error),
                **options,
            )
        assert self.producer.flush(60) == 0 and not any(errors), errors

    def committed(self, group, topic, partition=0):
        with contextlib.closing(Consumer({"bootstrap.servers": self.brokers, "group.id": group})) as consumer:
            return consumer.committed([TopicPartition(topic, partition)], 60)[0].offset

    def set_up(self, up):
        assert call("mock_broker_set_up" if up else "mock_broker_set_down", self.cluster, 1) == 0

    def fail_requests(self, api_key, error, count=1):
        """Answers the next requests of one kind with an error. Both are numbers of Kafka's protocol."""
        errors = (c_int * count)(*[error] * count)
        call("mock_push_request_errors_array", self.cluster, c_int16(api_key), c_size_t(count), errors)

    def stop_failing(self, api_key):
        call("mock_clear_request_errors", self.cluster, c_int16(api_key))


@contextlib.contextmanager
def mock_kafka():
    conf = c_void_p(call("conf_new", result=c_void_p))
    call("conf_set", conf, b"log_level", b"0", None, c_size_t(0))
    handle = c_void_p(call("new", 0, conf, None, c_size_t(0), result=c_void_p))
    cluster = c_void_p(call("mock_cluster_new", handle, 1, result=c_void_p))
    kafka = MockKafka(cluster)

    def destroy():
        call("mock_cluster_destroy", cluster)
        call("destroy", handle)

    try:
        yield kafka
    finally:
        del kafka.producer
        threading.Thread(target=destroy).start()  # It takes a second.
