"""A schema evolves on a Kafka topic, with PostgreSQL as the registry and as a consumer.

It brings its own mock broker, and needs confluent-kafka[avro] and psycopg. libpq's environment
variables must name the gateway's database:

    PGDATABASE=events python3 evolution.py http://127.0.0.1:8081
"""

import argparse
import json
from collections.abc import Iterator
from typing import Any

import psycopg
from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaError, KafkaException, Producer, TopicPartition
from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroDeserializer, AvroSerializer
from confluent_kafka.schema_registry.error import SchemaRegistryError
from confluent_kafka.serialization import MessageField, SerializationContext

TOPIC = "customers"
CONTEXT = SerializationContext(TOPIC, MessageField.VALUE)


def customer_schema(*added: dict[str, str]) -> str:
    fields = [{"name": "id", "type": "long"}, {"name": "name", "type": "string"}, *added]
    return json.dumps({"type": "record", "name": "Customer", "fields": fields})


V1 = customer_schema()
V2 = customer_schema({"name": "tier", "type": "string", "default": "basic"})
V3 = customer_schema({"name": "email", "type": "string"})


def produce(servers: str, registry: str, schema: str, customer: dict[str, Any]) -> None:
    serialize = AvroSerializer(SchemaRegistryClient({"url": registry}), schema)
    value = serialize(customer, CONTEXT)
    producer = Producer({"bootstrap.servers": servers})
    producer.produce(TOPIC, value, partition=0)
    producer.flush()


def consume(servers: str) -> Iterator[Any]:
    """Every message that the topic has so far."""
    consumer = Consumer({"bootstrap.servers": servers, "group.id": "example", "enable.partition.eof": True})
    consumer.assign([TopicPartition(TOPIC, 0, OFFSET_BEGINNING)])
    while (message := consumer.poll(60)) is not None and not message.error():
        yield message
    consumer.close()
    error = None if message is None else message.error()
    if error is None or error.code() != KafkaError._PARTITION_EOF:
        raise KafkaException(error or "no answer from the broker")


def copy_into_table(servers: str, db: psycopg.Connection[Any]) -> None:
    """This consumer knows nothing of Avro. It stores the bytes as they are."""
    db.execute("CREATE TABLE IF NOT EXISTS customer_messages (kafka_offset bigint PRIMARY KEY, value bytea)")
    for message in consume(servers):
        db.execute(
            "INSERT INTO customer_messages VALUES (%s, %s) ON CONFLICT DO NOTHING",
            (message.offset(), message.value()),
        )


def run(servers: str, registry: str) -> None:
    produce(servers, registry, V1, {"id": 1, "name": "Corner Bakery"})
    produce(servers, registry, V2, {"id": 2, "name": "Harbour Cafe", "tier": "gold"})
    try:
        produce(servers, registry, V3, {"id": 3, "name": "Mill Books", "email": "shop@example.com"})
    except SchemaRegistryError as error:
        print(f"V3 producer: refused with HTTP {error.http_status_code}")

    for name, schema in (("V1", V1), ("V2", V2)):
        deserialize = AvroDeserializer(SchemaRegistryClient({"url": registry}), schema)
        for message in consume(servers):
            print(f"{name} consumer: {deserialize(message.value(), CONTEXT)}")

    with psycopg.connect() as db:
        copy_into_table(servers, db)
        for schema_id, customer in db.execute(
            """SELECT schema_registry.schema_id(value),
                      schema_registry.decode(value, schema_registry.latest_id('customers-value'))
               FROM customer_messages ORDER BY kafka_offset"""
        ):
            print(f"SQL, written with schema {schema_id}: {customer}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("registry", metavar="URL", help="the gateway")
    parser.add_argument("--bootstrap-servers", help="a Kafka cluster (default: librdkafka's mock cluster)")
    options = parser.parse_args()

    if options.bootstrap_servers:
        run(options.bootstrap_servers, options.registry)
    else:
        # The mock cluster speaks Kafka's protocol on loopback for as long as its owner exists.
        owner = Producer({"test.mock.num.brokers": 1, "log_level": 3})
        (broker,) = owner.list_topics(timeout=30).brokers.values()
        run(f"{broker.host}:{broker.port}", options.registry)


if __name__ == "__main__":
    main()
