"""The modes log and append: columns, evolution, rejects and waits."""

import json
import random
import uuid
from datetime import UTC, datetime
from decimal import Decimal

import psycopg
import pytest
from support.database import connect
from support.framed import Writer, header, optional, record
from support.sinks import Feed, Record, columns, reasons, status


@pytest.fixture
def append(registry):
    return lambda **arguments: registry.create_sink("s", "{t}", mode="append", **arguments)


def rows(db, names):
    return db.rows(f"SELECT {names} FROM s ORDER BY _partition, _offset")


def test_a_log_keeps_every_record(db, registry, feed):
    registry.create_sink("s", "{t}")
    headers = ("a", b"1"), ("a", None), ("b", b"\xff"), ("c", b"\\x41"), ("__value_schema_id", header(7))
    feed(Record(b"v", b"k", timestamp=1000, headers=headers), Record(None, timestamp=-1, gap=2), b"")
    spelled = [("a", "1"), ("a", None), ("b", "\\xff"), ("c", "\\x5c783431")]
    spelled = [
        {"name": name, "value": value} for name, value in [*spelled, ("__value_schema_id", "\\x0000000007")]
    ]
    assert db.rows("SELECT * FROM s") == [
        ("t", 0, 0, datetime(1970, 1, 1, 0, 0, 1, tzinfo=UTC), b"k", header(7) + b"v", spelled),
        ("t", 0, 3, None, None, None, None),
        ("t", 0, 4, datetime(2024, 1, 1, tzinfo=UTC), None, b"", None),
    ]


def test_a_short_record_cannot_fill_memory_through_many_columns(db, feed, version, append):
    long = "X" * 2**22
    kind = {"type": "enum", "name": "Kind", "symbols": ["SHORT", long]}
    fields = {"f0": kind} | {f"f{i}": "Kind" for i in range(1, 70)}
    message = version(**fields)
    append()
    feed(message(**dict.fromkeys(fields, long)), message(**dict.fromkeys(fields, "SHORT")))
    assert rows(db, "_offset, f69") == [(1, "SHORT")]
    assert "too large" in db.value("SELECT reason FROM s_rejects")


def test_fields_become_columns(db, feed, version, append):
    tags = {"type": "array", "items": "string"}
    message = version(
        n={"field": "long", "doc": "how many"},
        tags=tags,
        inner=record("Inner", a="int"),
        xmin="int",
        _topic="int",
    )
    append(also="{inner.a}", column_types={"n": "numeric(5,1)"})
    feed(message(n=1, tags=["a"], inner={"a": 2}, xmin=3, _topic=4), None)
    assert list(columns(db).items()) == [
        ("n", "numeric(5,1)"),
        ("tags", "text[]"),
        ("inner", "jsonb"),
        ("value_xmin", "integer"),
        ("value__topic", "integer"),
        ("inner_a", "integer"),
    ]
    assert rows(db, "*") == [
        (Decimal("1.0"), ["a"], {"a": 2}, 3, 4, 2, "t", 0, 0, datetime(2024, 1, 1, tzinfo=UTC))
    ]
    assert db.value("SELECT col_description('s'::regclass, 1)") == "how many"
    assert status(db, "next_offset, rejected") == [(2, 0)]


def test_a_table_follows_its_subject(db, feed, version, append):
    first = version(n="int", old="string", gone="int")
    append()
    feed(first(n=1, old="a", gone=1))
    tags = {"field": {"type": "array", "items": "string"}, "default": ["x,y"]}
    second = version(n="long", new={"field": "string", "aliases": ["old"]}, tags=tags)
    feed(second(n=2**40, new="b", tags=[]), first(n=3, old="c", gone=3))
    assert columns(db) == {"n": "bigint", "old": "text", "gone": "integer", "tags": "text[]"}
    assert rows(db, "n, old, gone, tags") == [
        (1, "a", 1, ["x,y"]),
        (2**40, "b", None, []),
        (3, "c", 3, ["x,y"]),
    ]


