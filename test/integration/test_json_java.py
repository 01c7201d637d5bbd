"""JSON Schemas that were written for Java's validators, or by Jackson."""

import re

import pytest
from support.json_schemas import in_draft, refusal, register, verdicts

# A pattern, strings in which java.util.regex finds it, and strings in which it does not.
PATTERNS = [
    (r"^\p{Alnum}+$", ["a1Z"], ["", "é", "_"]),
    (r"^[\p{Alnum}-_]+$", ["a-_"], ["."]),
    (r"^\P{Alnum}$", ["é", " ", "😀"], ["0", "z"]),
    (r"^[^\P{XDigit}]$", ["f", "0"], ["g", "é"]),
    (
        r"^\p{Punct}\p{Blank}\p{Cntrl}\p{Digit}\p{Graph}\p{Print}$",
        ["$\t\x7f1~ "],
        ["¿\t\x7f1~ ", "$\t\x7f٣~ "],
    ),
    (r"^\p{IsLatin}+$", ["Zoë"], ["Ж", "1"]),
    (r"^[\p{IsCyrillic}\p{IsDigit}]+$", ["Ж٣"], ["Z"]),
    (r"^\p{IsAlphabetic}\p{IsLu}\p{IsPunctuation}\p{IsWhite_Space}$", ["éÉ¿\u2003"], ["éé¿ "]),
    (r"^\p{script=Greek}\p{general_category=Nd}\p{IsAssigned}$", ["λ1a"], ["λ1\u0378"]),
    (r"^\p{InGreek}\p{InLatin-1Supplement}\P{blk=Basic_Latin}$", ["λéé"], ["λée", "λeé"]),
    (r"^\p{javaLowerCase}\p{javaUpperCase}$", ["éÉ"], ["Éé"]),
    (r"^\Qa.[é\E+$", ["a.[éé"], ["ab[é"]),
    (r"^\x{1F600}\x41$", ["😀A"], ["A"]),
    (r"(?s)^a.b$", ["a\nb"], ["ab"]),
    (r"^(?s:.).$", ["\na"], ["a\n"]),
    (r"^[a-z&&[^aeiou]]+$", ["xyz"], ["xa", "x]", "&"]),
    (r"^[^a-z&&[^x]&&[^y]]$", ["x", "y", "1"], ["a"]),
    (r"^a{0,2147483647}$", ["", "aaa"], ["b"]),
]


def test_ampersands_alone_make_no_intersection(db):
    assert verdicts(db, register(db, {"pattern": r"^[a&&[\]]$"}), "a", "&", "]", "b") == [
        True,
        True,
        True,
        False,
    ]


def test_patterns_as_java_takes_them(db):
    for pattern, good, bad in PATTERNS:
        expected = [True] * len(good) + [False] * len(bad)
        assert verdicts(db, register(db, {"pattern": pattern}), *good, *bad) == expected, pattern
    for pattern in [
        r"\p{IsNothing}",
        r"\p{InNowhere}",
        r"\p{Alnum",
        "[a&&[b",
        "a{100000,70000}",
        "{100000}",
    ]:
        assert refusal(db, {"pattern": pattern}).sqlstate == "22P02", pattern


@pytest.mark.parametrize(
    ("item", "text", "least", "most"),
    [
        (".", "é", 1, 100000),
        (r"[\]a]", "]", 70000, 201070),
        (r"\u00e9", "é", 65536, 65536),
        ("é", "é", 131070, ""),
        ("(a|bc)", "bc", 2, 20000),
        (r"(?:[a-z]{1,3}\.)", "ab.", 5000, 10000),
    ],
)
def test_large_counts_are_exact(db, item, text, least, most):
    pattern = f"^x{item}{{{least},{most}}}y$"
    edges = [least, most or 200000, 65535, 131070]
    strings = [f"x{text * (edge + step)}y" for edge in edges for step in (-1, 0, 1)]
    expected = [re.search(pattern, string) is not None for string in strings]
    assert verdicts(db, register(db, {"pattern": pattern}), *strings) == expected


@pytest.mark.parametrize("draft", ["4", "6", "7"])
def test_a_later_keyword_may_hold_anything(db, draft):
    later = ["$defs", "$anchor", "prefixItems", "dependentRequired", "unevaluatedItems", "minContains"]
    for value in ["free text", [1], {"note": "free text", "bad": {"type": 5}}]:
        schema = in_draft(draft, dict.fromkeys(later, value))
        meta_schema = register(db, {"$ref": schema["$schema"]})
        assert verdicts(db, register(db, schema), 1) == verdicts(db, meta_schema, schema) == [True]

    used = {"$defs": {"note": "free text", "n": {"type": "integer"}}, "items": {"$ref": "#/$defs/n"}}
    assert verdicts(db, register(db, in_draft(draft, used)), [1], ["1"]) == [True, False]
    assert refusal(db, in_draft(draft, used | {"items": {"$ref": "#/$defs/note"}})).sqlstate == "22P02"
    assert refusal(db, in_draft("2019-09", used)).sqlstate == "22P02"


def test_what_jackson_generates(db):
    address = {
        "type": "object",
        "id": "urn:jsonschema:shop:Address",
        "properties": {"zip": {"type": "integer"}},
    }
    schema = {
        "type": "object",
        "id": "urn:jsonschema:shop:Order",
        "properties": {
            "number": {"type": "integer", "required": True},
            "extra": {"type": "any", "required": False},
            "billing": address,
            "shipping": {"type": "object", "$ref": "urn:jsonschema:shop:Address"},
            "replaces": {"type": "object", "$ref": "urn:jsonschema:shop:Order"},
        },
    }
    good = [{"number": 1, "extra": [None], "shipping": {"zip": 1}, "replaces": {"number": 2}}]
    bad = [{}, {"number": 1, "shipping": {"zip": "1"}}, {"number": 1, "replaces": {}}]
    assert verdicts(db, register(db, schema), *good, *bad) == [True, False, False, False]
    assert refusal(db, in_draft("7", {"type": "any"})).sqlstate == "22P02"
    assert refusal(db, {"$ref": "urn:jsonschema:shop:Missing"}).sqlstate == "22P02"
