"""Random documents, with timestamps and other extensions."""

import msgpack

from support import documents

JOBS = ["decode", "encode"]


def examples(rng):
    scalars = [documents.draw_instant, lambda rng: msgpack.ExtType(5, documents.draw_bytes(rng))]
    yield from documents.fuzz_examples(rng, lambda value: msgpack.packb(value, datetime=True), scalars)