@pytest.mark.parametrize(
    "old, new, type_, values, expected",
    [
        ("int", "float", "double precision", [2**24 + 1, 0.5], None),
        ("long", "double", "numeric", [2**53 + 1, 0.5], None),
        ("long", "int", "bigint", [2**40, 1], None),
        ("int", "string", "text", [1, "a"], ["1", "a"]),
        ("int", ["int", "string"], "jsonb", [1, "a"], None),
        ("string", "bytes", "bytea", ["\\x41", b"\xff"], [b"\\x41", b"\xff"]),
    ],
)
def test_a_widened_column_holds_both_versions(db, feed, version, append, old, new, type_, values, expected):
    first = version(v=old)
    append()
    feed(first(v=values[0]))
    feed(version(v=new)(v=values[1]), first(v=values[0]))
    expected = expected or values
    assert (columns(db), rows(db, "v")) == ({"v": type_}, [(expected[0],), (expected[1],), (expected[0],)])


def test_an_old_version_loses_no_field_and_another_subject_adds_none(db, feed, version, append):
    old = version(a="int", dropped="int")
    version(b={"field": "int", "aliases": ["a"]})
    append()
    stranger = Writer(db, record("Stranger", x="int"), "other")
    feed(old(a=1, dropped=2), stranger(x=1))
    assert (list(columns(db)), rows(db, "b, dropped")) == (["b", "dropped"], [(1, 2)])
    assert "Stranger" in reasons(db)[0]


def test_a_table_that_exists_keeps_its_ways(db, feed, version, append):
    db.execute(
        """CREATE TABLE s (id serial, n smallint, token uuid, twice int GENERATED ALWAYS AS (2 * n) STORED,
                           note text DEFAULT 'none', _offset int) PARTITION BY RANGE (n);
           CREATE TABLE low PARTITION OF s FOR VALUES FROM (0) TO (10);
           CREATE TABLE seen (n int);
           CREATE FUNCTION see() RETURNS trigger LANGUAGE plpgsql
               AS 'BEGIN INSERT INTO seen VALUES (NEW.n); RETURN NEW; END';
           CREATE TRIGGER see AFTER INSERT ON s FOR EACH ROW EXECUTE FUNCTION see()"""
    )
    message = version(n="long", token="string", twice="int", unwanted="int")
    append()
    db.execute("ALTER TABLE s DROP unwanted")
    token = uuid.uuid4()
    feed(*(message(n=n, token=str(token), twice=0, unwanted=0) for n in (1, 10, 10**6)))
    feed(version(n="long", note="string", unwanted="int")(n=2, note="a", unwanted=0))
    assert db.rows("SELECT n, token, twice, note, _offset FROM s") == [
        (1, token, 2, "none", 0),
        (2, None, 4, "a", 3),
    ]
    assert db.rows("TABLE seen") == [(1,), (2,)]
    assert "unwanted" not in columns(db)
    assert "no partition" in reasons(db)[0] and "smallint" in reasons(db)[1]


def test_a_column_that_cannot_be_widened_stops_the_sink(db, registry, feed, version, append):
    version(n="int")
    append()
    db.execute("CREATE VIEW v AS SELECT n FROM s")
    assert feed(version(n="long")(n=2**40))[:2] == (0, "stopped")
    assert "view v" in status(db, "error")[0][0].replace("public.", "")
    db.execute("DROP VIEW v")
    registry.resume_sink("s")
    feed()
    assert rows(db, "n") == [(2**40,)]


def test_one_type_of_several(db, feed, append):
    message = Writer(db, [record("Placed", id="int"), record("Paid", cents="int")], "t-value")
    append(type="Paid")
    feed(message(id=1), message(cents=2), header(message.id) + b"\x00")
    assert (rows(db, "cents"), db.rows('SELECT "offset" FROM s_rejects')) == ([(2,)], [(2,)])


