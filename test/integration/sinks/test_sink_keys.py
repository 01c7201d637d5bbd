"""The modes upsert and debezium."""

import json
import random
import struct
import uuid
from datetime import timedelta

import pytest
from support.framed import Writer, header, optional, record
from support.sinks import Feed, Record, columns, reasons, status

UNAVAILABLE = "__debezium_unavailable_value"


@pytest.fixture
def upsert(registry):
    return lambda **arguments: registry.create_sink("s", "{t}", mode="upsert", **arguments)


def rows(db, names):
    return db.rows(f"SELECT {names} FROM s ORDER BY 1")


def primary_key(db):
    return db.value(
        "SELECT pg_get_constraintdef(oid) FROM pg_constraint WHERE conrelid = 's'::regclass AND contype = 'p'"
    )


class Source:
    """Debezium's records of a table with an id and some fields."""

    def __init__(self, db, connector="postgresql", **fields):
        row = record("Value", id="int", **fields)
        source = record(f"io.debezium.connector.{connector}.Source", lsn="long")
        envelope = record(
            "Envelope", before=optional(row), after=optional("Value"), source=source, op="string"
        )
        self.key = Writer(db, record("Key", id="int"), "t-key")
        self.value = Writer(db, envelope, "t-value")

    def __call__(self, op, id_=None, partition=0, **fields):
        row = None if id_ is None else {"id": id_, **fields}
        before, after = (row, None) if op == "d" else (None, row)
        value = self.value(before=before, after=after, source={"lsn": 7}, op=op)
        return Record(value, None if id_ is None else self.key(id=id_), partition)


@pytest.mark.parametrize(
    "key_format, key, type_, expected, bad",
    [
        (None, "é".encode(), "text", "é", b"\xff"),
        ("bytes", b"\0\xff", "bytea", b"\0\xff", None),
        ("int", struct.pack(">i", -2), "integer", -2, b"12345"),
        ("long", struct.pack(">q", 5), "bigint", 5, b"1234"),
        ("json", b'"a"', "text", "a", b"{"),
    ],
)
def test_a_plain_key(db, feed, version, upsert, key_format, key, type_, expected, bad):
    message = version(n="int")
    upsert(key_format=key_format)
    feed(Record(message(n=1), key), Record(message(n=2), key), Record(message(n=3), bad))
    assert (columns(db)["key"], primary_key(db)) == (type_, "PRIMARY KEY (key)")
    assert (rows(db, "key, n, _offset"), len(reasons(db))) == ([(expected, 2, 1)], 1)
    feed(Record(b"", key), Record(b"corrupt", key))
    assert rows(db, "n") == [(2,)]
    feed(Record(None, key))
    assert rows(db, "n") == []


def test_a_json_key_gives_its_fields(db, feed, version, upsert):
    message = version(id="int", n="int")
    upsert(key_format="json")
    keys = [b"7", b'{"id": 1, "shop": "a"}', b'{"shop":"a","id":1}', b'{"id": 1}', b'{"id": 2, "shop": "a"}']
    feed(*(Record(message(id=1, n=n), key) for n, key in enumerate(keys)))
    assert (primary_key(db), rows(db, "id, shop, n")) == ("PRIMARY KEY (id, shop)", [(1, "a", 2)])
    assert ["table's key" in reason for reason in reasons(db)] == [True, True, False]
    assert 'differ in their field "id"' in reasons(db)[2]


def test_a_framed_key_may_come_late_and_widen_but_not_change(db, feed, version, upsert):
    message = version(n="int")
    upsert()
    first = Writer(db, record("Key", id="int"), "t-key")
    feed(Record(message(n=1), first(id=1)))
    wider = Writer(db, record("Key", id="long"), "t-key")
    other = Writer(db, record("Key", id="long", shop="int"), "t-key")
    feed(Record(message(n=2), wider(id=1)), Record(message(n=3), wider(id=2**40)))
    feed(Record(message(n=4), other(id=1, shop=1)), message(n=5))
    assert (columns(db), rows(db, "id, n")) == ({"n": "integer", "id": "bigint"}, [(1, 2), (2**40, 3)])
    assert "change of the key's schema" in reasons(db)[0] and "no key" in reasons(db)[1]


