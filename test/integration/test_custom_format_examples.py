"""examples/custom-formats, and the SQL of the two pages on custom formats and Pravega."""

import json
import struct

import pytest
from support.custom_formats import load_example, new_role, register
from support.framed import header

TRY_DECODE = "SELECT schema_registry.try_decode(%s)"
ENCODE = "SELECT schema_registry.encode(%s, 1)"


def layout(**fields):
    return json.dumps(
        [{"name": name, "type": kind, "width": width} for name, (kind, width) in fields.items()]
    )


@pytest.fixture
def fixed_width(db):
    load_example(db, "fixed-width")
    register(db, layout(station=("text", 6), level=("int", 2), at=("int", 8)), "FIXED_WIDTH")


def test_fixed_width_agrees_with_struct(db, fixed_width):
    with new_role(db) as (_, session):
        for station, level, at in [("", 0, 0), ("A\\b", -32768, 2**63 - 1), ("ABCDE~", 32767, -(2**63))]:
            value = {"station": station, "level": level, "at": at}
            message = header(1) + struct.pack(">6shq", station.ljust(6).encode(), level, at)
            assert session.value(TRY_DECODE, message) == value
            assert session.value(ENCODE, json.dumps(value)) == message


def test_fixed_width_refuses_what_does_not_fit(db, fixed_width):
    for payload in b"", b"A" * 15, b"A" * 17, b"\xff" * 16, bytes(16):
        assert db.value("SELECT schema_registry.decode_error(%s)", header(1) + payload)
    good = {"station": "A", "level": 1, "at": 1}
    changes = [
        {"level": 32768},
        {"level": 1.5},
        {"level": "1"},
        {"station": "é"},
        {"station": "1234567"},
        {"x": 1},
    ]
    for value in [*(good | change for change in changes), {}, [], 1]:
        assert db.error(ENCODE, json.dumps(value)).sqlstate == "22023"


def test_fixed_width_checker(db, fixed_width):
    bad = layout(station=("int", 6), level=("int", 1), depth=("int", 4))
    assert db.rows(
        "SELECT message FROM schema_registry.check_compatibility('events', %s, 'FIXED_WIDTH')", bad
    ) == [
        ('Field "station" is written as text and read as int.',),
        ('Field "level" needs a width of at least 2.',),
        ('The writer has no field "depth".',),
    ]
    assert db.error("SELECT schema_registry.register('events', %s, 'FIXED_WIDTH')", bad).sqlstate == "23514"
    assert register(db, layout(level=("int", 4), station=("text", 6)), "FIXED_WIDTH") == 2
