"""A database in use, and the checks that any copy of it must pass, however it was made."""

import contextlib

from support.cluster import running_cluster
from support.framed import Writer, header, optional, record
from support.registry import Registry, ref, table_rows
from support.registry import record as record_text
from support.release import go_back_to
from support.sinks import Feed, Record, status

NEXT_ID = 1000
ROLES = "CREATE ROLE producer; CREATE ROLE steward"

# User tables are in public, which a dump loads before schema_registry.
TABLES = """
    CREATE TABLE events (n int PRIMARY KEY, value bytea);
    CREATE INDEX events_by_id ON events (schema_registry.extract_path(value, 'id'));
    CREATE TRIGGER checked BEFORE INSERT ON events
        FOR EACH ROW EXECUTE FUNCTION schema_registry.check_message('value', 'events');
    SELECT schema_registry.create_view('typed', 'events', 'value', 'events');

    CREATE TABLE mixed (n int PRIMARY KEY, value bytea);
    CREATE INDEX ON mixed (schema_registry.decode(value));
    CREATE TABLE stream (n int PRIMARY KEY, event bytea);
    CREATE INDEX ON stream (schema_registry.pravega_decode(event, 'sensors'))"""

# Since version 1.1.
AIDED_VIEW = """
    SELECT schema_registry.create_typed_view('indexed', 'events', 'value', 'events',
        column_types => '{"note": "varchar(9)"}');
    SELECT schema_registry.create_index('indexed', '{note}');
    SELECT schema_registry.analyze_view('indexed')"""

CUSTOM_FORMAT = """
    CREATE FUNCTION split(payload bytea, separator text) RETURNS jsonb IMMUTABLE PARALLEL SAFE
        RETURN to_jsonb(string_to_array(convert_from(payload, 'UTF8'), separator));
    SELECT schema_registry.register_format('SEPARATED', 'split(bytea, text)')"""

GRANTS = """
    SELECT object, grantee::regrole::text, privilege_type FROM (
        SELECT relname::text, relacl FROM pg_class WHERE relnamespace = 'schema_registry'::regnamespace
        UNION ALL SELECT attrelid::regclass || '.' || attname, attacl FROM pg_attribute
        UNION ALL SELECT oid::regprocedure::text, proacl FROM pg_proc
            WHERE pronamespace = 'schema_registry'::regnamespace
    ) objects (object, acl), aclexplode(acl)
    WHERE grantee <> 'postgres'::regrole AND object !~ '^pg_' ORDER BY 1, 2, 3"""


def add_history(registry):
    """Rows that could not be inserted again in the order, or under the settings, that a dump has."""
    registry.set_compatibility("rough", "NONE")
    for type_ in ("int", "string", "boolean", "double"):
        registry.register("rough", record_text(x=type_))
    registry.delete_version("rough", 2)
    registry.delete_version("rough", 3)
    registry.delete_version("rough", 3, permanent=True)
    registry.set_compatibility("rough", "FULL_TRANSITIVE")
    registry.set_mode("rough", "READONLY")
    registry.register(":.sales:rough", record_text(x="int"))
    registry.set_compatibility(":.sales:", "DENY_ALL")
    registry.set_compatibility(None, "BACKWARD_TRANSITIVE")


def add_mixed_messages(db, registry):
    registry.register("town", record_text("Town", label="string"))
    referrer = registry.register("address", record_text(town="Town"), refs=[ref("Town", "town")])
    proto = registry.register("proto", 'syntax = "proto3"; message M { int32 a = 1; }', "PROTOBUF")
    json = registry.register("json", '{"type": "object"}', "JSON")
    custom = registry.register("custom", ";", "SEPARATED")

    # These share a fingerprint, which stays with the first.
    date = registry.register("date", '{"type": "int", "logicalType": "date"}')
    registry.register("number", '"int"')
    fingerprint = db.value("""SELECT avro_fingerprint('"int"')""").to_bytes(8, "little", signed=True)
    guid = db.value("SELECT guid FROM schema_registry.schemas WHERE id = %s", date).bytes
    registry.delete_subject("date")
    registry.delete_subject("date", permanent=True)

    messages = [
        header(referrer) + b"\x0e" + "Tromsø".encode(),
        header(proto) + b"\0\x08\x07",
        header(json) + b'{"b": true}',
        header(custom) + b"x;y",
        b"\xc3\x01" + fingerprint + b"\x02",
        b"\x01" + guid + b"\x04",
    ]
    db.cursor().executemany("INSERT INTO mixed VALUES (%s, %s)", enumerate(messages))
    registry.encoding_id("sensors", json)
    encoding = registry.encoding_id("sensors", custom)
    db.execute("INSERT INTO stream VALUES (1, %s)", [b"\x01" + encoding.to_bytes(4, "big") + b"p;q"])


