"""Real Debezium reads a second database, and a sink keeps a copy of its tables."""

import random
import re

import pytest
from source_types import COLUMNS, DEFINITIONS, SPECIAL_NUMBERS, STREAMED_DAYS, TOASTED
from support.real_sinks import (
    Supervisor,
    count,
    run_sinks,
    running_sinks,
    stop_reason,
    wait_for,
)

# Of random digits, so that it does not compress enough to stay in its row.
LONG_TEXT = "(SELECT string_agg(md5({} || '/' || n), '') FROM generate_series(1, 300) n)"


def differences(source, table, db, copy):
    """The rows that only the source has, and those that only the copy has, in the source's types."""
    columns = source.db.rows(
        """SELECT attname, format_type(atttypid, atttypmod) FROM pg_attribute
           WHERE attrelid = %s::regclass AND attnum > 0 AND NOT attisdropped ORDER BY attnum""",
        table,
    )
    # json and xml have no equality, and a new table has jsonb for json.
    comparable = {"json": "::jsonb", "xml": "::text"}
    select = "SELECT " + ", ".join(f"{name}::{type_}{comparable.get(type_, '')}" for name, type_ in columns)
    with db.transaction(force_rollback=True):
        db.execute(f"CREATE TEMP TABLE original ({', '.join(map(' '.join, columns))})")
        with (
            source.db.cursor().copy(f"COPY {table} TO STDOUT") as rows,
            db.cursor().copy("COPY original FROM STDIN") as original,
        ):
            for data in rows:
                original.write(data)
        return [
            db.rows(f"SELECT left(d::text, 2000) FROM ({select} FROM {a} EXCEPT ALL {select} FROM {b}) d")
            for a, b in [("original", copy), (copy, "original")]
        ]


def assert_copied(source, table, db, copy="copy"):
    assert db.rows("SELECT topic, reason FROM copy_rejects") == []
    assert differences(source, table, db, copy) == [[], []]


def copy_table(registry, source, table):
    registry.create_sink("copy", f"{{{source.topic(table)}}}", mode="debezium")


@pytest.mark.parametrize("time_precision", ["adaptive", "isostring"])
def test_each_type_with_its_edge_values(broker, db, registry, source, time_precision):
    """Each value is sent in the snapshot and in the stream, to a new table and to one like the source."""

    def insert(table, values):
        for value in values:
            source.db.execute(f"INSERT INTO {table} (v) VALUES (%s::text::{columns[table][0]})", [value])

    columns = COLUMNS
    if time_precision == "isostring":
        columns = {name: COLUMNS[name] for name in ("day", "days", "moment", "moment_ms", "moments")}
    source.db.execute(DEFINITIONS)
    db.execute(f"{DEFINITIONS}; CREATE SCHEMA made")
    for table, (type_, values) in columns.items():
        source.db.execute(f"CREATE TABLE {table} (id serial PRIMARY KEY, v {type_})")
        insert(table, [None, *values])
        db.execute(f"CREATE TABLE {table} (id int PRIMARY KEY, v {type_})")
    with source.captured(columns, settings={"time.precision.mode": time_precision}):
        for table, (_, values) in columns.items():
            insert(table, [None, *values])
        insert("day", STREAMED_DAYS)
        source.wait_until_sent()

    registry.create_sink("copy", f"{{^{source.name}.*}}", "made.${topic}", "debezium")
    for table in columns:
        registry.create_sink(table, f"{{{source.topic(table)}}}", mode="debezium")
    run_sinks(broker, db.info.dbname)

    rejects = ["made.copy_rejects", *(f"{table}_rejects" for table in columns)]
    assert [row for table in rejects for row in db.rows(f"SELECT topic, reason FROM {table}")] == []
    copies = [(table, copy) for table in columns for copy in (table, f'made."{source.topic(table)}"')]
    found = {copy: differences(source, table, db, copy) for table, copy in copies}
    assert {copy: rows for copy, rows in found.items() if rows != [[], []]} == {}


def test_special_numbers_sent_as_strings(broker, db, registry, source):
    source.db.execute("CREATE TABLE numbers (id serial PRIMARY KEY, v numeric)")
    source.db.execute("INSERT INTO numbers (v) SELECT unnest(%s::numeric[])", [SPECIAL_NUMBERS])
    with source.captured(["numbers"], settings={"decimal.handling.mode": "string"}):
        source.wait_until_sent()

    db.execute("CREATE TABLE copy (id int PRIMARY KEY, v numeric)")
    copy_table(registry, source, "numbers")
    run_sinks(broker, db.info.dbname)
    assert_copied(source, "numbers", db)


