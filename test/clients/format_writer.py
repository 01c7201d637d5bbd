"""Answers a pickled request of support/writers.py."""

import io
import pickle
import sys

import bson
import cbor2
import msgpack
from amazon.ion import simpleion, symbols

writer, values, imports = pickle.load(sys.stdin.buffer)
tables = [symbols.shared_symbol_table(*table) for table in imports]


def ion(value):
    out = io.BytesIO()
    if isinstance(value, tuple):
        value = simpleion.loads(value[0])
    if writer == "ion-c":
        simpleion.dump_extension(value, out)
    else:
        simpleion.dump_python(value, out, imports=tables)
    return out.getvalue()


write = {"CBOR": cbor2.dumps, "MESSAGEPACK": msgpack.packb, "BSON": bson.encode, "ION": ion, "ion-c": ion}[
    writer
]
pickle.dump([write(value) for value in values], sys.stdout.buffer)