def test_bare_values(db, registry, feed):
    schema = {"type": "object", "properties": {"n": {"type": "integer"}}}
    schema_id = registry.register("plain", json.dumps(schema), "JSON")
    registry.create_sink("s", "{t}", mode="append", schema_id=schema_id)
    feed(b'{"n": 1}', b"{}", b"{", b"")
    assert (rows(db, "n"), len(reasons(db))) == ([(1,), (None,)], 2)

    schema_id = registry.register("proto", 'syntax = "proto3"; message M { int32 n = 1; }', "PROTOBUF")
    registry.create_sink("p", "{t}", mode="append", schema_id=schema_id)
    Feed(db, sink="p")(b"\x08\x05", b"", None)
    assert db.rows("SELECT n FROM p") == [(5,), (0,)]


def test_rejects_are_whole_and_can_be_replayed(db, registry, feed, version, append):
    message = version(n="int")
    append()
    db.execute("CREATE TABLE known (n int PRIMARY KEY); INSERT INTO known VALUES (1)")
    db.execute("ALTER TABLE s ADD FOREIGN KEY (n) REFERENCES known DEFERRABLE INITIALLY DEFERRED")
    in_header = Record(message.payload({"n": 2}), b"k", headers=(("__value_schema_id", header(message.id)),))
    feed(message(n=1), in_header, Record(b"junk", b"\xff", headers=(("a", None),)), message(n=1))
    whole = 'SELECT topic, partition, "offset", "timestamp", key, value, headers FROM s_rejects ORDER BY 3'
    before = db.rows(whole)
    assert [row[4:6] for row in before] == [(b"k", b"\x04"), (b"\xff", b"junk")]
    assert (registry.replay_rejects("s"), db.rows(whole), status(db, "rejected")) == (0, before, [(2,)])

    db.execute("INSERT INTO known VALUES (2)")
    assert (registry.replay_rejects("s"), db.rows(whole), status(db, "rejected")) == (1, before[1:], [(1,)])
    assert rows(db, "n") == [(1,), (2,), (1,)]


def test_a_bad_row_costs_few_subtransactions(db, feed, version, append):
    message = version(n="int")
    append()
    db.execute("ALTER TABLE s ADD CHECK (n <> 700)")
    feed(*(message(n=n) for n in range(2000)))
    assert rows(db, "n") == [(n,) for n in range(2000) if n != 700]
    assert db.value("SELECT count(DISTINCT xmin::text) FROM s") < 25


def test_a_lock_timeout_is_no_fault_of_the_row(db, registry, feed):
    registry.create_sink("s", "{t}")
    db.execute("CREATE UNIQUE INDEX ON s (value); SET lock_timeout = 20")
    with connect(db.info.dbname) as other, other.transaction(force_rollback=True):
        other.execute("INSERT INTO s (topic, partition, \"offset\", value) VALUES ('', 0, 0, '1')")
        with pytest.raises(psycopg.errors.LockNotAvailable):
            feed(b"1")
    assert (feed().state, reasons(db)) == ("running", [])


def test_on_error_stop_stops_only_the_records_partition(db, registry, version, append):
    message = version(n="int")
    append(on_error="stop")
    feed = Feed(db, partitions=2)
    feed(message(n=1), b"junk", message(n=2), Record(message(n=3), partition=1))
    assert status(db, "next_offset, state") == [(1, "stopped"), (1, "running")]
    registry.seek_sink("s", topic="t", partition=0, at_offset=2)
    feed()
    assert (rows(db, "n"), reasons(db)) == ([(1,), (2,), (3,)], [])


def test_an_unknown_id_waits_only_while_its_record_is_young(db, feed, version, append):
    first = version(n="int")
    append()
    early = header(first.id + 1) + b"\x04\x00"
    assert feed(header(99), first(n=1), Record(early, timestamp=None), first(n=3))[:2] == (2, "waiting")
    version(n="int", m=optional("int"))
    assert feed()[:2] == (4, "running")
    assert rows(db, "n") == [(1,), (2,), (3,)]
    assert [reason.startswith("schema id 99 does not exist. ") for reason in reasons(db)] == [True]


