"""Ion, beside Amazon's own writers."""

import datetime
import json
import random

import pytest
from support.custom_formats import register
from support.documents import decode_all, spelled
from support.framed import header
from support.memory import cap_memory
from support.registry import Registry, ref
from support.writers import write

from support import documents

MARKER = bytes.fromhex("e00100ea")
BARE = "SELECT ion_to_jsonb(%s)"


def draw_zoned(rng):
    return documents.draw_instant(rng).astimezone(
        datetime.timezone(datetime.timedelta(minutes=rng.randrange(-720, 720)))
    )


SCALARS = [
    *documents.JSON_SCALARS,
    documents.draw_double,
    documents.draw_bytes,
    documents.draw_decimal,
    draw_zoned,
    lambda rng: documents.draw_integer(rng, 200),
]


def table(symbols, version=1, name="shop"):
    return f'$ion_shared_symbol_table::{{name: "{name}", version: {version}, symbols: {json.dumps(symbols)}}}'


@pytest.mark.parametrize("writer", ["ION", "ion-c"])
def test_reads_what_its_library_writes(db, writer):
    rng = random.Random(1)
    values = [documents.draw_value(rng, SCALARS) for _ in range(400)]
    payloads = write(writer, values)
    assert decode_all(db, "ion_to_jsonb(p)", payloads) == spelled(values)

    prefix = header(register(db, table([]), "ION"))
    count = "SELECT count(schema_registry.try_decode(m)) FROM unnest(%s::bytea[]) m"
    assert 0 < db.value(count, [prefix + documents.damaged(rng, p) for p in payloads * 3]) < 1200
    assert db.value(count, [prefix + p[:-1] for p in payloads]) == 0


def test_spellings(db):
    cases = {
        "[null.int, null.struct, a::b::1, (x 2), $0]": '[null, null, 1, ["x", 2], "$0"]',
        '[{{"ab"}}, 12.30, -0d0, 1d3, 0e0]': '["\\\\x6162", 12.30, 0, 1000, 0]',
        "[2026T, 2026-02T, 2024-02-29]": '["2026-01-01", "2026-02-01", "2024-02-29"]',
        "2026-01-01T00:30+01:00": '"2025-12-31T23:30:00+00:00"',
        "2026-01-01T00:00:00.123456789-00:00": '"2026-01-01T00:00:00.123456789+00:00"',
        "{a: 1, a: 2}": '{"a": 2}',
    }
    payloads = write("ion-c", [(text,) for text in cases])
    assert [db.value("SELECT ion_to_jsonb(%s)::text", p) for p in payloads] == list(cases.values())


def test_what_writers_seldom_use(db):
    """The bytes follow the specification of the binary encoding."""
    first_table, appended = "e7 8183 d4 87b2 8161", "ea 8183 d7 867103 87b2 8162"
    for payload, value in [
        ("00 b4 00 0100 11 02ffff", [True]),
        ("d1 85 8000 842101", {"name": 1}),
        (f"{first_table} {appended} d3 8a 710b", {"a": "b"}),
        ("44 3fc00000", 1.5),
    ]:
        assert db.value(BARE, MARKER + bytes.fromhex(payload)) == value
    assert db.error(BARE, MARKER + bytes.fromhex(first_table) + MARKER + b"\x71\x0a").sqlstate == "22P03"


def test_errors_say_where_and_why(db):
    cap_memory(db, 50)
    for payload, detail in [
        ("d3 84 b1 f0", "Path $.name[0], byte offset 7. No value starts with this byte."),
        ("b2 7163", "Path $[0], byte offset 5. No symbol table has the text of symbol 99."),
        ("b1 21 01", "Path $[0], byte offset 6. A value runs past the end of the one that holds it."),
        ("30", "Path $, byte offset 5. An integer is negative zero."),
        ("65 80 0fea 82 9e", "Path $, byte offset 5. A timestamp has a part that is out of range."),
        ("e3 8184 00", "Path $, byte offset 4. Annotations must be on exactly one value."),
        ("be 7f7f7f7fff", "Path $, byte offset 10."),
        ("20 20", "Byte offset 5. Bytes are left over after the value."),
    ]:
        error = db.error(BARE, MARKER + bytes.fromhex(payload))
        assert (error.sqlstate, error.message_detail) == ("22P03", detail)
    assert "starts with E0 01 00 EA" in db.error(BARE, b"{a: 1}").message_detail

    deep = b"\x20"
    for _ in range(1001):
        deep = bytes([0xBE, len(deep) >> 7, len(deep) & 0x7F | 0x80]) + deep
    assert db.error(BARE, MARKER + deep).sqlstate == "54001"


