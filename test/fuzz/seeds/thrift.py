"""Random Thrift schemas and values, and a written schema for constants."""

from support.documents import json_text
from support.thrift_generator import RandomSchema, compile_idl, serialize

JOBS = ["parse", "compare", "decode", "resolve", "encode"]

WRITTEN = """namespace * a (b = "c") typedef map<E, set<uuid>> T enum E { X = -1, Y } const E C = E.Y
struct P { 1: double d = 1e3, 2: map<list<i8>, bool> m = {[1]: true} } service S { void f() }
struct A { /** doc */ 1: T t = {C: ['00000000-0000-0000-0000-000000000000']}; P p = {"d": 0x1}, 3: A a }"""


def examples(rng, protocol="THRIFT"):
    yield {"writer": WRITTEN, "reader": WRITTEN, "payload": b"\xffP\0\0", "value": '{"a": {}}'}
    for _ in range(20):
        count = rng.randrange(1, 6)
        writer, reader = RandomSchema(rng, count), RandomSchema(rng, count)
        classes = compile_idl(writer.text)
        for _ in range(4):
            value, spelling = writer.draw(rng, f"S{count - 1}", classes)
            payload = serialize(value, protocol)
            yield {
                "writer": writer.text,
                "reader": reader.text,
                "payload": payload,
                "value": json_text(spelling),
            }
