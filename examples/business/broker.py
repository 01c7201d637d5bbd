#!/usr/bin/python3
"""Runs librdkafka's mock cluster on a free loopback port, and prints its address.

It speaks Kafka's protocol, keeps the last few megabytes of each partition in memory, and creates
any topic that a producer names.
"""

import signal

from confluent_kafka import Producer

owner = Producer({"test.mock.num.brokers": 1, "log_level": 3})
(broker,) = owner.list_topics(timeout=60).brokers.values()
print(f"{broker.host}:{broker.port}", flush=True)
signal.signal(signal.SIGINT, signal.SIG_DFL)
signal.pause()