MIXED = [{"town": {"label": "Tromsø"}}, {"a": 7}, {"b": True}, ["x", "y"], "1970-01-02", "1970-01-03"]


def deploy(db):
    registry = Registry(db)
    add_history(registry)
    first, second = Writer(db, record(id="int")), Writer(db, record(id="long", note=optional("string")))
    db.execute(f"{CUSTOM_FORMAT}; {TABLES}")
    db.execute("INSERT INTO events VALUES (1, %s), (2, %s)", [first(id=10), second(id=20, note="Zoë")])
    add_mixed_messages(db, registry)
    registry.set_next_id(NEXT_ID)
    registry.grant_writer("producer")
    registry.grant_admin("steward")


def feed_sink(db, count):
    """Writes what the sink lacks of a topic's first records, and returns its table."""
    feed = Feed(db, "topic", "latest")
    values = db.rows("SELECT value FROM events WHERE n <= 2 ORDER BY n")
    feed(*[Record(values[0][0], b"a"), Record(b"junk", b"b"), Record(values[1][0], b"a")][:count])
    return db.rows("SELECT key, id, note FROM latest")


def add_sink_and_relay(db):
    db.execute("CREATE TABLE outbox (id int PRIMARY KEY, key bytea, value bytea)")
    Registry(db).create_relay("relay", "outbox", "topic")
    Registry(db).create_sink("latest", "{topic}", mode="upsert", subject="events")
    feed_sink(db, 2)


def assert_sink_resumes(db):
    assert db.rows("SELECT relay, source FROM schema_registry.relay_status") == [("relay", "public.outbox")]
    assert feed_sink(db, 3) == [("a", 20, "Zoë")]
    assert status(db, "next_offset, rejected, state") == [(3, 1, "running")]
    assert db.rows("SELECT value FROM latest_rejects") == [(b"junk",)]


@contextlib.contextmanager
def deployed_cluster(release=None, **settings):
    """A running cluster with all that in its database postgres, and a connection to it."""
    with running_cluster(**settings) as cluster, cluster.connect() as db:
        if release:
            go_back_to(db, release)
        db.execute(ROLES)
        deploy(db)
        if not release:
            db.execute(AIDED_VIEW)
            add_sink_and_relay(db)
        yield cluster, db


def registry_state(db):
    return table_rows(db), db.rows(GRANTS), Registry(db).next_id()


def assert_reads(db):
    assert_reads_of_1_0(db)
    with db.transaction():
        db.execute("SET LOCAL enable_seqscan = off")
        query = "SELECT n FROM indexed WHERE note = 'Zoë'"
        assert "Index Cond" in str(db.rows(f"EXPLAIN {query}"))
        assert db.value(query) == 2
    served = "SELECT count(*) FROM schema_registry._view_aids() WHERE 'indexed'::regclass = ANY (views)"
    assert db.value(served) == 1 + 3  # the index, and statistics on id, note and decode_error


def assert_reads_of_1_0(db):
    assert db.rows("SELECT n, id, note FROM typed WHERE n <= 2 ORDER BY n") == [(1, 10, None), (2, 20, "Zoë")]
    assert db.value("SELECT jsonb_agg(schema_registry.decode(value) ORDER BY n) FROM mixed") == MIXED
    assert db.value("SELECT schema_registry.pravega_decode(event, 'sensors') FROM stream") == ["p", "q"]
    with db.transaction():
        db.execute("SET LOCAL enable_seqscan = off")
        query = "SELECT n FROM events WHERE schema_registry.extract_path(value, 'id') = '20'"
        assert "events_by_id" in str(db.rows(f"EXPLAIN {query}"))
        assert db.value(query) == 2


def assert_writes(db, next_id=NEXT_ID):
    """The rules are in force, and numbering goes on from where it was."""
    registry = Registry(db)
    assert db.error("INSERT INTO events VALUES (0, 'junk')").sqlstate == "22P03"
    assert db.error("ALTER TABLE mixed ADD CHECK (schema_registry.decode(value) <> '0')").sqlstate == "42P17"

    db.execute("SET ROLE producer")
    assert registry.fault("register", "rough", record_text(x="double", y=("int", 0)))[0] == "55000"
    assert registry.fault("set_mode", "rough", None)[0] == "42501"
    assert registry.fault("register", "town", record_text("Town", label="int"))[0] == "23514"
    town = record_text("Town", label="string", size=("int", 0))
    assert registry.register("town", town) == next_id
    assert registry.get_version("town")["version"] == 2
    assert registry.encoding_id("sensors", next_id) == 2

    db.execute("SET ROLE steward")
    assert registry.fault("delete_version", "town", 1)[0] == "2BP01"
    db.execute("RESET ROLE")
