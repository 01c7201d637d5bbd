"""Random Thrift schemas and values, and the code that Apache Thrift's compiler makes of them."""

import json
import runpy
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from thrift import TSerialization
from thrift.protocol import TBinaryProtocol, TCompactProtocol

from support import documents

PROTOCOLS = {
    "THRIFT": TBinaryProtocol.TBinaryProtocolFactory(),
    "THRIFT_COMPACT": TCompactProtocol.TCompactProtocolFactory(),
}
SYMBOLS = {-1: "UNSET", 0: "RED", 7: "GREEN"}
SCALARS = {
    "bool": lambda rng: rng.random() < 0.5,
    **{f"i{bits}": lambda rng, bits=bits: documents.draw_integer(rng, bits) for bits in (8, 16, 32, 64)},
    "Color": lambda rng: rng.choice([*SYMBOLS, 99]),
    "string": documents.draw_text,
    "binary": documents.draw_bytes,
    "double": documents.draw_double,
}
KEYS = [name for name in SCALARS if name != "double"]


def compile_idl(text):
    """The generated classes, by name."""
    with tempfile.TemporaryDirectory() as directory:
        source = Path(directory, "made.thrift")
        source.write_text(text)
        subprocess.run(["thrift", "--gen", "py", "-out", directory, source], check=True, capture_output=True)
        return runpy.run_path(str(next(Path(directory).rglob("ttypes.py"))))


def serialize(value, protocol):
    return TSerialization.serialize(value, PROTOCOLS[protocol])


def deserialize(kind, payload, protocol):
    return TSerialization.deserialize(kind(), payload, PROTOCOLS[protocol])


@dataclass
class Field:
    id: int
    requiredness: str
    type: object  # a name, or a tuple such as ("map", key, value)


def spell_type(type_):
    return type_ if isinstance(type_, str) else f"{type_[0]}<{', '.join(map(spell_type, type_[1:]))}>"


class RandomSchema:
    """Structs S0, S1 and so on, each of which may hold those before it. Every fourth is a union."""

    def __init__(self, rng, count):
        self.structs = {}
        lines = ["enum Color { " + ", ".join(f"{name} = {n}" for n, name in SYMBOLS.items()) + " }"]
        for number in range(count):
            ids = sorted(rng.sample([*range(1, 25), 300, 32767], rng.randrange(1, 9)))
            choices = [""] if self.is_union(f"S{number}") else ["", "optional", "required"]
            fields = [Field(id_, rng.choice(choices), self.draw_type(rng, 2)) for id_ in ids]
            body = "; ".join(f"{f.id}: {f.requiredness} {spell_type(f.type)} f{f.id}" for f in fields)
            lines.append(f"{'union' if self.is_union(f'S{number}') else 'struct'} S{number} {{ {body} }}")
            self.structs[f"S{number}"] = fields
        self.text = "\n".join(lines)

    @staticmethod
    def is_union(name):
        return int(name[1:]) % 4 == 3

    def draw_type(self, rng, depth):
        if depth == 0 or rng.random() < 0.6:
            return rng.choice([*SCALARS, *list(self.structs)[:4]])
        inner = self.draw_type(rng, depth - 1)
        return rng.choice([("list", inner), ("set", rng.choice(KEYS)), ("map", rng.choice(KEYS), inner)])

    def draw(self, rng, type_, classes):
        """A value for the generated code, and its spelling in jsonb."""
        if type_ in SCALARS:
            value = SCALARS[type_](rng)
            return value, SYMBOLS.get(value, value) if type_ == "Color" else documents.spelled(value)
        if type_ in self.structs:
            return self.draw_struct(rng, type_, classes)
        count = rng.choice([0, 1, 2, 15] if type_[-1] in SCALARS else [0, 1, 2])
        items = [self.draw(rng, type_[1], classes) for _ in range(count)]
        if type_[0] != "map":
            return [value for value, _ in items], [spelling for _, spelling in items]

        # In the order of jsonb's keys, so that the bytes can be compared.
        keys = {text if isinstance(text, str) else json.dumps(text): key for key, text in items}
        order = sorted(keys, key=lambda text: (len(text.encode()), text.encode()))
        values = {text: self.draw(rng, type_[2], classes) for text in order}
        return {keys[text]: values[text][0] for text in order}, {text: values[text][1] for text in order}

    def draw_struct(self, rng, name, classes):
        fields = self.structs[name]
        if self.is_union(name):
            present, spelling = [rng.choice(fields)], {}
        else:
            present = [f for f in fields if f.requiredness == "required" or rng.random() < 0.7]
            spelling = {f"f{f.id}": None for f in fields}
        value = classes[name]()
        for field in present:
            item, spelling[f"f{field.id}"] = self.draw(rng, field.type, classes)
            setattr(value, f"f{field.id}", item)
        return value, spelling