class Changes:
    """Random changes to the table "things", which has a column of each type."""

    def __init__(self, db, rng):
        self.db = db
        self.rng = rng
        self.columns = dict(COLUMNS)
        self.last_id = 0
        definitions = [f"{name} {type_}" for name, (type_, _) in (COLUMNS | TOASTED).items()]
        db.execute(DEFINITIONS)
        db.execute(
            f"CREATE TABLE things (id int PRIMARY KEY, counter int DEFAULT 7, {', '.join(definitions)})"
        )

    def new_id(self):
        """Often one that a deleted row had."""
        candidate = self.rng.randrange(self.last_id + 1)
        if not self.db.rows("SELECT 1 FROM things WHERE id = %s", candidate):
            return candidate
        self.last_id += 1
        return self.last_id

    def some_id(self):
        return self.rng.choice(self.db.rows("SELECT id FROM things ORDER BY id") or [(0,)])[0]

    def draw(self, names):
        """The SQL of a value for each of these columns, and its parameters."""
        types, values = zip(*(self.columns[name] for name in names), strict=True)
        return ", ".join(f"%s::text::{t}" for t in types), [self.rng.choice([None, *v]) for v in values]

    def long_values(self):
        text = LONG_TEXT.format(self.rng.randrange(10**9))
        return ", ".join(make.format(text) for _, make in TOASTED.values())

    def insert(self):
        places, values = self.draw(self.columns)
        names = ", ".join([*self.columns, *TOASTED])
        query = f"INSERT INTO things (id, {names}) VALUES (%s, {places}, {self.long_values()})"
        self.db.execute(query, [self.new_id(), *values])

    def update(self):
        names = self.rng.sample(list(self.columns), 5)
        places, values = self.draw(names)
        query = f"UPDATE things SET (counter, {', '.join(names)}) = (%s, {places}) WHERE id = %s"
        self.db.execute(query, [self.rng.choice([None, 1]), *values, self.some_id()])

    def change_key(self):
        """It sets the long values too, since Debezium would not send them."""
        query = f"UPDATE things SET (id, {', '.join(TOASTED)}) = (%s, {self.long_values()}) WHERE id = %s"
        self.db.execute(query, [self.new_id(), self.some_id()])

    def delete(self):
        self.db.execute("DELETE FROM things WHERE id = %s", [self.some_id()])

    def some(self, number):
        kinds = [self.insert, self.update, self.change_key, self.delete]
        with self.db.transaction(force_rollback=self.rng.random() < 0.1):
            for change in self.rng.choices(kinds, [3, 6, 1, 2], k=number):
                change()

    def truncate(self):
        self.db.execute("TRUNCATE things")

    def add_column(self):
        self.db.execute("ALTER TABLE things ADD added date")
        self.columns["added"] = COLUMNS["day"]

    def widen_column(self):
        self.db.execute("ALTER TABLE things ALTER whole TYPE bigint")
        self.columns["whole"] = COLUMNS["big"]

    def drop_column(self):
        self.db.execute("ALTER TABLE things DROP padded")
        del self.columns["padded"]


@pytest.mark.parametrize("seed, partitions", [(1, 1), (2, 3)])
def test_the_copy_equals_the_source_after_random_changes_and_kills(
    broker, db, registry, source, seed, partitions
):
    def lag():
        end = sum(broker.watermarks(source.topic("things"), n)[1] for n in range(partitions))
        return end - db.value("SELECT coalesce(sum(next_offset), 0) FROM schema_registry.sink_status")

    rng = random.Random(seed)
    changes = Changes(source.db, rng)
    for _ in range(30):
        changes.insert()
    events = [changes.add_column, changes.widen_column, changes.drop_column]
    events += [changes.truncate] if partitions == 1 else []
    rng.shuffle(events)
    db.execute(DEFINITIONS)
    copy_table(registry, source, "things")

    with (
        Supervisor(broker, db.info.dbname) as supervisor,
        source.captured(["things"], partitions),
    ):
        for event in events:
            event()
            for _ in range(10):
                changes.some(rng.randrange(1, 20))
                if rng.random() < 0.15:
                    supervisor.kill_and_start()
            source.wait_until_sent()
            wait_for(db, lambda: lag() == 0)
            assert_copied(source, "things", db)


