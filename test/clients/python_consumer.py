"""Usage: python_consumer.py BROKERS REGISTRY TOPIC PARTITIONS

Prints each record of a topic as a line of JSON, read with Confluent's Avro deserializer.
"""

import json
import sys

from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaError, TopicPartition
from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroDeserializer
from confluent_kafka.serialization import MessageField, SerializationContext

brokers, registry, topic, partitions = sys.argv[1:]
deserialize = AvroDeserializer(SchemaRegistryClient({"url": registry}))
consumer = Consumer({"bootstrap.servers": brokers, "group.id": "reader", "enable.partition.eof": True})
unread = set(range(int(partitions)))
consumer.assign([TopicPartition(topic, partition, OFFSET_BEGINNING) for partition in unread])
while unread:
    record = consumer.poll(120)
    if record.error() is None:
        value = deserialize(record.value(), SerializationContext(topic, MessageField.VALUE))
        print(json.dumps([record.partition(), record.key().decode(), value], default=str))
    else:
        assert record.error().code() == KafkaError._PARTITION_EOF, record.error()
        unread.discard(record.partition())
consumer.close()
