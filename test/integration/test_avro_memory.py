"""Short payloads that stand for many values: each is decoded or refused in bounded memory."""

import pytest
from support.avro_binary import long
from support.avro_schemas import array, field, record, text
from support.memory import cap_memory


def register(db, schema):
    return db.value("SELECT schema_registry.register('s', %s)", text(schema))


def repeated(item, count):
    return long(count) + item * count + b"\0"


def test_too_many_values_are_refused_before_they_take_memory(db):
    schema_id = register(db, array("boolean"))
    cap_memory(db, 300)
    error = db.error("SELECT avro_decode(%b, %s)", repeated(b"\1", 34_000_000), schema_id)
    assert error.sqlstate == "54000"


def test_many_short_lists_count_together(db):
    schema_id = register(db, array(array("boolean")))
    cap_memory(db, 800)
    error = db.error("SELECT avro_decode(%b, %s)", repeated(repeated(b"\1", 1000), 50_000), schema_id)
    assert error.sqlstate == "54000"


@pytest.mark.parametrize("size", [1, 1000, 65_536, 70_000])
def test_a_long_array_keeps_its_items_as_it_grows(db, size):
    numbers = list(range(280_000))
    blocks = [numbers[at : at + size] for at in range(0, len(numbers), size)]
    payload = b"".join(long(len(each)) + b"".join(map(long, each)) for each in blocks) + b"\0"
    assert db.value("SELECT avro_decode(%b, %s)", payload, register(db, array("int"))) == numbers


def test_an_array_column_takes_little_more_than_its_size(db):
    schema_id = register(db, record(field("a", array("string"))))
    db.execute("CREATE TYPE holder AS (a text[])")
    cap_memory(db, 160)
    query = "SELECT cardinality((avro_populate_record(NULL::holder, %b, %s)).a)"
    assert db.value(query, repeated(b"\0", 4_000_000), schema_id) == 4_000_000


def test_an_array_column_has_the_bytes_that_the_server_builds(db):
    schema = record(
        *(field(name, array(["null", kind])) for name, kind in [("a", "string"), ("b", "int"), ("c", "long")])
    )
    schema_id = register(db, schema)
    db.execute("CREATE TYPE holder AS (a text[], b smallint[], c numeric[])")
    for count in 0, 1, 8, 9, 70:
        for nulls in 3, 1000:
            assert db.value(
                """WITH items(n) AS (SELECT CASE WHEN i %% %s <> 0 THEN i END FROM generate_series(1, %s) i),
                        built AS (SELECT (ARRAY(SELECT repeat('x', n) FROM items), ARRAY(SELECT n FROM items),
                                          ARRAY(SELECT n FROM items))::holder AS whole)
                   SELECT whole *= avro_populate_record(NULL::holder, avro_encode(to_jsonb(whole), %s), %s)
                   FROM built""",
                *(nulls, count, schema_id, schema_id),
            )


def test_numbers_that_print_long_are_refused_unprinted(db):
    schema_id = register(db, {"type": "string", "pg.type": "json"})
    cap_memory(db, 100)
    error = db.error("SELECT avro_encode(%s, %s)", "[" + ",".join(["1e131071"] * 20_000) + "]", schema_id)
    assert error.sqlstate == "54000"
