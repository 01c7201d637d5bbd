"""Small inputs that version 1.0 got wrong, where the outside cases are present."""

import json

import pytest
from support.cases import CASES

FILE = CASES / "faults.jsonl"
MISSING = pytest.param(None, marks=pytest.mark.skip(reason="no faults.jsonl under CONFORMANCE_CASES"))
FAULTS = [json.loads(line) for line in FILE.read_bytes().splitlines()] if FILE.exists() else [MISSING]


@pytest.mark.parametrize("fault", FAULTS, ids=lambda fault: fault and fault["name"])
def test_fault(db, fault):
    def attempt():
        for statement in fault["setup"]:
            db.execute(statement)
        return db.value(f"SELECT v::text FROM ({fault['query']}) q (v)")

    db.execute("SET TimeZone = UTC; SET search_path = schema_registry, public")
    if "expect" in fault:
        assert attempt() == fault["expect"]
    else:
        with pytest.raises(db.Error) as raised:
            attempt()
        assert raised.value.sqlstate == fault["sqlstate"]