@pytest.mark.parametrize(
    "schema, format_, value, column, expected",
    [
        ('"string"', "AVRO", "a", "key", "a"),
        ('"long"', "AVRO", 5, "key", 5),
        ('{"type": "string"}', "JSON", "a", "key", "a"),
        ('{"type": "object", "properties": {"id": {"type": "integer"}}}', "JSON", {"id": 5}, "id", 5),
        ('syntax = "proto3"; message K { int32 id = 1; }', "PROTOBUF", {"id": 0}, "id", 0),
    ],
)
def test_a_framed_key_of_any_format(
    db, registry, feed, version, upsert, schema, format_, value, column, expected
):
    key = db.value(
        "SELECT schema_registry.encode(%s, %s)",
        json.dumps(value),
        registry.register("t-key", schema, format_),
    )
    message = version(n="int")
    upsert()
    feed(Record(message(n=1), key))
    assert (rows(db, f"{column}, n"), reasons(db)) == ([(expected, 1)], [])


def test_a_wrong_key_format_can_be_mended(db, registry, feed, version, upsert):
    message = version(key="int")
    upsert()
    feed(Record(message(key=1), struct.pack(">q", 5)))
    assert "key_format" in reasons(db)[0]
    registry.alter_sink("s", {"key_format": "long"})
    assert (registry.replay_rejects("s"), rows(db, "key, value_key")) == (1, [(5, 1)])


def test_key_columns(db, feed, version, upsert):
    message = version(id=optional("int"), n="int")
    upsert(key_columns="{id}")
    feed(message(id=1, n=1), Record(message(id=1, n=2), b"\xff"), Record(None, b"1"), message(id=None, n=3))
    assert rows(db, "id, n") == [(1, 2)]
    assert "tombstone" in reasons(db)[0] and 'key column "id"' in reasons(db)[1]


def test_a_key_that_is_too_long_to_index(db, feed, version, upsert):
    message = version(n="int")
    upsert()
    feed(Record(message(n=1), random.Random(1).randbytes(9000).hex().encode()), Record(message(n=2), b"k"))
    assert rows(db, "n") == [(2,)]
    assert reasons(db)[0].startswith("the key or the row is too long")


def test_replay_keeps_the_order_of_each_key(db, registry, feed, version, upsert):
    message = version(n="int")
    upsert()
    db.execute("ALTER TABLE s ADD CONSTRAINT small CHECK (n < 10)")
    changes = [(b"stale", 1), (b"stale", 10), (b"stale", 11), (b"newer", 12), (b"deleted", 13)]
    feed(*(Record(message(n=n), key) for key, n in changes))
    feed(Record(message(n=2), b"newer"), Record(None, b"deleted"))
    assert "stale" in status(db, "error")[0][0]

    db.execute("ALTER TABLE s DROP CONSTRAINT small")
    assert registry.replay_rejects("s") == 2
    assert rows(db, "key, n") == [("newer", 2), ("stale", 11)]
    assert status(db, "rejected, error") == [(2, None)]


def test_a_later_change_ends_staleness(db, feed, version, upsert):
    message = version(n="int")
    upsert()
    feed(Record(b"junk", b"k"))
    assert "stale" in status(db, "error")[0][0]
    feed(Record(message(n=1), b"k"))
    assert status(db, "rejected, error") == [(1, None)]


