"""Usage: python_producer.py SCENARIO BROKERS REGISTRY_URL TOPIC

Sends the orders 1 and 2 with Confluent's Python client, version 2.10 or later.
"""

import json
import sys

from confluent_kafka import Producer
from confluent_kafka.schema_registry import SchemaRegistryClient, header_schema_id_serializer
from confluent_kafka.schema_registry.avro import AvroSerializer
from confluent_kafka.schema_registry.json_schema import JSONSerializer
from confluent_kafka.schema_registry.protobuf import ProtobufSerializer
from confluent_kafka.serialization import MessageField, SerializationContext
from order_pb2 import Order

scenario, brokers, url, topic = sys.argv[1:]
registry = SchemaRegistryClient({"url": url})
ORDERS = [{"id": n, "total": {"currency": "€", "cents": n * 1999}} for n in (1, 2)]


def record(name, **types):
    return {"type": "record", "name": name, "fields": [{"name": k, "type": v} for k, v in types.items()]}


def json_object(**properties):
    return {"title": "Order", "type": "object", "properties": properties}


def avro(conf=None):
    schema = record("Order", id="int", total=record("Money", currency="string", cents="long"))
    return AvroSerializer(registry, json.dumps(schema), conf=conf)


def avro_with_guid_in_header():
    return avro({"schema.id.serializer": header_schema_id_serializer})


def json_schema():
    money = json_object(currency={"type": "string"}, cents={"type": "integer"})
    return JSONSerializer(json.dumps(json_object(id={"type": "integer"}, total=money)), registry)


def protobuf():
    serializer = ProtobufSerializer(Order, registry)
    return lambda order, context: serializer(Order(**order), context)


serialize = globals()[scenario]()
producer = Producer({"bootstrap.servers": brokers})
for order in ORDERS:
    context = SerializationContext(topic, MessageField.VALUE, [])
    producer.produce(topic, serialize(order, context), headers=context.headers)
assert producer.flush(60) == 0
