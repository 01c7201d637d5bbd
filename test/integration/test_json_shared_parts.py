"""One large part of a JSON Schema that many others refer to costs neither quadratic time nor memory."""

import json

import pytest
from support.json_schemas import frame, refusal, register
from support.memory import cap_memory

from support import views

SHARED = {"$ref": "#/definitions/shared"}
TOO_COMPLEX = "schema is too complex to check"
FIELDS = "SELECT count(*) FROM schema_registry.fields(%s)"
DIFF = "SELECT count(*) FROM schema_registry.diff(%s, %s)"
VIEW = "SELECT schema_registry.create_typed_view('v', 'log', 'value', 'events')"
LONG = "x" * 2_000_000
KEYWORDS = {f"x{n}": 0 for n in range(100_000)}


@pytest.fixture(autouse=True)
def bounded(db):
    db.execute("CREATE TABLE log (n serial, value bytea)")
    db.execute("SET statement_timeout = '60s'")
    cap_memory(db, 1000)


def sharing(shared, count, use=SHARED):
    return {"properties": {f"p{n}": use for n in range(count)}, "definitions": {"shared": shared}}


def choosing(shared, branches):
    return {"oneOf": branches, "definitions": {"shared": shared}}


@pytest.mark.parametrize(
    "shared",
    [
        {"allOf": [{}] * 50_000},
        {"anyOf": [{"type": "string"}] * 50_000},
        KEYWORDS,
        {"description": LONG},
        {"default": [0] * 500_000},
    ],
    ids=["parts", "branches", "keywords", "description", "default"],
)
def test_columns(db, shared):
    register(db, sharing(shared, 50_000), subject="events")
    assert db.error(VIEW).message_primary == TOO_COMPLEX


@pytest.mark.parametrize(
    "shared",
    [
        KEYWORDS,
        {"anyOf": [{"type": "null"}] * 50_000},
        {"not": {"anyOf": [{"type": "string"}] * 50_000}},
    ],
    ids=["keywords", "branches", "nullable"],
)
def test_fields(db, shared):
    assert db.error(FIELDS, register(db, sharing(shared, 50_000))).message_primary == TOO_COMPLEX


def test_fields_of_branches_with_a_long_format(db):
    schema = choosing({"type": "string", "format": LONG}, [SHARED] * 1000)
    assert db.error(FIELDS, register(db, schema)).message_primary == TOO_COMPLEX


def test_fields_of_a_branch_with_a_long_enum(db):
    shared = {"const": 1, "anyOf": [{"enum": list(range(300_000))}]}
    assert db.value(FIELDS, register(db, sharing(shared, 50_000))) == 50_000


def test_records_with_a_long_title(db):
    shared = {"type": "object", "title": LONG * 2}
    old, new = (register(db, choosing(shared, [SHARED] * count)) for count in (100_000, 100_001))
    assert db.value(FIELDS, old) == 0
    assert db.error(DIFF, old, new).message_primary == TOO_COMPLEX


def test_a_diff_counts_the_old_text_too(db):
    old, new = (register(db, sharing({"description": text}, 1000)) for text in (LONG, "short"))
    assert db.error(DIFF, old, new).message_primary == "schema has too many fields to list"


def test_a_diff_of_many_records(db):
    old, new = (
        register(db, sharing({}, 15_000, {"properties": {"a": {"type": name}}}))
        for name in ("string", "null")
    )
    cap_memory(db, 250)
    assert db.value(DIFF + " WHERE NOT backward AND NOT forward", old, new) == 15_000


@pytest.mark.parametrize(
    "shared",
    [{"const": [0] * 500_000}, {"enum": [[0] * 500_000]}, {"type": "string", "pattern": "a"} | KEYWORDS],
    ids=["const", "enum", "keywords"],
)
def test_compatibility(db, shared):
    register(db, sharing(shared, 50_000), subject="s")
    error = refusal(db, sharing(shared, 50_000) | {"title": "Next"}, subject="s")
    assert error.message_primary == TOO_COMPLEX


def test_keywords_count_only_where_they_are_searched(db):
    schema = sharing({"type": "boolean"} | KEYWORDS, 50_000)
    assert register(db, schema, subject="s") != register(db, schema | {"title": "Next"}, subject="s")


def test_compatibility_of_many_branches(db):
    choices = {"anyOf": [{}] * 500_000}
    register(db, choices, subject="s")
    cap_memory(db, 500)
    register(db, choices | {"title": "Next"}, subject="s")


def test_a_default_that_jsonb_cannot_hold(db):
    reader = register(db, sharing({"default": [*[0] * 500_000, "\0"]}, 1000))
    error = db.error("SELECT schema_registry.decode(%s, %s)", frame(register(db, {}), "{}"), reader)
    assert error.message_primary == TOO_COMPLEX


def test_properties_without_a_default_cost_an_object_nothing(db):
    item = {"properties": {f"p{n}": {} for n in range(200_000)} | {"a": {"default": 1}}}
    message = frame(register(db, {}), json.dumps([{"a": 2, "p1": 3}, *[{}] * 500_000]))
    query = "SELECT v -> 0, v -> -1 FROM schema_registry.decode(%s, %s) v"
    assert db.rows(query, message, register(db, {"items": item})) == [({"a": 2, "p1": 3}, {"a": 1})]


def test_many_branches_still_decode(db):
    shared = {"allOf": [*[{"not": {"type": "null"}}] * 30_000, {"title": "Event"}]}
    branches = [SHARED | {"allOf": [{"required": [f"p{n}"]}]} for n in range(30_000)]
    message = frame(register(db, choosing(shared, branches)), '{"p7": 1}')
    assert db.value("SELECT schema_registry.decode(%s)", message) == {"p7": 1}


def test_the_branches_of_a_message_share_one_limit(db):
    shared = {"anyOf": [{"type": "string"}] * 100_000}
    message = frame(register(db, choosing(shared, [SHARED] * 100_000)), "1")
    assert db.value("SELECT schema_registry.message_type(%s)", message) is None


def test_a_title_is_the_first_of_its_branch(db):
    branches = [
        {"allOf": [{"required": ["a"]}, {"anyOf": [{"type": "null"}, {"title": "A"}]}, SHARED]},
        {"allOf": [{"required": ["b"]}, SHARED, {"title": "Later"}]},
    ]
    schema_id = register(db, choosing({"title": "Shared"}, branches))
    for payload, title in ('{"a": 1}', "A"), ('{"b": 1}', "Shared"):
        assert db.value("SELECT schema_registry.message_type(%s)", frame(schema_id, payload)) == title


def test_finding_the_branch_lets_no_nul_into_a_column(db):
    branches = [
        {"title": "A", "properties": {"a": {"type": "string", "minLength": 3}, "b": {}}, "required": ["a"]},
        {"title": "B", "required": ["c"]},
    ]
    write = views.json_writer(db, {"oneOf": branches})
    views.create(db, "type => 'A'")
    views.load(db, write(a="abc", x=["\0"]), write(a="a\0c"), write(a="abc", b=[{"k": "\0"}]), write(c="\0"))
    assert views.shown(db, "a, b") == [("abc", None, False), (None, None, True), (None, None, True)]
