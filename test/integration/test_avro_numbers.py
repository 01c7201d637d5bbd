"""Numbers and dates at the edges of the quick ways to read and write them. Python gives the right values."""

import datetime
import random
import struct
import sys
from decimal import Decimal

import pytest
from support.avro_binary import block, long, sized, unscaled
from support.avro_schemas import array, decimal, field, fixed, logical, record, text

sys.set_int_max_str_digits(0)


def encoded(db, schema, spellings):
    query = "SELECT jsonb_to_avro(n::jsonb, %s) FROM unnest(%s::text[]) n"
    return [payload for (payload,) in db.rows(query, text(schema), spellings)]


def decoded(db, schema, payloads):
    query = "SELECT avro_to_jsonb(p, %s)::text FROM unnest(%s::bytea[]) p"
    return [spelling for (spelling,) in db.rows(query, text(schema), payloads)]


def edges(digits):
    near = [base**power + step for base in (2, 10) for power in range(130) for step in (-1, 0, 1)]
    return [sign * number for number in near for sign in (1, -1) if number < 10**digits]


def test_integers_encode_however_they_are_spelled(db):
    numbers = [number for number in edges(19) if -(2**63) <= number < 2**63]
    for suffix in ("", ".00000"):
        assert encoded(db, "long", [f"{n}{suffix}" for n in numbers]) == [long(n) for n in numbers]
    for spelling in ("0.5", "10000.0001", "1e19", "1e-20", "9223372036854775808"):
        assert db.error("SELECT jsonb_to_avro(%s, '\"long\"')", spelling).sqlstate == "22023"


def test_doubles_encode_as_the_nearest(db):
    rng = random.Random(1)
    spellings = [
        f"{rng.choice('+-').strip('+')}{rng.randrange(1, 10 ** rng.randrange(1, 19))}e{rng.randrange(-24, 8)}"
        for _ in range(20_000)
    ]
    assert encoded(db, "double", spellings) == [struct.pack("<d", float(each)) for each in spellings]


@pytest.mark.parametrize("scale", [0, 1, 2, 7, 20])
def test_decimals_encode_in_the_fewest_bytes(db, scale):
    numbers = edges(38)
    fewest = [(~n if n < 0 else n).bit_length() // 8 + 1 for n in numbers]
    assert encoded(db, decimal(38, scale), [f"{n}e-{scale}" for n in numbers]) == [
        sized(n.to_bytes(size, "big", signed=True)) for n, size in zip(numbers, fewest, strict=True)
    ]


def test_long_decimals_in_both_directions(db):
    rng = random.Random(1)
    sizes = [*range(400, 1700, 13), *(rng.randrange(2000, 60_000) for _ in range(8)), 400_000]
    numbers = [rng.getrandbits(bits) * rng.choice((1, -1)) for bits in sizes]
    numbers += [n for size in (26, 38, 52, 76, 1664) for n in (65536**size, 65536**size - 1, 10000**size - 1)]
    schema, spellings = decimal(131_072, 0), [str(number) for number in numbers]
    payloads = encoded(db, schema, spellings)
    assert payloads == [
        sized(n.to_bytes((~n if n < 0 else n).bit_length() // 8 + 1, "big", signed=True)) for n in numbers
    ]
    assert decoded(db, schema, payloads) == spellings


def test_a_decimal_may_exceed_its_precision_but_not_grossly(db):
    largest = 10**1000 - 1
    (spelling,) = decoded(db, decimal(4, 0), [sized(unscaled(largest))])
    assert Decimal(spelling) == largest
    assert decoded(db, decimal(4, 2), [sized(bytes(50_000) + b"\1")]) == ["0.01"]

    long_fixed = fixed(50_000, logicalType="decimal", precision=4, scale=2)
    for schema, payload in [
        (decimal(4, 2), sized(unscaled(10**1010))),
        (decimal(2000, 2), sized(b"\1" * 50_000)),
        (long_fixed, b"\1" * 50_000),
    ]:
        error = db.error("SELECT avro_to_jsonb(%s, %s)", payload, text(record(field("price", schema))))
        assert (error.sqlstate, error.message_primary) == ("22P03", "decimal has too many digits")
        assert "$.price" in error.message_detail


def test_every_day_of_a_gregorian_cycle_and_of_the_outer_years(db):
    epoch = datetime.date(1970, 1, 1)
    first, last = (datetime.date.min - epoch).days, (datetime.date.max - epoch).days
    days = [*range(first, first + 800), *range(-30_000, 120_000), *range(last - 800, last + 1)]
    payload = block([long(day) for day in days])
    assert db.value("SELECT avro_to_jsonb(%s, %s)", payload, text(array(logical("int", "date")))) == [
        (epoch + datetime.timedelta(day)).isoformat() for day in days
    ]
