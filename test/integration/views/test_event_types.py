"""A view shows one event type, in every format, and so do the views that version 1.0 made."""

import pytest
from support.avro_binary import long
from support.framed import Writer, header, record
from support.protobuf import PROTO3, tagged
from support.protobuf import register as register_proto
from support.views import columns, create, json_writer, load, refusal, shown


def reasons(db):
    return [reason for (reason,) in db.rows("SELECT decode_error FROM v WHERE decode_error > '' ORDER BY n")]


def proto(db, text, subject="events"):
    """Makes messages of the file's message at a position, from the fields' bytes."""
    id_ = register_proto(db, PROTO3 + text, subject)
    return lambda position, fields: header(id_) + (long(1) + long(position) if position else b"\0") + fields


def test_an_avro_record_of_another_name_is_bad(db, make_view):
    earlier = Writer(db, record("shop.Sale", total="int"))
    aliased = Writer(db, record("Purchase", total="int"), "aliased")
    moved = Writer(db, record("legacy.Order", total="int"), "moved")
    refund = Writer(db, record("shop.Refund", total="int"), "refunds")
    order = Writer(db, record("shop.Order", total="int") | {"aliases": ["Purchase", ".Purchase"]})
    make_view()
    later = Writer(db, record("shop.Booking", total="int"))
    load(db, order(total=1), moved(total=2), earlier(total=3), refund(total=4), later(total=5))
    load(db, aliased(total=6))

    assert shown(db, "total") == [(1, False), (2, False), (3, False), (None, True), (None, True), (6, False)]
    assert "shop.Refund" in reasons(db)[0] and "shop.Order" in reasons(db)[0]


def test_a_protobuf_view_stays_with_its_message(db, make_view):
    first = proto(db, "message Order { int32 total = 1; } message Refund { int32 total = 1; }")
    make_view()
    second = proto(db, "message Refund { int32 total = 1; } message Order { int32 total = 1; }")
    load(db, first(0, tagged(1, 1)), first(1, tagged(1, 2)), second(0, tagged(1, 3)), second(1, tagged(1, 4)))

    assert shown(db, "total") == [(1, False), (None, True), (None, True), (4, False)]
    assert all("Order" in reason and "Refund" in reason for reason in reasons(db))

    db.execute("ALTER EXTENSION schema_registry UPDATE")
    assert db.rows("SELECT version, error FROM schema_registry.refresh_views()") == [(2, None)]
    assert shown(db, "total") == [(1, False), (None, True), (None, True), (4, False)]


def test_a_protobuf_message_that_changes_package_is_followed(db, make_view):
    first = proto(db, "package old; message Order { int32 total = 1; }")
    second = proto(db, "package new; message Order { int32 total = 1; }")
    stranger = proto(db, "package other; message Order { int32 total = 1; }", "others")
    make_view()
    load(db, first(0, tagged(1, 1)), second(0, tagged(1, 2)), stranger(0, tagged(1, 3)))
    assert shown(db, "total") == [(1, False), (2, False), (None, True)]


def test_a_json_schema_of_another_title_is_bad(db, make_view):
    def titled(title, subject):
        return json_writer(db, {"title": title, "properties": {"total": {"type": "integer"}}}, subject)

    earlier, order, refund = titled("Sale", "events"), titled("Order", "events"), titled("Refund", "refunds")
    make_view()
    load(db, order(total=1), earlier(total=2), refund(total=3))
    assert shown(db, "total") == [(1, False), (2, False), (None, True)]


def avro_union(db):
    id_ = Writer(db, [record("shop.Order", total="int"), record("shop.Refund", why="int")]).id
    return header(id_) + long(0) + long(1), header(id_) + long(1) + long(2)


def avro_subjects(db):
    return Writer(db, record("Order", total="int"), "orders")(total=1), Writer(
        db, record("Refund", why="int")
    )(why=2)


def avro_versions(db):
    refund = Writer(db, record("Refund", why="int"))
    return Writer(db, record("Order", total="int"))(total=1), refund(why=2)


def protobuf_file(db):
    write = proto(db, "package shop; message Order { int32 total = 1; } message Refund { int32 why = 1; }")
    return write(0, tagged(1, 1)), write(1, tagged(1, 2))


def branch(field):
    return {"type": "object", "properties": {field: {"type": "integer"}}, "required": [field]}


def json_titles(db):
    write = json_writer(
        db, {"oneOf": [branch("total") | {"title": "Order"}, branch("why") | {"title": "Refund"}]}
    )
    return write(total=1), write(why=2)


def json_references(db):
    definitions = {"Order": branch("total"), "Refund": branch("why")}
    choices = [{"$ref": f"#/definitions/{name}"} for name in definitions]
    write = json_writer(db, {"oneOf": choices, "definitions": definitions})
    return write(total=1), write(why=2)


@pytest.mark.parametrize(
    "topic", [avro_union, avro_subjects, avro_versions, protobuf_file, json_titles, json_references]
)
def test_type_leaves_out_only_well_formed_messages_of_other_types(db, topic):
    order, refund = topic(db)
    load(db, order, refund, order[:-1], None, b"junk")
    create(db, "type => 'Refund'")

    assert [column.split()[0] for column in columns(db)] == ["n", "why", "decode_error"]
    assert shown(db, "n, why") == [(2, 2, False), (3, None, True), (4, None, False), (5, None, True)]
    assert db.value("SELECT count(*) FROM v") == 4
    assert db.rows("SELECT type, needs_refresh FROM schema_registry.typed_views") == [("Refund", False)]
    types = [db.value("SELECT schema_registry.message_type(%s)", message) for message in (order, refund)]
    assert [name.removeprefix("shop.") for name in types] == ["Order", "Refund"]

    create(db, "type => 'Refund', on_error => 'error'")
    assert db.rows("SELECT why FROM v WHERE n IN (1, 2)") == [(2,)]
    assert db.error("SELECT count(*) FROM v WHERE why = 2").sqlstate == "22P03"


def test_a_type_must_be_one_of_the_schemas(db):
    Writer(db, [record("a.Order", x="int"), record("b.Order", y="int")])
    assert refusal(db, "type => 'Refund'").message_primary == 'subject "events" has no event type "Refund"'
    assert refusal(db, "type => 'Order'").message_detail == 'It could be "a.Order" or "b.Order".'
    assert "type => 'a.Order'" in refusal(db, "type => NULL").message_hint
    create(db, "type => 'b.Order'")
    assert columns(db)[1] == "y integer"
