#!/usr/bin/python3
"""Sends events to the topic "business", encoded by Apache Avro's Python library.

Usage: produce.py BROKERS FIRST_SCHEMA_ID SECOND_SCHEMA_ID [NAME... | --forever]

It sends a business of each NAME. Without any, it sends the demo's events, and one that is cut short.
With --forever, it keeps sending some of those.
"""

import io
import random
import struct
import sys
import time
from collections.abc import Iterator
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path

import avro.io
import avro.schema
from confluent_kafka import Producer

FIRST_VERSION = [
    {
        "name": "Harbour Books",
        "updated_at": datetime(2024, 3, 1, 9, 30, tzinfo=UTC),
        "customers": [
            {"name": "Ada", "spent": Decimal("42.50")},
            {"name": "Björn", "spent": Decimal("8.99")},
        ],
    },
    {"name": "Mill Lane Cycles", "updated_at": datetime(2024, 3, 2, 14, 0, tzinfo=UTC), "customers": []},
]
SECOND_VERSION = [
    {
        "name": "Café Zoë",
        "updated_at": datetime(2024, 6, 7, 7, 15, tzinfo=UTC),
        "country": "FR",
        "customers": [
            {"name": "Ada", "spent": Decimal("3.20"), "email": "ada@example.com"},
            {"name": "Chen", "spent": Decimal("17.00"), "email": None},
        ],
    },
]


def serialize(schema_file: str, schema_id: str, events: list[dict[str, object]]) -> Iterator[bytes]:
    writer = avro.io.DatumWriter(avro.schema.parse(Path(__file__).with_name(schema_file).read_text()))
    for event in events:
        message = io.BytesIO()
        message.write(struct.pack(">bi", 0, int(schema_id)))
        writer.write(event, avro.io.BinaryEncoder(message))
        yield message.getvalue()


if len(sys.argv) < 4:
    sys.exit(__doc__)
brokers, first_id, second_id, *names = sys.argv[1:]

forever = names == ["--forever"]

if names and not forever:
    own = [{"name": name, "updated_at": datetime.now(UTC), "country": "", "customers": []} for name in names]
    messages = list(serialize("business-2.avsc", second_id, own))
else:
    messages = list(serialize("business-1.avsc", first_id, FIRST_VERSION))
    messages.append(messages[0][:-4])
    messages += serialize("business-2.avsc", second_id, SECOND_VERSION)

producer = Producer({"bootstrap.servers": brokers})
while forever:
    producer.produce("business", random.choices(messages, weights=[10, 10, 1, 40])[0], partition=0)
    producer.poll(0)
    time.sleep(0.3)
for message in messages:
    producer.produce("business", message, partition=0)
if producer.flush(30) != 0:
    sys.exit(f"no broker at {brokers}")