def test_records_from_the_future_wait_one_minute_together(db, feed, version, append):
    version(n="int")
    append()
    future = [Record(header(99), timestamp=timestamp) for timestamp in (2**42, -1)]
    assert feed(*future)[:2] == feed()[:2] == (0, "waiting")
    db.execute("UPDATE schema_registry_kafka.offsets SET waiting_since = waiting_since - interval '1 min'")
    assert feed(future[0])[:2] == feed()[:2] == (2, "waiting")


def test_beside_another_registry_nothing_is_rejected_before_it_has_been_asked(db, feed, version, append):
    message = version(n="int")
    append()
    outcome = feed(message(n=1), header(99), absent=[])
    assert (outcome[:2], outcome.missing) == ((0, "waiting"), [f"id:{message.id}", "id:99"])
    db.execute("INSERT INTO schema_registry_kafka.confirmed_ids VALUES (%s, 'elsewhere')", [message.id])
    assert feed(absent=[])[:2] == (1, "waiting")
    assert feed(absent=["id:99"])[:2] == (2, "running")


@pytest.mark.parametrize("mode", ["append", "upsert"])
def test_no_bytes_stop_a_sink(db, registry, feed, version, mode):
    def damaged(data):
        data = bytearray(data)
        for _ in range(rng.randrange(3)):
            data[rng.randrange(len(data))] = rng.choice([0, 1, 0x7F, 0xFF, rng.randrange(256)])
        return bytes(data[: rng.randrange(len(data))] if rng.random() < 0.2 else data)

    rng = random.Random(mode)
    at = {"type": "long", "logicalType": "timestamp-millis"}
    value = version(name="string", at=at, tags={"type": "array", "items": "string"})(
        name="Zoë", at=2**40, tags=["a"]
    )
    key = Writer(db, record("Key", id="long"), "t-key")
    registry.create_sink("s", "{t}", mode=mode)
    outcome = feed(*(Record(damaged(value), damaged(key(id=n))) for n in range(1000)))
    assert outcome[:2] == (1000, "running")
    written, rejected = db.value("SELECT count(*) FROM s"), len(reasons(db))
    assert written > 50 and (mode == "upsert" or written + rejected == 1000)


def test_protobuf_stays_with_its_message(db, registry, feed):
    def register(messages, subject="t-value"):
        return registry.register(subject, f'syntax = "proto3"; {messages}', "PROTOBUF")

    registry.set_compatibility(None, "NONE")
    register("message M { int32 n = 1; }")
    registry.create_sink("s", "{t,u}", mode="append")
    second = register("message First { int32 x = 1; } message M { int32 n = 1; int32 m = 2; }")
    feed(header(second) + b"\x02\x02\x08\x01\x10\x02", header(second) + b"\x00\x08\x01")
    assert (list(columns(db)), rows(db, "n, m")) == (["n", "m"], [(1, 2)])
    assert "First" in reasons(db)[0]

    Feed(db, "u")(header(register("message U { int32 n = 1; }", "u-value")) + b"\x00\x08\x03")
    assert db.rows("SELECT n FROM s WHERE _topic = 'u'") == [(3,)]


def test_an_error_of_any_class_that_a_value_causes_is_a_reject(db, feed, version, append):
    message = version(v="double")
    append()
    db.execute("ALTER TABLE s ADD whole int GENERATED ALWAYS AS (v::numeric::int) STORED")
    assert feed(message(v=float("nan")), message(v=1.0)).state == "running"
    assert (rows(db, "whole"), reasons(db)) == ([(1,)], ["cannot convert NaN to integer"])


def test_a_default_is_for_a_version_without_the_field_and_not_for_a_missing_record(db, feed, version, append):
    old = version(row=optional(record("Row", m="int")))
    new = version(row=optional(record("Row", m="int", n={"field": "int", "default": 7})))
    append(path="{row}")
    feed(old(row={"m": 1}), new(row=None), old(row=None))
    assert rows(db, "m, n") == [(1, 7), (None, None), (None, None)]
