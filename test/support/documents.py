"""Random documents for the formats that describe themselves, and how they are spelled in jsonb."""

import datetime
import decimal
import json
import math
import struct
import uuid

EPOCH = datetime.datetime(1970, 1, 1, tzinfo=datetime.UTC)
LETTERS = 'ab_ "\\\n\x7féЖ€😀'
SIZES = [0, 1, 2, 3, 15, 16, 23, 24, 31, 32, 33, 255, 256]


def draw_text(rng):
    return "".join(rng.choices(LETTERS, k=rng.choice(SIZES)))


def draw_bytes(rng):
    return rng.randbytes(rng.choice(SIZES))


def draw_integer(rng, bits=64):
    """Signed, and often at the edge of a width."""
    edge = 2 ** rng.randrange(bits)
    magnitude = rng.choice([edge - 1, min(edge, 2 ** (bits - 1) - 1), rng.randrange(edge)])
    return rng.choice([magnitude, -1 - magnitude])


def draw_finite(rng):
    (real,) = struct.unpack("d", rng.randbytes(8))
    return rng.choice([real if math.isfinite(real) else 0.5, rng.randrange(10**8) / 8, rng.random()])


def draw_double(rng):
    return rng.choice([math.nan, math.inf, -math.inf, *[draw_finite(rng)] * 9])


def draw_decimal(rng):
    return decimal.Decimal(f"{draw_integer(rng, 112)}e{rng.randrange(-40, 10)}")


def draw_instant(rng, unit=1):
    """In whole multiples of unit microseconds."""
    reach = 10 ** rng.choice([6, 15, 16]) // unit
    return EPOCH + datetime.timedelta(microseconds=rng.randrange(-reach, 20 * reach) * unit)


def draw_uuid(rng):
    return uuid.UUID(bytes=rng.randbytes(16))


JSON_SCALARS = [lambda rng: rng.choice([None, False, True]), draw_text, draw_integer, draw_finite]


def draw_document(rng, scalars, depth=3):
    size = rng.choice([0, 1, 2, 3, 17] if depth != 2 else [0, 1, 2, 3])
    return {draw_text(rng)[:40]: draw_value(rng, scalars, depth - 1) for _ in range(size)}


def draw_value(rng, scalars, depth=3):
    if depth == 0 or rng.random() < 0.6:
        return rng.choice(scalars)(rng)
    if rng.random() < 0.5:
        return draw_document(rng, scalars, depth)
    return [draw_value(rng, scalars, depth - 1) for _ in range(rng.choice([0, 1, 2, 17]))]


def spell_instant(instant):
    text = instant.astimezone(datetime.UTC).replace(tzinfo=None).isoformat(timespec="microseconds")
    return text.rstrip("0").rstrip(".") + "+00:00"


def spelled(value):
    """What docs/types.md makes of a value, with every number as a Decimal or an int."""
    match value:
        case dict():
            return {key: spelled(item) for key, item in value.items()}
        case list() | tuple():
            return [spelled(item) for item in value]
        case bytes():
            return "\\x" + value.hex()
        case float():
            return decimal.Decimal(repr(value)) if math.isfinite(value) else json.dumps(value)
        case datetime.datetime():
            return spell_instant(value)
        case datetime.date() | uuid.UUID():
            return str(value)
    return value


def exact_json(text):
    return json.loads(text, parse_float=decimal.Decimal)


def json_text(value):
    """As json.dumps, but it takes a Decimal."""
    match value:
        case dict():
            return "{" + ",".join(f"{json.dumps(key)}:{json_text(item)}" for key, item in value.items()) + "}"
        case list():
            return "[" + ",".join(map(json_text, value)) + "]"
        case decimal.Decimal():
            return str(value)
    return json.dumps(value)


def decode_all(db, expression, payloads):
    """The value of a jsonb expression for each payload p."""
    query = f"SELECT ({expression})::text FROM unnest(%s::bytea[]) WITH ORDINALITY u(p, n) ORDER BY n"
    return [exact_json(text) for (text,) in db.rows(query, payloads)]


def encode_all(db, schema_id, values):
    """The payload of each value, without its header."""
    rows = db.rows(
        """SELECT schema_registry.payload(schema_registry.encode(v::jsonb, %s))
           FROM unnest(%s::text[]) WITH ORDINALITY u(v, n) ORDER BY n""",
        schema_id,
        [json_text(value) for value in values],
    )
    return [payload for (payload,) in rows]


def damaged(rng, payload):
    """Cut short, or with one byte changed."""
    at = rng.randrange(len(payload))
    return rng.choice([payload[:at], payload[:at] + rng.randbytes(1) + payload[at + 1 :]])


def fuzz_examples(rng, dumps, scalars):
    for _ in range(100):
        yield {
            "writer": "{}",
            "payload": dumps(draw_document(rng, [*JSON_SCALARS, draw_bytes, *scalars], 2)),
            "value": json_text(draw_document(rng, [*JSON_SCALARS, draw_decimal], 2)),
        }
