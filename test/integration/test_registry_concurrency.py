"""Many connections at once, and what each backend's cache must forget."""

import threading
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest
from support.database import connect
from support.registry import Registry, record

CONNECTIONS = 32
DECODE = "SELECT avro_decode('\\x02', 1)"


def race(db, level, work):
    """Runs work(registry, number) in a transaction on each connection at once. Only 40001 is retried."""
    start = threading.Barrier(CONNECTIONS, timeout=120)

    def run(number):
        with connect(db.info.dbname) as own:
            own.execute(f"SET default_transaction_isolation = '{level}'")
            start.wait()
            while True:
                try:
                    with own.transaction():
                        return work(Registry(own), number)
                except psycopg.errors.SerializationFailure:
                    assert level != "read committed"
                except psycopg.errors.CheckViolation:
                    return None

    with ThreadPoolExecutor(CONNECTIONS) as pool:
        return list(pool.map(run, range(CONNECTIONS)))


every_level = pytest.mark.parametrize("level", ["read committed", "repeatable read", "serializable"])


@every_level
def test_one_schema_gets_one_id_and_one_version(db, level):
    assert race(db, level, lambda registry, _: registry.register("s", record(a="int"))) == [1] * CONNECTIONS
    assert Registry(db).versions("s") == [(1, 1, False)]
    assert Registry(db).next_id() == 2


@every_level
def test_of_schemas_that_exclude_each_other_one_wins(db, level):
    Registry(db).register("s", record())

    def work(registry, number):
        return registry.register("s", record(a=({"type": "fixed", "name": "F", "size": number + 1}, "")))

    assert [result for result in race(db, level, work) if result] == [2]
    assert Registry(db).next_id() == 3


@every_level
def test_subjects_taken_in_opposite_orders_leave_no_gap_and_no_deadlock(db, level):
    def work(registry, number):
        subjects = "st" if number % 2 else "ts"
        return [
            registry.register(subject, record(**{f"{subject}{number}": ("int", 0)})) for subject in subjects
        ]

    assert sorted(sum(race(db, level, work), [])) == list(range(1, 2 * CONNECTIONS + 1))
    for subject in "st":
        assert [row[0] for row in Registry(db).versions(subject)] == list(range(1, CONNECTIONS + 1))


def test_the_cache_forgets_what_was_rolled_back(db):
    registry = Registry(db)
    with db.transaction(force_rollback=True):
        with db.transaction(force_rollback=True):
            registry.register("s", record(first="int"))
            assert db.value(DECODE) == {"first": 1}
        registry.register("s", record(second="int"))
        assert db.value(DECODE) == {"second": 1}
    assert db.error(DECODE).sqlstate == "42704"
    with connect(db.info.dbname) as other:
        Registry(other).register("s", record(third="int"))
    assert db.value(DECODE) == {"third": 1}


def test_the_cache_forgets_an_extension_that_another_connection_dropped(db):
    Registry(db).register("s", record(first="int"))
    assert db.value(DECODE) == {"first": 1}
    with connect(db.info.dbname) as other:
        other.execute("DROP EXTENSION schema_registry; CREATE EXTENSION schema_registry")
        assert db.error(DECODE).sqlstate == "42704"
        Registry(other).rows("import", [{"id": 1, "schema": record(second="int")}])
    assert db.value(DECODE) == {"second": 1}


def test_the_cache_is_bounded(db):
    Registry(db).rows("import", [{"id": n, "schema": record(**{f"f{n}": "int"})} for n in range(1000)])
    db.execute("SET schema_registry.cache_size = '256kB'")
    assert db.value("SELECT every(avro_decode('\\x02', n) ? ('f' || n)) FROM generate_series(0, 999) n")
    used = db.value(
        "SELECT sum(total_bytes) FROM pg_backend_memory_contexts WHERE name ~ '^schema_registry [es]'"
    )
    assert 0 < used <= 256 * 1024
