"""populate_record and its twins. The server's jsonb_populate_record is the reference."""

import json
import struct

import pytest
from support.avro_binary import long, sized
from support.framed import Writer, header, optional, record


def logical(type_, name, /, **more):
    return {"type": type_, "logicalType": name, **more}


def connect_type(type_, name):
    return {"type": type_, "connect.name": name}


def array(items):
    return {"type": "array", "items": items}


def unscaled(number):
    return number.to_bytes(number.bit_length() // 8 + 1, "big", signed=True)


def duration(months, days, milliseconds):
    return struct.pack("<III", months, days, milliseconds)


DURATION = logical("fixed", "duration", name="D", size=12)
UUID = "0f8fad5b-d9cb-469f-a165-70867728950e"
STRINGS = ["", "12", "1.5", "abcdef", "true", "ok", UUID, "2024-01-31", "12:30:00+02", "P1DT2S", "{1,NULL}"]
STRINGS += [UUID.upper().replace("-", ""), "{" + UUID + "}", UUID + "0", UUID[:-1]]
STRINGS += ["(1,x)", "2024-01-31T12:00:00+02:00", "2024-13-01", "\\x0a", "10.0.0.1", "[1,5)", "Zürich"]

# Avro types, with values that sit on the edges of the SQL types below.
PLAIN = [
    (["null", "boolean"], [None, True, False]),
    ("long", [0, -1, 999, 1000, 32767, 32768, -(2**31), 2**31, 2**53 + 1, 2**63 - 1, -(2**63)]),
    ("float", [0.1, 3.0, 3e38, float("nan"), float("-inf")]),
    ("double", [0.1, 7.0, 999.995, 1e300, 5e-324, float("nan"), float("inf")]),
    ("string", STRINGS),
    ("bytes", [b"", b"\x00\xff"]),
    (logical("bytes", "decimal", precision=40, scale=2), map(unscaled, [0, -5, 99999, 100000, -(10**38)])),
    (logical("bytes", "decimal", precision=9, scale=3), map(unscaled, [12345, 999995])),
    (logical("fixed", "uuid", name="U", size=16), [bytes(range(16))]),
    (DURATION, [duration(0, 0, 0), duration(14, 2, 3504)]),
    (array(["null", "long"]), [[], [1, None, 3], [2**40], [-1]]),
    (array(["null", "int", array("int")]), [[[1, 2], [3, 4]], [[1], [2, 3]], [[1], 2], [1, [2]], [[], []]]),
    (array(record("P", a="long")), [[{"a": 1}, {"a": 2}], [{"a": 2**40}]]),
    (record("R", a="long", c="string"), [{"a": 1, "c": "extra"}, {"a": -1, "c": ""}]),
    ({"type": "map", "values": ["null", "string"]}, [{}, {"a": "5", "b": "x"}, {"a": "no"}, {"b": None}]),
]
TIMES = [
    (logical("int", "date"), [0, -1, 19753, -719162, 2932896]),
    (logical("int", "time-millis"), [0, 45296789, 86399999]),
    (logical("long", "timestamp-millis"), [0, -1, 1706704496789, -62135596800000]),
    (logical("long", "local-timestamp-micros"), [-1, 1706704496500000]),
    (logical("long", "timestamp-nanos"), [-1, -1500, 1706704496123456500, 1706704496123457500, 2**63 - 1]),
]
INTEGERS = {"int2", "int4", "int8", "positive", "required"}
NUMBERS = ["int2", "int4", "int8", "float4", "float8", "numeric", "numeric(5,2)", "positive", "required"]
OTHERS = ["bool", "text", "varchar(3)", "char(4)", "bytea", "uuid", "json", "jsonb", "inet", "mood", "date"]
OTHERS += ["time", "time(1)", "timetz", "timestamp", "timestamptz", "timestamptz(0)", "int4range", "short"]
OTHERS += ["interval", "interval(0)", "interval year", "int[]", "text[]", "jsonb[]", "numeric(3,1)[]"]
OTHERS += ["positive[]", "pair", "pair[]", "good_pair", "line", "polygon"]

TYPES = """
CREATE TYPE mood AS ENUM ('ok', 'sad');
CREATE TYPE pair AS (a int, b text);
CREATE DOMAIN positive AS int CHECK (VALUE > 0);
CREATE DOMAIN required AS bigint NOT NULL;
CREATE DOMAIN short AS varchar(2);
CREATE DOMAIN good_pair AS pair CHECK ((VALUE).a > 0);

CREATE FUNCTION outcome(call text, type text, message bytea) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    result text;
BEGIN
    EXECUTE format('SELECT r::text FROM %s AS r (v %s)', call, type) INTO result USING message;
    RETURN result;
EXCEPTION WHEN data_exception OR integrity_constraint_violation THEN
    RETURN 'refused';
END $$;
"""


def outcomes(db, call, types, messages):
    query = "SELECT t, n, outcome(%s, t, m) FROM unnest(%s::text[]) t, unnest(%s) WITH ORDINALITY u (m, n)"
    return {(t, n): result for t, n, result in db.rows(query, call, types, messages)}


def assert_as_reference(db, types, messages):
    db.execute("SET TimeZone = UTC")
    reference = "jsonb_populate_record(NULL::record, schema_registry.decode($1))"
    expected = outcomes(db, reference, types, messages)

    # The server takes no "3.0" for an integer, so it is given those numbers without their zeros.
    trimmed = """jsonb_populate_record(NULL::record, (
        SELECT CASE jsonb_typeof(d -> 'v') WHEN 'number'
            THEN jsonb_build_object('v', trim_scale((d -> 'v')::numeric))
               ELSE d END FROM schema_registry.decode($1) d))"""
    expected |= outcomes(db, trimmed, sorted(INTEGERS & set(types)), messages)
    assert outcomes(db, "schema_registry.populate_record(NULL::record, $1)", types, messages) == expected
    assert set(expected.values()) > {"refused"}

    # On PostgreSQL 15, text in the syntax of a row or of an array of domains can only raise.
    tolerant = outcomes(db, "schema_registry.try_populate_record(NULL::record, $1)", types, messages)
    raising = {"pair", "pair[]", "good_pair", "positive[]"} if db.info.server_version < 160000 else set()
    for case, result in expected.items():
        allowed = {"()", "refused"} if case[0] in raising else {"()"}
        assert tolerant[case] in (allowed if result == "refused" else {result}), case


@pytest.mark.parametrize(("values", "types"), [(PLAIN, NUMBERS + OTHERS), (TIMES, OTHERS)])
def test_every_value_into_every_type(db, values, types):
    db.execute(TYPES)
    messages = []
    for number, (type_, samples) in enumerate(values):
        write = Writer(db, record(v=type_), f"s{number}")
        messages += [write(v=sample) for sample in samples]
    assert_as_reference(db, types, messages)


def test_json_documents_into_every_type(db):
    db.execute(TYPES)
    schema_id = db.value("SELECT schema_registry.register('j', '{}', 'JSON')")
    values = [None, True, 7, 1.25, 2**70, "12", UUID, [], [1, None], [[1], [2]], [[1], 2], {"a": 1, "b": [2]}]
    documents = [{}, {"v": [{"a": 3}]}] + [{"v": value} for value in values]
    assert_as_reference(db, NUMBERS + OTHERS, [header(schema_id) + json.dumps(d).encode() for d in documents])


def populated(db, avro_type, value, sql_type, function="populate_record"):
    message = Writer(db, record(v=avro_type), json.dumps(avro_type)[-200:])(v=value)
    db.execute("SET TimeZone = UTC")
    return db.value(
        f"SELECT v::text FROM schema_registry.{function}(NULL::record, %s) AS (v {sql_type})", message
    )


def test_far_dates(db):
    for text in ["4714-11-24 BC", "0001-12-31 BC", "10000-01-01", "5874897-12-31"]:
        days = db.value("SELECT %s::date - '1970-01-01'", text)
        assert populated(db, logical("int", "date"), days, "date") == text
    for text in ["4714-11-24 00:00:00+00 BC", "12345-06-07 08:09:10.123+00", "294276-12-31 23:59:59+00"]:
        millis = db.value("SELECT (extract(epoch FROM %s::timestamptz) * 1000)::bigint", text)
        assert populated(db, logical("long", "timestamp-millis"), millis, "timestamptz") == text


def test_values_out_of_range(db):
    for avro_type, value, sql_type in [
        (logical("int", "date"), 2**31 - 1, "date"),
        (logical("int", "date"), -(2**31), "date"),
        (logical("int", "date"), 2**30, "timestamp"),
        (logical("long", "timestamp-millis"), 2**63 - 1, "timestamptz"),
        (logical("long", "timestamp-millis"), -(2**63), "date"),
        (logical("long", "timestamp-millis"), 9224318015999999, "timestamptz(0)"),
        (logical("long", "timestamp-micros"), -(2**63), "timestamptz"),
        (logical("int", "time-millis"), -1, "time"),
        (logical("int", "time-millis"), 86400001, "time"),
        (DURATION, duration(2**31, 0, 0), "interval"),
        (connect_type("long", "io.debezium.time.MicroDuration"), 2**63 - 1, "interval(0)"),
    ]:
        assert populated(db, avro_type, value, sql_type, "try_populate_record") is None, (value, sql_type)


def test_debezium_types(db):
    def time(type_, name):
        return connect_type(type_, f"io.debezium.time.{name}")

    document = connect_type("string", "io.debezium.data.Json")
    variable = record("V", scale="int", value="bytes")
    variable["connect.name"] = "io.debezium.data.VariableScaleDecimal"
    db.execute("CREATE TYPE pair AS (a int, b text)")
    for avro_type, value, sql_type, expected in [
        (time("int", "Date"), 19753, "date", "2024-01-31"),
        (time("int", "Date"), 19753, "int", "19753"),
        (time("long", "MicroTime"), 86400 * 10**6, "time", "24:00:00"),
        (time("long", "MicroTimestamp"), 1529507596945104, "timestamp", "2018-06-20 15:13:16.945104"),
        (time("long", "MicroTimestamp"), 1529507596945104, "numeric(16)", "1529507596945104"),
        (time("long", "MicroTimestamp"), 9223372036825200000, "timestamp", "infinity"),
        (time("long", "Timestamp"), -9223372036832400000, "timestamp", "-infinity"),
        (
            time("string", "ZonedTimestamp"),
            "2018-06-20T15:13:16+02:00",
            "timestamptz",
            "2018-06-20 13:13:16+00",
        ),
        (time("string", "ZonedTime"), "13:13:16Z", "timetz", "13:13:16+00"),
        (time("long", "MicroDuration"), -90061500000, "interval", "-25:01:01.5"),
        (time("string", "Interval"), "P1Y2M3DT4H5M6.78S", "interval", "1 year 2 mons 3 days 04:05:06.78"),
        (variable, {"scale": 3, "value": unscaled(-12340)}, "numeric", "-12.340"),
        (document, '{"b":1,  "a":2}', "json", '{"b":1,  "a":2}'),
        (document, '{"b":1,  "a":2}', "jsonb", '{"a": 2, "b": 1}'),
        (document, '{"b":1,  "a":2}', "pair", "(2,1)"),
        (document, json.dumps('"' + "[" * 2000), "jsonb", json.dumps('"' + "[" * 2000)),
        (document, "__debezium_unavailable_value", "jsonb", '"__debezium_unavailable_value"'),
        (array(document), ["[1]", "2"], "jsonb[]", "{[1],2}"),
    ]:
        assert populated(db, avro_type, value, sql_type) == expected

    for bad in ["{", "", '"\\u0000"', "[" * 200000, "1e999999"]:
        assert populated(db, document, bad, "jsonb", "try_populate_record") is None


def test_no_setting_changes_a_result(db):
    local = logical("long", "local-timestamp-millis")
    write = Writer(db, record(a="string", b="string", c="string", d=local, e="double", f="bytes", g="string"))
    message = write(
        a="2024-01-31 12:00", b="01/02/2024", c="-1 2:00:00", d=0, e=0.1 + 0.2, f=b"a", g="{NULL}"
    )
    db.execute("CREATE TABLE t (a timestamptz, b date, c interval, d timestamptz, e text, f text, g text[])")
    insert = "INSERT INTO t SELECT * FROM schema_registry.populate_record(NULL::t, %s)"
    db.execute(insert, [message])
    db.execute(
        "SET TimeZone = 'Asia/Tokyo'; SET DateStyle = 'ISO, DMY'; SET IntervalStyle = sql_standard;"
        "SET extra_float_digits = -3; SET bytea_output = escape; SET array_nulls = off"
    )
    db.execute(insert, [message])
    assert db.value("SELECT count(DISTINCT t) FROM t") == 1

    db.error(insert, write(a="never", b="", c="", d=0, e=0, f=b"", g=""))
    assert db.value("SELECT '01/02/2024'::timestamptz::text") == "2024-02-01 00:00:00+09"


def test_base_row(db):
    db.execute(
        "CREATE TYPE pair AS (a int, b text); CREATE TABLE t (x int, gone int, y text, z text, p pair)"
    )
    db.execute("ALTER TABLE t DROP gone")
    write = Writer(db, record(x="int", y=optional("string"), p=record("P", a="int")))
    message = write(x=1, y=None, p={"a": 2})
    query = "SELECT schema_registry.populate_record({}, %s)::text"
    assert db.value(query.format("(9, 'y', 'z', (8, 'b'))::t"), message) == '(1,,z,"(2,b)")'
    assert db.value(query.format("NULL::t"), message) == '(1,,,"(2,)")'

    anonymous = Writer(db, record(f2="int"), "anonymous")(f2=5)
    assert db.value(query.format("ROW(1, 2, 3)"), anonymous) == "(1,5,3)"
    assert db.error(query.format("NULL::record"), message).sqlstate == "0A000"
    assert db.error(query.format("1"), message).sqlstate == "42804"


def test_tombstones_readers_and_bare_payloads(db):
    db.execute("CREATE TYPE t AS (n bigint, note text)")
    old = Writer(db, record(id="int"))
    new = Writer(db, record(n={"field": "long", "aliases": ["id"]}, note={"field": "string", "default": "-"}))
    for function in ("populate_record", "try_populate_record"):
        query = f"SELECT schema_registry.{function}(NULL::t, %s::bytea, %s::int)::text"
        assert db.value(query, old(id=7), new.id) == "(7,-)"
        assert db.value(query, old(id=7), None) == "(,)"
        assert db.value(query, b"", None) is None
        assert db.value(query, None, None) is None
    for bad in (b"junk", header(999), old(id=7)[:-1]):
        assert db.value("SELECT schema_registry.try_populate_record(NULL::t, %s)", bad) is None

    bare = "SELECT avro_populate_record(NULL::t, %s, %s, %s)::text"
    assert db.value(bare, old.payload({"id": 7}), old.id, new.id) == "(7,-)"
    assert db.error(bare, b"", old.id, new.id).sqlstate == "22P03"


def test_plain_words_where_a_row_belongs_do_not_raise(db):
    db.execute(TYPES)
    for sql_type in ("pair", "pair[]", "positive[]"):
        assert populated(db, "string", "unknown", sql_type, "try_populate_record") is None


def test_text_past_a_limit_of_its_type_does_not_raise(db):
    assert populated(db, "string", "{{{{{{{1}}}}}}}", "int[]", "try_populate_record") is None


def test_a_short_message_cannot_make_a_huge_row(db):
    symbol = "S" * 2**20
    write = Writer(db, record(v=array({"type": "enum", "name": "E", "symbols": [symbol]})))
    query = "SELECT cardinality(v) FROM schema_registry.{}(NULL::record, %s) AS (v text[])"
    assert db.value(query.format("populate_record"), write(v=[symbol] * 3)) == 3

    huge = header(write.id) + long(10**6) + bytes(10**6 + 1)
    error = db.error(query.format("populate_record"), huge)
    assert (error.sqlstate, error.message_primary) == ("54000", "result is too large")
    assert db.value(query.format("try_populate_record"), huge) is None


def test_a_short_message_cannot_make_a_huge_text(db):
    numbers = array(logical("bytes", "big-decimal"))
    one, ten_to_the_32768 = (sized(b"\x01") + long(scale) for scale in (0, -32768))
    assert populated(db, numbers, [one] * 5000, "json") == json.dumps([1] * 5000)
    assert populated(db, numbers, [ten_to_the_32768] * 40000, "text", "try_populate_record") is None


def test_vectors_are_not_built_as_arrays(db):
    assert populated(db, "string", "1 2", "int2vector") == "1 2"
    assert populated(db, array(["null", "int"]), [1, None], "oidvector", "try_populate_record") is None


def test_try_starts_no_subtransaction(db):
    """A parallel worker could not start one. Each kind of misfit is met there."""
    db.execute(f"{TYPES} CREATE TYPE t AS (a uuid, b mood, c positive, d int[])")
    write = Writer(db, record(a="string", b="string", c="int", d="string"))
    good = {"a": UUID, "b": "ok", "c": 1, "d": "{1}"}
    changes = [{}, {"a": "x"}, {"b": "x"}, {"c": 0}, {"d": "{x}"}]
    db.execute("CREATE TABLE log AS SELECT unnest(%s) AS value", [[write(**good | c) for c in changes]])
    force = "debug_parallel_query" if db.info.server_version >= 160000 else "force_parallel_mode"
    db.execute(f"SET {force} = on")
    query = "SELECT count(schema_registry.try_populate_record(NULL::t, value)) FROM log"
    assert db.rows(f"EXPLAIN (COSTS OFF) {query}")[0] == ("Gather",)
    assert db.value(query) == 1


def test_misfit_names_its_path_but_not_its_value(db):
    db.execute("CREATE TYPE item AS (sku uuid); CREATE TYPE t AS (lines item[])")
    write = Writer(db, record(lines=array(record("Line", sku="string"))))
    message = write(lines=[{"sku": UUID}, {"sku": "secret"}])
    error = db.error("SELECT schema_registry.populate_record(NULL::t, %s)", message)
    assert (error.sqlstate, error.message_primary) == ("22P02", "value does not fit type uuid")
    assert error.message_detail == f"Schema id {write.id}, path $.lines[1].sku."


def test_type_altered_between_calls(db):
    message = Writer(db, record(a="int", b="int"))(a=1, b=2)
    db.execute("""
        CREATE DOMAIN d AS int; CREATE TYPE t AS (a d);
        CREATE FUNCTION f(m bytea) RETURNS text LANGUAGE plpgsql
        AS 'BEGIN RETURN schema_registry.try_populate_record(NULL::t, m)::text; END'""")
    with db.transaction():
        assert db.value("SELECT f(%s)", message) == "(1)"
        db.execute("ALTER TYPE t ADD ATTRIBUTE b text")
        assert db.value("SELECT f(%s)", message) == "(1,2)"
        db.execute("ALTER DOMAIN d ADD CHECK (VALUE > 1)")
        assert db.value("SELECT f(%s)", message) is None
