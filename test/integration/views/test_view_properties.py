"""For random schemas, histories and damage, a view's rows do not depend on how it is asked.

The other reading is that of Apache's Python library, and of Google's for Protobuf.
"""

import io
import itertools
import json
import random

import avro.errors
import avro.io
import avro.schema
import pytest
from google.protobuf.message import DecodeError
from support.framed import Writer, header, record
from support.protobuf import PROTO3, Compiled
from support.protobuf import register as register_proto
from support.views import create, json_writer, load, plan

BAD = "bad"


def text(rng):
    return "".join(rng.choices("abcé語 ", k=rng.choice([0, 1, 5, 3000])))


DRAW = {
    "int": lambda rng: rng.randint(-9, 9),
    "long": lambda rng: rng.choice([rng.randint(-9, 9), 2**40]),
    "double": lambda rng: rng.randint(-99, 99) / 8,
    "boolean": lambda rng: rng.random() < 0.5,
    "string": text,
    "strings": lambda rng: [text(rng) for _ in range(rng.randrange(3))],
}


def history(rng):
    """Three versions, each a dict of fields and their kinds. Fields come, go and widen."""
    names = (f"f{number}" for number in itertools.count(1))
    versions = [{next(names): rng.choice(list(DRAW)) for _ in range(3)}]
    for _ in range(2):
        fields = {
            name: "long" if kind == "int" and rng.random() < 0.5 else kind
            for name, kind in versions[-1].items()
        }
        if rng.random() < 0.6:
            del fields[rng.choice(list(fields))]
        versions.append(fields | {next(names): rng.choice(list(DRAW))} if len(fields) < 4 else fields)
    return versions


class Avro:
    def __init__(self, db, fields):
        types = {
            name: {"type": "array", "items": "string"} if kind == "strings" else kind
            for name, kind in fields.items()
        }
        schema = record(
            **{name: {"field": ["null", type_], "default": None} for name, type_ in types.items()}
        )
        self.write = Writer(db, schema)
        self.reader = avro.io.DatumReader(avro.schema.parse(json.dumps(schema)))

    def read(self, payload):
        stream = io.BytesIO(payload)
        try:
            value = self.reader.read(avro.io.BinaryDecoder(stream))
        except (avro.errors.AvroException, TypeError):
            return BAD
        # The library does not notice that a string was cut short, so the value is written again.
        return value if self.write.payload(value) == payload else BAD

    def missing(self, kind):
        return None


class Protobuf:
    TYPES = {"int": "int32", "long": "int64", "boolean": "bool", "strings": "repeated string"}  # noqa: RUF012

    def __init__(self, db, fields):
        body = "".join(f"{self.TYPES.get(kind, kind)} {name} = {name[1:]};" for name, kind in fields.items())
        source = f"{PROTO3}message M {{ {body} }}"
        self.fields = fields
        self.start = header(register_proto(db, source, "events")) + b"\0"
        self.type = Compiled(source).type("M")

    def write(self, **fields):
        return self.start + self.type(**fields).SerializeToString()

    def read(self, payload):
        try:
            message = self.type.FromString(payload[1:])
        except DecodeError:
            return BAD
        values = {name: getattr(message, name) for name in self.fields}
        return {
            name: list(value) if self.fields[name] == "strings" else value for name, value in values.items()
        }

    def missing(self, kind):
        return {"string": "", "strings": []}.get(kind, 0)


class Json:
    TYPES = {"int": "integer", "long": "integer", "double": "number", "strings": "array"}  # noqa: RUF012

    def __init__(self, db, fields):
        types = {
            name: {"type": self.TYPES.get(kind, kind), "items": {"type": "string"}}
            for name, kind in fields.items()
        }
        self.write = json_writer(db, {"properties": types})

    def read(self, payload):
        try:
            return json.loads(payload)
        except ValueError:
            return BAD

    def missing(self, kind):
        return None


def expected_row(writer, message, fields):
    value = writer.read(message[5:]) if message else dict.fromkeys(fields)
    if value != BAD:
        row = [value.get(name, writer.missing(kind)) for name, kind in fields.items()]
        if isinstance(writer, Json) or ("int", 2**40) not in zip(fields.values(), row, strict=True):
            return (*row, False)
    return (*[None] * len(fields), True)


def damaged(rng, message):
    cut = message[: rng.randint(min(6, len(message)), len(message))]
    return rng.choice([message] * 5 + [cut, cut, message + b"\x80", None, b""])


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("format_", [Avro, Protobuf, Json])
def test_every_way_of_asking_gives_the_same_rows(db, format_, seed):
    rng = random.Random(f"{format_.__name__} {seed}")
    versions = history(rng)
    fields = rng.choice(versions)
    writers = []
    for version in versions:
        writers.append((format_(db, version), version))
        if version is fields:
            create(db)
    expected = []
    for writer, version in rng.choices(writers, k=60):
        message = damaged(rng, writer.write(**{name: DRAW[kind](rng) for name, kind in version.items()}))
        load(db, message)
        expected.append(expected_row(writer, message, fields))
    assert {row[-1] for row in expected} == {False, True}

    selections = [*fields, "decode_error IS NOT NULL"]
    assert [(*row[1:-1], row[-1] is not None) for row in db.rows("SELECT * FROM v ORDER BY n")] == expected
    for indexed in (False, True):
        for position, name in enumerate(fields):
            if indexed:
                db.execute("SELECT schema_registry.create_index('v', %s, 'hash')", [[name]])
                db.execute("SET enable_seqscan = off")
            lookup = f"SELECT n FROM v WHERE {name} = (SELECT {name} FROM v WHERE n = %s) ORDER BY n + 0"
            assert ("Index Cond: (schema_registry._indexed_field" in plan(db, lookup % 1)) == indexed
            for n in rng.sample(range(1, 61), 5):
                wanted = expected[n - 1][position]
                matches = [
                    (at,)
                    for at, row in enumerate(expected, 1)
                    if wanted is not None and row[position] == wanted
                ]
                assert db.rows(lookup, n) == matches
        for size in range(1, len(selections) + 1):
            for subset in itertools.combinations(range(len(selections)), size):
                query = f"SELECT {', '.join(selections[i] for i in subset)} FROM v ORDER BY n"
                assert db.rows(query) == [tuple(row[i] for i in subset) for row in expected], query
