"""A build without Protobuf and the programs. Only "scripts/test --packages" runs this file."""

import subprocess
from pathlib import Path


def test_protobuf_says_what_is_missing(db):
    error = db.error(
        "SELECT schema_registry.register('s', %s, 'PROTOBUF')", 'syntax = "proto3"; message M {}'
    )
    assert error.sqlstate == "0A000"
    assert "with_protobuf=no" in error.message_detail
    assert "libprotobuf" in error.message_hint


def test_nothing_needs_the_optional_libraries(db):
    library = Path(db.value("SELECT setting FROM pg_config WHERE name = 'PKGLIBDIR'"), "schema_registry.so")
    needed = subprocess.check_output(["ldd", library], text=True)

    assert "libavro" in needed
    assert [name for name in ("libprotobuf", "libmicrohttpd", "librdkafka") if name in needed] == []
