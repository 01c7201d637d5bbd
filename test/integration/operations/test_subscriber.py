"""Logical replication."""

import pytest
from support.deployment import NEXT_ID, assert_reads, assert_writes, deployed_cluster, registry_state
from support.framed import Writer, optional, record
from support.registry import Registry, table_rows
from support.sinks import status
from support.subscription import SETTINGS, subscribe, wait_for_copy
from support.waiting import wait_until


@pytest.fixture
def pair():
    """A publisher, and another database of its cluster that has the definitions but no rows."""
    with deployed_cluster(**SETTINGS) as (cluster, db):
        cluster.run("pg_dump", "--schema-only", "--format=custom", "--file=dump")
        db.execute("CREATE DATABASE subscriber")
        cluster.run("pg_restore", "--exit-on-error", "--dbname=subscriber", "dump")
        with cluster.connect("subscriber") as subscriber:
            yield cluster, db, subscriber


def test_a_subscriber_follows_and_takes_over(pair):
    cluster, db, subscriber = pair
    db.execute("CREATE PUBLICATION registry FOR TABLES IN SCHEMA schema_registry")
    db.execute("CREATE PUBLICATION messages FOR TABLE events, mixed, stream")
    subscribe(subscriber, cluster, "registry")
    subscriber.execute("ALTER SUBSCRIPTION subscriber ADD PUBLICATION messages")
    wait_for_copy(subscriber)

    # Sinks and relays stay behind.
    assert status(subscriber, "sink") == subscriber.rows("TABLE schema_registry.relay_status") == []
    Registry(db).drop_sink("latest")
    Registry(db).drop_relay("relay")
    assert registry_state(subscriber) == registry_state(db)
    assert_reads(subscriber)

    # The apply worker indexes a message whose schema came in the same transaction.
    registry = Registry(db)
    with db.transaction():
        write = Writer(db, record(id="long", note=optional("string"), more=optional("int")))
        db.execute("INSERT INTO events VALUES (3, %s)", [write(id=30, more=1)])
        registry.delete_subject("number")
        registry.delete_subject("number", permanent=True)
        registry.delete_version("json", 1)
        registry.set_compatibility(":.sales:", None)
        registry.set_mode("proto", "READONLY")
    decoded = wait_until(
        lambda: subscriber.rows("SELECT schema_registry.decode(value) FROM events WHERE n = 3")
    )
    assert decoded == [({"id": 30, "note": None, "more": 1},)]
    assert table_rows(subscriber) == table_rows(db)

    warnings = []
    subscriber.add_notice_handler(lambda notice: warnings.append(notice.message_primary))
    assert Registry(subscriber).register("town", registry.get_version("town")["definition"])
    assert warnings == []
    with subscriber.transaction(force_rollback=True):
        Registry(subscriber).register("local", '"string"')
    assert warnings == ["changing a schema registry that follows a publisher"]

    subscriber.execute("DROP SUBSCRIPTION subscriber")
    warnings.clear()
    assert_writes(subscriber, NEXT_ID + 1)
    assert warnings == []


def test_copying_all_tables_at_once(pair):
    """A table whose index finds no schema yet fails its copy, and the server tries it again."""
    cluster, db, subscriber = pair
    db.execute("CREATE PUBLICATION everything FOR ALL TABLES")
    subscribe(subscriber, cluster, "everything")
    assert registry_state(subscriber) == registry_state(db)
    assert_reads(subscriber)
