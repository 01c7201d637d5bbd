"""Random documents, and what cbor2 does not write: chunks, open containers and rarer tags."""

import cbor2

from support import documents

JOBS = ["decode", "encode"]

WRITTEN = ["bf7f616160ff9f5f4101ffffff", "a381f0f93c00a10102c1f9b400d86420c48221c34101"]


def examples(rng):
    for payload in WRITTEN:
        yield {"writer": "{}", "payload": bytes.fromhex(payload), "value": "[1e40, -0.1234567890123456789]"}
    scalars = [documents.draw_decimal, documents.draw_instant, documents.draw_uuid]
    yield from documents.fuzz_examples(rng, cbor2.dumps, scalars)
