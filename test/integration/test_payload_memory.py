"""No JSON or Protobuf payload makes a call work in more than 1 GB."""

import pytest
from support.json_schemas import register as register_json
from support.memory import peak_megabytes
from support.protobuf import PROTO3, header, register

MB = 1024 * 1024
LIMIT = 1024
SCHEMA = f"""{PROTO3} import "google/protobuf/struct.proto";
    message M {{
      repeated bool flags = 1; repeated Wide wide = 2; repeated google.protobuf.Value values = 3;
      map<int32, int32> counts = 4; M again = 5;
    }}
    message Wide {{ {"".join(f"optional int32 f{i} = {i};" for i in range(1, 100))} }}"""


def outcome(db, schema_id, start, piece, end, megabytes):
    """Why the message does not decode, once the memory that that took has been checked."""
    message = "%s::bytea || decode(repeat(%s, %s), 'escape') || %s::bytea"
    pieces = header(schema_id) + start, piece, megabytes * MB // len(piece), end
    before = peak_megabytes(db)
    error = db.value(f"SELECT schema_registry.decode_error({message})", *pieces)
    # The query holds four copies of the message.
    assert peak_megabytes(db) - before < LIMIT + 4 * megabytes
    return error


@pytest.mark.parametrize(
    ("piece", "megabytes", "fits"),
    [("1e1,", 6, True), ("0,", 90, False), ("[1.5],", 90, False), ('"\\\\n",', 120, False)],
)
def test_json(db, piece, megabytes, fits):
    error = outcome(db, register_json(db, {}), b"[", piece, b"0]", megabytes)
    assert error is None if fits else "too large" in error


def test_a_json_number_is_refused_before_it_is_copied(db):
    assert "does not fit" in outcome(db, register_json(db, {}), b"1e", "0", b"", 2)


@pytest.mark.parametrize(
    "piece", ["\x08\x01", "\x12\x02\x08\x01", "\x1a\x02\x20\x01", "\x22\x02\x08\x01", "\x2a\x02\x08\x01"]
)
def test_protobuf(db, piece):
    assert "too large" in outcome(db, register(db, SCHEMA), b"\0", piece, b"", 80)
