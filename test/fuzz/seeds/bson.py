"""Random documents, with each of BSON's own types."""

import bson

from support import documents

JOBS = ["decode", "encode"]

RARE = [
    bson.ObjectId("0" * 24),
    bson.Regex("a"),
    bson.Code("f", {"a": 1}),
    bson.Binary(b"1", 2),
    bson.MinKey(),
]


def examples(rng):
    scalars = [
        documents.draw_instant,
        lambda rng: rng.choice(RARE),
        lambda rng: bson.Decimal128(documents.draw_decimal(rng)),
    ]
    yield from documents.fuzz_examples(rng, bson.encode, scalars)
