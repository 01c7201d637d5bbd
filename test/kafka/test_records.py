"""Records of every size, compression and content, through a real broker."""

import random

import pytest
from support.framed import Writer, record
from support.real_sinks import run_sinks

LONG_AGO = 1704067200_000


@pytest.mark.parametrize("mode, column", [("log", "substr(value, 10)"), ("append", "blob")])
def test_a_record_of_20_megabytes(broker, db, registry, topic, mode, column):
    blob = random.Random(20).randbytes(20 << 20)
    message = Writer(db, record(blob="bytes"), f"{topic}-value")
    values = [message(blob=b""), message(blob=blob), message(blob=b"")]
    broker.send(topic, values, {"message.max.bytes": 32 << 20})

    registry.create_sink("events", f"{{{topic}}}", mode=mode)
    run_sinks(broker, db.info.dbname)
    assert sorted(value for (value,) in db.rows(f"SELECT {column} FROM events")) == [b"", b"", blob]


def test_every_compression(broker, db, registry, topic):
    codecs = ["gzip", "lz4", "snappy", "zstd"]
    for codec in codecs:
        broker.send(topic, [codec * 1000], {"compression.type": codec})

    registry.create_sink("events", f"{{{topic}}}")
    run_sinks(broker, db.info.dbname)
    assert db.rows('SELECT value FROM events ORDER BY "offset"') == [(c.encode() * 1000,) for c in codecs]


def damaged(rng, message):
    if rng.random() < 0.3:
        return rng.choice(
            [None, b"", rng.randbytes(rng.randrange(40)), message[: rng.randrange(len(message))]]
        )
    data = bytearray(message)
    for _ in range(rng.randrange(3)):
        data[rng.randrange(len(data))] = rng.choice([0, 1, 0x7F, 0x80, 0xFF, rng.randrange(256)])
    return bytes(data)


@pytest.mark.parametrize("mode", ["log", "append"])
def test_no_bytes_stop_a_sink(broker, db, registry, mode):
    """The records are old, so that none waits for an unknown schema id."""
    rng = random.Random(mode)
    topic = broker.new_topic(settings={"retention.ms": -1})
    at = {"type": "long", "logicalType": "timestamp-millis"}
    schema = record(name="string", at=at, tags={"type": "array", "items": "string"})
    message = Writer(db, schema, f"{topic}-value")(name="Zoë", at=LONG_AGO, tags=["new", "gift"])
    names = ["trace", "trace", "", "__value_schema_id", "__key_schema_id"]
    records = [
        {
            "key": damaged(rng, message),
            "value": damaged(rng, message),
            "headers": [(name, damaged(rng, message[:5])) for name in rng.sample(names, rng.randrange(3))],
            "timestamp": rng.choice([1, LONG_AGO]),
        }
        for _ in range(3000)
    ]
    broker.send(topic, records)

    registry.create_sink("events", f"{{{topic}}}", mode=mode)
    run_sinks(broker, db.info.dbname)
    offset = '"offset"' if mode == "log" else "_offset"
    kept = db.rows(f'SELECT {offset} FROM events UNION ALL SELECT "offset" FROM events_rejects ORDER BY 1')
    assert kept == [(n,) for n, sent in enumerate(records) if mode == "log" or sent["value"] is not None]
