"""No JSON or Protobuf payload makes a call work in more than 1 GB."""

import pytest
from support.json_schemas import register as register_json
from support.memory import peak_megabytes
from support.protobuf import PROTO3, header, register

MB = 1024 * 1024
LIMIT = 1024
FIELDS = "".join(f"optional int32 {letter} = {number};" for number, letter in enumerate("abcdefgh", 1))
SCHEMA = f"{PROTO3}message M {{ repeated Part parts = 1; }} message Part {{ {FIELDS} }}"


def outcome(db, schema_id, start, piece, end, megabytes):
    """Why the message does not decode, once the memory that that took has been checked."""
    message = "%s::bytea || decode(repeat(%s, %s), 'escape') || %s::bytea"
    pieces = header(schema_id) + start, piece, megabytes * MB // len(piece), end
    before = peak_megabytes(db)
    error = db.value(f"SELECT schema_registry.decode_error({message})", *pieces)
    # The query holds four copies of the message.
    assert peak_megabytes(db) - before < LIMIT + 4 * megabytes
    return error


@pytest.mark.parametrize(("piece", "megabytes", "fits"), [("1e1,", 6, True), ("[1.5],", 70, False)])
def test_json(db, piece, megabytes, fits):
    error = outcome(db, register_json(db, {}), b"[", piece, b"0]", megabytes)
    assert error is None if fits else "too large" in error


def test_a_json_number_is_refused_before_it_is_copied(db):
    assert "does not fit" in outcome(db, register_json(db, {}), b"1e", "0", b"", 2)


def test_protobuf_fields_that_are_not_set(db):
    assert "too large" in outcome(db, register(db, SCHEMA), b"\0", "\x0a\x02\x08\x01", b"", 30)


@pytest.mark.parametrize("last", [0, 1])
def test_unique_items_are_sorted_a_block_at_a_time(db, last):
    array = "('[' || string_agg(n::text, ',') || ',' || %s || ']')::jsonb"
    query = f"SELECT schema_registry.json_is_valid({array}, %s) FROM generate_series(1, 1 << 22) n"
    assert db.value(query, last, register_json(db, {"uniqueItems": True})) == (last == 0)


def test_an_unusual_number_outlasts_its_call(db):
    start = header(register_json(db, {}))
    query = "SELECT array[schema_registry.decode(a), schema_registry.extract_path(b, '0')]::text"
    query += " FROM (SELECT %s::bytea, %s::bytea OFFSET 0) messages (a, b)"
    assert db.value(query, start + b"1e2", start + b"[2e3]") == "{100,2000}"
