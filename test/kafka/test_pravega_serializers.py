"""Pravega's own serializers write events for SQL to read, and read those that SQL writes."""

import base64
import json
import subprocess
from pathlib import Path

import pytest

CODECS = ["None", "GzipCompressor", "SnappyCompressor"]
PLACES = {"from": {"city": "Zürich"}, "to": {"city": ""}}
OBJECTS = [
    ("Reading", {"level": -(2**40), "notes": ["a" * 5000, "😀"], **PLACES}),
    ("Alarm", {"active": False}),  # in Avro a zero byte, like the padding after it
    ("Reading", {"level": 0, "notes": [], **PLACES}),
]
METHOD = {
    "name": "Größe",
    "request_type_url": "",
    "request_streaming": True,
    "response_type_url": "r" * 5000,
    "response_streaming": False,
    "options": [],
    "syntax": "SYNTAX_PROTO3",
}
EVENTS = {
    "AVRO": OBJECTS,
    "JSON": OBJECTS,
    "PROTOBUF": [
        ("Method", METHOD),
        ("Mixin", {"name": "n", "root": "r"}),
        ("Mixin", {"name": "", "root": ""}),
    ],
}


@pytest.fixture(scope="module")
def java():
    program = Path(__file__).parents[1] / "java/pravega/run"
    with subprocess.Popen(
        program, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8"
    ) as process:
        yield process


class Group:
    """Answers the serializers as docs/pravega.md says to migrate a group."""

    def __init__(self, java, db, format_, codec):
        self.java, self.db, self.format = java, db, format_
        self.name = db.info.dbname
        self.settings = {"group": self.name, "format": format_, "codec": codec}

    def answer(self, question):
        if "schema" in question:
            data = question["schema"]
            text = data if self.format == "PROTOBUF" else base64.b64decode(data).decode()
            return self.db.value(
                "SELECT schema_registry.register(%s, %s, %s)", question["type"], text, self.format
            )
        message = question["type"] if self.format == "PROTOBUF" else None
        query = "SELECT schema_registry.encoding_id(%s, %s, %s, NULL, %s)"
        return self.db.value(query, self.name, question["schema_id"], question["codec"], message)

    def run(self, **command):
        line = self.settings | command
        while True:
            print(json.dumps(line), file=self.java.stdin, flush=True)
            reply = json.loads(self.java.stdout.readline())
            if "result" in reply:
                return reply["result"]
            line = self.answer(reply)

    def check_their_event(self, type_, value, **options):
        """Returns it, and ours for the same value."""
        theirs = base64.b64decode(self.run(type=type_, value=value, **options))
        assert self.db.value("SELECT schema_registry.pravega_decode(%s, %s)", theirs, self.name) == value

        encoding = int.from_bytes(theirs[1:5], "big")
        query = "SELECT schema_registry.pravega_encode(%s, %s, %s)"
        return theirs, self.db.value(query, json.dumps(value), self.name, encoding)

    def check_both_ways(self, type_, value, **options):
        theirs, ours = self.check_their_event(type_, value, **options)
        assert self.run(event=base64.b64encode(ours).decode(), **options) == value
        return theirs


@pytest.mark.parametrize("codec", CODECS)
@pytest.mark.parametrize("format_", EVENTS)
def test_several_types_in_a_group(java, db, format_, codec):
    group = Group(java, db, format_, codec)
    events = [group.check_both_ways(type_, value) for type_, value in EVENTS[format_]]
    assert len({event[:5] for event in events}) == len(dict(EVENTS[format_]))

    framed = "SELECT schema_registry.decode(schema_registry.pravega_frame(%s, %s))"
    assert [db.value(framed, event, group.name) for event in events] == [
        value for _, value in EVENTS[format_]
    ]


@pytest.mark.parametrize("codec", CODECS)
def test_descriptor_sets_from_protoc(java, db, tmp_path, codec):
    (tmp_path / "money.proto").write_text(
        'syntax = "proto3"; package base; message Money { int32 cents = 1; }'
    )
    (tmp_path / "order.proto").write_text(
        'syntax = "proto3"; package shop; import "money.proto";'
        "message Refund {} message Order { map<string, base.Money> prices = 1; repeated int32 sizes = 2; }"
    )

    def files(name):
        subprocess.run(["protoc", "--include_imports", "-oset", name], cwd=tmp_path, check=True)
        return base64.b64encode((tmp_path / "set").read_bytes()).decode()

    group = Group(java, db, "PROTOBUF", codec)
    group.check_both_ways("base.Money", {"cents": 7}, set=files("money.proto"))

    # Pravega's generic reader cannot load a file that uses an import.
    order = {"prices": {"tea": {"cents": 250}}, "sizes": [1, 0]}
    theirs, ours = group.check_their_event("shop.Order", order, set=files("order.proto"))
    assert ours == theirs or codec != "None"