def test_rejects_between_rows_cost_no_statements_and_keep_their_order(db, feed, version, upsert):
    write = version(n="int")
    upsert()
    feed(Record(write(n=0), b"a"))
    db.execute(
        """CREATE TABLE statements ();
           CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql
               AS 'BEGIN INSERT INTO statements DEFAULT VALUES; RETURN NULL; END';
           CREATE TRIGGER note AFTER INSERT ON s EXECUTE FUNCTION note()"""
    )
    changes = ["a-", "b1", "a-", "c-", "a2", "b-", "d-", "c-", "d"]
    values = {"-": b"bad", "": None, "1": write(n=1), "2": write(n=2)}
    feed(*(Record(values[change[1:]], change[:1].encode()) for change in changes))

    assert db.rows("SELECT key, n FROM s ORDER BY 1") == [("a", 2), ("b", 1)]
    rejects = db.rows("SELECT key, superseded FROM s_rejects ORDER BY id")
    assert rejects == [(b"a", True), (b"a", True), (b"c", False), (b"b", False), (b"d", True), (b"c", False)]
    assert db.value("SELECT count(*) FROM statements") == 1


def test_replay_leaves_what_it_cannot_order(db, registry, feed, version, upsert):
    message = version(n="int")
    key = Writer(db, record("Key", id="int"), "t-key")
    upsert()
    early = header(key.id + 1) + b"\x02"
    feed(
        Record(message(n=1), early),
        Record(message(n=2), key(id=1)),
        Record(message(n=3), early[:-1] + b"\x04"),
    )
    Writer(db, record("Key", id="long"), "t-key")
    assert (registry.replay_rejects("s"), rows(db, "id, n")) == (1, [(1, 2), (2, 3)])
    assert db.rows('SELECT "offset" FROM s_rejects') == [(0,)]


@pytest.mark.parametrize("seed", range(3))
def test_a_copy_equals_its_source_however_it_is_batched_and_rejected(db, registry, feed, seed):
    rng = random.Random(seed)
    source = Source(db, n="int", body=optional("string"))
    registry.create_sink("s", "{t}", mode="debezium")
    db.execute("ALTER TABLE s ADD CONSTRAINT lucky CHECK (n <> 13)")
    table = {}
    for step in range(400):
        id_, n = rng.randrange(12), rng.randrange(20)
        if rng.random() < 0.01:
            feed.produce(source("t"))
            table.clear()
        elif id_ in table and rng.random() < 0.2:
            feed.produce(source("d", id_, n=0), Record(None, source.key(id=id_)))
            del table[id_]
        elif id_ in table and rng.random() < 0.6:
            feed.produce(source("u", id_, n=n, body=UNAVAILABLE))
            table[id_] = n, table[id_][1]
        else:
            feed.produce(source("u" if id_ in table else "c", id_, n=n, body=str(step)))
            table[id_] = n, str(step)
        if rng.random() < 0.03:
            feed()
    feed()
    db.execute("ALTER TABLE s DROP CONSTRAINT lucky")
    registry.replay_rejects("s")
    assert rows(db, "id, n, body") == sorted((id_, *row) for id_, row in table.items())
    assert status(db, "error") == [(None,)]


def test_an_unchanged_value_of_each_type_is_kept(db, registry, feed):
    def array(items):
        return {"type": "array", "items": items}

    token = uuid.uuid4()
    cases = {
        "a": ("string", "x", UNAVAILABLE),
        "b": ("bytes", b"x", UNAVAILABLE.encode()),
        "c": ({"type": "string", "connect.name": "io.debezium.data.Json"}, "[1]", UNAVAILABLE),
        "d": (array("string"), ["x"], [UNAVAILABLE]),
        "e": (array("long"), [1], list(UNAVAILABLE.encode())),
        "f": (
            array({"type": "string", "connect.name": "io.debezium.data.Uuid"}),
            [str(token)],
            ["b68a35a7-17ad-35b3-af2a-ae46edb4545a"],
        ),
    }
    types, values, unchanged = ({name: case[i] for name, case in cases.items()} for i in range(3))
    source = Source(db, **types)
    registry.create_sink("s", "{t}", mode="debezium", also="{source.lsn}")
    feed(source("r", 1, **values))
    feed(source("u", 1, **unchanged), source("c", 2, **unchanged))
    assert rows(db, "id, a, b, c, d, e, f, source_lsn, _offset") == [
        (1, "x", b"x", [1], ["x"], [1], [token], 7, 1)
    ]
    assert "REPLICA IDENTITY FULL" in reasons(db)[0]


