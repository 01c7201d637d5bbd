"""Random values that import a shared symbol table."""

from support.writers import write

from support import documents

JOBS = ["parse", "compare", "decode"]

WRITER = '$ion_shared_symbol_table::{name: "t", version: 1, symbols: ["id", null]}'
READER = "{'name': '''t''', version: 2, imports: [{}], /* c */ symbols: [\"id\", \"\\ud83d\\ude00\", \"b\"]}"


def examples(rng):
    scalars = [*documents.JSON_SCALARS, documents.draw_decimal, documents.draw_instant, documents.draw_bytes]
    values = [{"id": documents.draw_value(rng, scalars, 2)} for _ in range(100)]
    for payload in write("ION", [*values, ("a::(b 2026-01T null.int)",)], [("t", 1, ["id", "gap"])]):
        yield {"writer": WRITER, "reader": READER, "payload": payload}