@pytest.mark.parametrize("identity", ["DEFAULT", "FULL"])
def test_a_new_key_for_a_row_with_an_unchanged_long_value(broker, db, registry, source, identity):
    source.db.execute("CREATE TABLE notes (id int PRIMARY KEY, body text)")
    source.db.execute(f"ALTER TABLE notes REPLICA IDENTITY {identity}")
    source.db.execute(f"INSERT INTO notes VALUES (1, {LONG_TEXT.format(1)})")
    with source.captured(["notes"]):
        source.db.execute("UPDATE notes SET id = 2")
        source.wait_until_sent()

    copy_table(registry, source, "notes")
    run_sinks(broker, db.info.dbname)
    if identity == "FULL":
        assert_copied(source, "notes", db)
    else:
        assert count(db, "copy") == 0
        assert "REPLICA IDENTITY FULL" in db.value("SELECT reason FROM copy_rejects")


def test_a_truncate_on_a_topic_of_several_partitions_stops_the_sink(broker, db, registry, source):
    source.db.execute(
        "CREATE TABLE notes (id int PRIMARY KEY); INSERT INTO notes SELECT generate_series(1, 20)"
    )
    copy_table(registry, source, "notes")
    with source.captured(["notes"], partitions=3):
        source.wait_until_sent()
        run_sinks(broker, db.info.dbname)
        source.db.execute("TRUNCATE notes")
        source.wait_until_sent()

    run_sinks(broker, db.info.dbname, status=1)
    assert re.search("(?i)truncate.*partition", stop_reason(db))
    assert count(db, "copy") == 20


def test_a_table_without_a_key_gets_a_clear_reason(broker, db, registry, source):
    source.db.execute("CREATE TABLE notes (body text); INSERT INTO notes VALUES ('no key')")
    with source.captured(["notes"]):
        source.wait_until_sent()

    copy_table(registry, source, "notes")
    run_sinks(broker, db.info.dbname)
    assert "key" in db.value("SELECT reason FROM copy_rejects")


def test_another_primary_key_gets_a_clear_reason(broker, db, registry, source):
    source.db.execute("CREATE TABLE notes (id int PRIMARY KEY, n int); INSERT INTO notes VALUES (1, 1)")
    with source.captured(["notes"]):
        registry.set_compatibility(None, "NONE")
        source.db.execute("ALTER TABLE notes DROP CONSTRAINT notes_pkey, ADD PRIMARY KEY (id, n)")
        copy_table(registry, source, "notes")
        source.wait_until_sent()
        run_sinks(broker, db.info.dbname)
        source.db.execute("INSERT INTO notes VALUES (1, 2)")
        source.wait_until_sent()

    run_sinks(broker, db.info.dbname)
    assert db.rows("SELECT id, n FROM copy") == [(1, 1)]
    assert "key's schema" in db.value("SELECT reason FROM copy_rejects")


def test_a_rejected_update_shows_as_stale_until_it_is_replayed(broker, db, registry, source):
    source.db.execute("CREATE TABLE notes (id int PRIMARY KEY, n int); INSERT INTO notes VALUES (1, 1)")
    with source.captured(["notes"]):
        source.db.execute("UPDATE notes SET n = 2")
        source.wait_until_sent()

    db.execute("CREATE TABLE copy (id int PRIMARY KEY, n int CONSTRAINT small CHECK (n < 2))")
    copy_table(registry, source, "notes")
    run_sinks(broker, db.info.dbname)
    assert "stale" in db.value("SELECT error FROM schema_registry.sink_status")

    db.execute("ALTER TABLE copy DROP CONSTRAINT small")
    assert registry.replay_rejects("copy") == 1
    assert db.value("SELECT error FROM schema_registry.sink_status") is None
    assert_copied(source, "notes", db)


def test_one_pattern_copies_200_tables(broker, db, registry, source):
    tables = [f"table_{n}" for n in range(200)]
    for table in tables:
        source.db.execute(f"CREATE TABLE {table} (id int PRIMARY KEY, {table}_note text)")
        source.db.execute(f"INSERT INTO {table} VALUES (1, 'kept'), (2, 'deleted')")
    registry.create_sink("copy", f"{{^{source.name}.public.table_.*}}", "${topic}", "debezium")

    with running_sinks(broker.address, db.info.dbname), source.captured(tables):
        for table in tables:
            source.db.execute(f"DELETE FROM {table} WHERE id = 2; INSERT INTO {table} VALUES (3, '{table}')")
        done = "SELECT count(*) FROM schema_registry.sink_status WHERE next_offset = 5"
        wait_for(db, lambda: db.value(done) == len(tables))
    for table in tables:
        assert_copied(source, table, db, f'"{source.topic(table)}"')