def test_shared_tables(db):
    registry = Registry(db)
    registry.register("common", table(["at"], name="common"), "ION", [])
    references = [ref("common", "common")]
    first = registry.register("shop", table(["id", "é😀"]), "ION", references)
    second = registry.register("shop", table(["id", "é😀", "new"], 2), "ION", references)
    value = {"id": 1, "é😀": 2, "at": 3, "new": 4, "local": 5}
    (old,) = write("ION", [value], [("shop", 1, ["id", "é😀"]), ("common", 1, ["at"])])
    (new,) = write("ION", [value], [("common", 1, ["at"]), ("shop", 2, ["id", "é😀", "new"])])
    assert b"id" not in old

    decode = "SELECT schema_registry.decode(%s)"
    for schema_id, payload in (first, old), (second, new), (second, old):
        assert db.value(decode, header(schema_id) + payload) == value
    assert "the text of symbol 13" in db.error(decode, header(first) + new).message_detail
    assert db.error(BARE, old).message_detail.endswith("It is version 1 of table shop.")

    db.execute("CREATE TYPE brief AS (id int, local text)")
    assert db.rows("SELECT * FROM schema_registry.populate_record(NULL::brief, %s)", header(first) + old) == [
        (1, "5")
    ]
    assert db.value("SELECT schema_registry.extract_path(%s, 'at')", header(first) + old) == 3
    assert db.error("SELECT schema_registry.encode('1', %s)", first).sqlstate == "0A000"


def test_a_table_in_any_spelling(db):
    (payload,) = write("ION", [{"ab": 1, "c\n": 2}], [("shop", 1, ["ab", "gap", "c\n"])])
    for number, text in enumerate(
        [
            json.dumps({"name": "shop", "symbols": ["ab", None, "c\n"]}),
            """$ion_1_0 '$ion_shared_symbol_table'::{ // a comment
                 'name': "shop", imports: [{name: "x", version: 1}],
                 symbols: ['''a''' /* joined */ '''b''', null.string, "\\x63\\n",], }""",
        ]
    ):
        message = header(register(db, text, "ION", f"s{number}")) + payload
        assert db.value("SELECT schema_registry.decode(%s)", message) == {"ab": 1, "c\n": 2}
    for text, detail in [
        ("{symbols: []}", "Line 1, column 1: The table has no name."),
        ('{name: "a", symbols: [id]}', "Line 1, column 23: Expected a string in double quotes, or null."),
        ('{name: "a", version: 0}', "Line 1, column 22: Expected a positive integer."),
    ]:
        error = db.error("SELECT schema_registry.register('bad', %s, 'ION')", text)
        assert (error.sqlstate, error.message_detail) == ("22P02", detail)


def test_a_table_may_only_grow(db):
    register(db, table(["a", "b"]), "ION")
    for text, problems in [
        (table(["a", "b", "c"], 2), []),
        (table(["a", "b", "c"]), [("$.version", "VERSION_NOT_RAISED")]),
        (table(["a"], 2), [("$.symbols[1]", "MISSING_SYMBOLS")]),
        (table(["a", "c", "b"], 2), [("$.symbols[1]", "SYMBOL_CHANGED")]),
        (table(["a", "b"], 2, "other"), [("$.name", "NAME_MISMATCH")]),
    ]:
        assert (
            db.rows("SELECT path, rule FROM schema_registry.check_compatibility('events', %s, 'ION')", text)
            == problems
        )


def sized(code, body):
    """A value whose length follows its first byte, in four bytes."""
    length = [len(body) >> shift & 0x7F for shift in (21, 14, 7)] + [len(body) & 0x7F | 0x80]
    return bytes([code << 4 | 14, *length]) + body


def local_table(field_id, items):
    return sized(14, b"\x81\x83" + sized(13, bytes([0x80 | field_id]) + sized(11, items)))


def test_the_name_of_padding_is_ignored(db):
    assert db.value(BARE, MARKER + bytes.fromhex("d5 e3 00 84 2101")) == {"name": 1}


def test_each_use_of_a_symbol_counts_towards_the_result(db):
    db.execute("SET statement_timeout = '30s'")
    symbols = local_table(7, b"".join(sized(8, b"x" * 2_000_000 + end) for end in (b"a", b"b")))
    payload = MARKER + symbols + sized(13, b"\x8a\x20\x8b\x20" * 500_000)
    assert db.error(BARE, payload).message_primary == "result is too large"


def test_an_import_takes_its_version_or_else_the_highest(db):
    registry = Registry(db)
    for version in 1, 3, 2:
        registry.register(f"v{version}", table([f"s{version}"], version, "common"), "ION", [])
    schema_id = registry.register("shop", table([]), "ION", [ref(name, name) for name in ("v1", "v3", "v2")])
    for version, symbol in (1, "s1"), (2, "s2"), (4, "s3"):
        wanted = sized(13, b"\x84\x86common\x85\x21" + bytes([version]) + b"\x88\x21\x01")
        message = header(schema_id) + MARKER + local_table(6, wanted) + b"\x71\x0a"
        assert db.value("SELECT schema_registry.decode(%s)", message) == symbol


def test_references_count_towards_the_size_of_a_table(db):
    large = table(["x" * 5_000_000])
    register(db, large, "ION")
    query = "SELECT schema_registry.register('both', %s, 'ION', %s)"
    assert db.error(query, large, json.dumps([ref("a", "events")])).message_primary == "schema is too large"