def test_debezium_with_key_columns_deletes_by_the_row_before(db, registry, feed):
    source = Source(db, n="int")
    registry.create_sink("s", "{t}", mode="debezium", key_columns="{n}")
    feed(
        source("c", 1, n=10),
        source("c", 2, n=20),
        source("d", 1, n=10),
        Record(None, b"1"),
        source("m", 2, n=20),
    )
    assert rows(db, "id") == [(2,)]
    assert ['"op"' in reason for reason in reasons(db)] == [True]


def test_a_truncate_stops_a_topic_of_several_partitions(db, registry):
    source = Source(db)
    registry.create_sink("s", "{t}", mode="debezium")
    outcome = Feed(db, partitions=2)(source("c", 1), source("t"), source("c", 2))
    assert outcome[:2] == (1, "stopped") and "truncate" in outcome.error
    assert (rows(db, "id"), reasons(db)) == ([(1,)], [])


def test_mysqls_time_is_an_interval(db, registry, feed):
    source = Source(db, "mysql", took={"type": "long", "connect.name": "io.debezium.time.MicroTime"})
    registry.create_sink("s", "{t}", mode="debezium")
    feed(source("c", 1, took=-838 * 3600 * 10**6))
    assert (columns(db)["took"], rows(db, "took")) == ("interval", [(timedelta(hours=-838),)])


@pytest.mark.parametrize(
    "gaps, watched, state",
    [
        ((1, 0), False, "stopped"),
        ((0, 0), False, "running"),
        ((0, 1), False, "running"),
        ((1, 0), True, "running"),
    ],
    ids=["an old gap", "no gap", "a gap after a recent record", "a gap that came while the program watched"],
)
def test_a_gap_that_may_have_been_a_tombstone(db, registry, version, upsert, gaps, watched, state):
    message = version(n="int")
    upsert()
    feed = Feed(db, tombstone_ms=3600_000)
    feed(Record(message(n=1), b"a"))
    db.execute("UPDATE schema_registry_kafka.offsets SET caught_up_at = now() - interval '2 hours'")
    if not watched:
        db.execute("RESET ALL")
    assert feed(*(Record(message(n=2), b"b", timestamp=None, gap=gap) for gap in gaps)).state == state
    registry.seek_sink("s", "earliest")
    assert feed().state == "running"


def test_debezium_as_plain_json(db, registry, feed):
    def change(op, id_, **fields):
        value = {"op": op, "after": None if op == "d" else {"id": id_, **fields}}
        return Record(json.dumps(value).encode(), json.dumps({"id": id_}).encode())

    properties = {"id": {"type": "integer"}, "tags": {"type": "array", "items": {"type": "string"}}}
    after = {"type": ["object", "null"], "properties": properties}
    schema = {"type": "object", "properties": {"op": {"type": "string"}, "after": after}}
    schema_id = registry.register("plain", json.dumps(schema), "JSON")
    registry.create_sink("s", "{t}", mode="debezium", key_format="json", schema_id=schema_id)
    feed(change("c", 1, tags=["a"]), change("c", 2))
    feed(change("u", 1, tags=[UNAVAILABLE]), change("d", 2))
    assert (rows(db, "id, tags, _offset"), reasons(db)) == ([(1, ["a"], 2)], [])


def test_the_keys_subject_is_in_the_context_of_the_values(db, feed, upsert):
    Writer(db, record("Key", other="string"), "t-key")
    key = Writer(db, record("Key", id="int"), ":.eu:t-key")
    message = Writer(db, record(n="int"), ":.eu:t-value")
    upsert(subject=":.eu:t-value")
    feed(Record(message(n=2), key(id=1)))
    assert (primary_key(db), rows(db, "id, n")) == ("PRIMARY KEY (id)", [(1, 2)])
