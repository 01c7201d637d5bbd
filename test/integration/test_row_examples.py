"""examples/debezium and examples/outbox, run as their headers say, and the SQL of docs/querying.md."""

import io
import re
import subprocess
from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path

import avro.io
import avro.schema
from support.framed import Writer, record
from support.sinks import Feed, Record

ROOT = Path(__file__).parents[2]


def run(db, example):
    command = ["psql", "-X", "-f", "demo.sql", db.info.dbname]
    return subprocess.run(
        command, cwd=ROOT / "examples" / example, check=True, stdout=subprocess.PIPE, text=True
    ).stdout


def test_debezium(db):
    assert re.search("Index Scan (using|on) order_changes_id_offset_idx", run(db, "debezium"))
    assert db.rows("SELECT o::text FROM current_orders o ORDER BY id") == [
        ('(1,Zoë,shipped,19.99,"2024-03-01 09:15:00",2024-03-04,f)',),
        ('(3,Amara,new,7.50,"2024-03-02 08:05:00",2024-03-05,f)',),
    ]
    assert db.rows('SELECT op, decode_error IS NOT NULL FROM order_changes ORDER BY "offset"')[-3:] == [
        ("d", False),
        (None, False),
        (None, True),
    ]

    Feed(db, "shop.public.orders", "orders")(
        *(Record(*row) for row in db.rows('SELECT value, key FROM changes ORDER BY "offset"'))
    )
    rows = "SELECT id, customer, status, total, placed_at, ships_on FROM {} ORDER BY id"
    assert db.rows(rows.format("orders")) == db.rows(rows.format("current_orders"))
    assert db.rows('SELECT "offset" FROM orders_rejects') == [(7,)]

    db.execute("""INSERT INTO changes SELECT key, substr(value, 1, 9), topic, partition, 99
                  FROM changes ORDER BY "offset" LIMIT 1""")
    assert db.rows("SELECT id, status, is_stale FROM current_orders WHERE id = 1") == [(1, "shipped", True)]


def consume(db, message):
    """Reads a message with Apache's library."""
    if message is None:
        return None
    schema = db.value("SELECT schema_registry.get_schema(%s)", int.from_bytes(message[1:5], "big"))
    return avro.io.DatumReader(avro.schema.parse(schema)).read(avro.io.BinaryDecoder(io.BytesIO(message[5:])))


def test_outbox(db):
    run(db, "outbox")
    with db.transaction(force_rollback=True):
        db.execute("INSERT INTO orders VALUES (3, 'never committed', 1)")
    db.execute("UPDATE orders SET id = 4")

    def order(id_, customer, total, hour, minute):
        placed_at = datetime(2024, 3, 1, hour, minute, tzinfo=UTC)
        return {"id": id_, "customer": customer, "total": Decimal(total), "placed_at": placed_at}

    first = order(1, "Zoë", "19.99", 9, 15)
    shipped = first | {"ships_on": date(2024, 3, 4)}
    outbox = db.rows("SELECT key, value FROM outbox ORDER BY id")
    assert [(key, consume(db, value)) for key, value in outbox] == [
        ("1", first),
        ("2", order(2, "Kenji", "250", 10, 40)),
        ("1", shipped),
        ("2", None),
        ("1", None),
        ("4", shipped | {"id": 4}),
    ]


def test_querying_page(db):
    table, *blocks = re.findall(
        r"```sql\n(.*?)```", (ROOT / "docs/querying.md").read_text("utf-8"), re.DOTALL
    )
    placed_at = {"type": "long", "logicalType": "timestamp-millis"}
    lines = {"type": "array", "items": record("Line", sku="string", quantity="int")}
    schema = record(id="long", customer="string", total="int", placed_at=placed_at, lines=lines)
    message = Writer(db, schema, "orders-value")(
        id=7, customer="Zoë", total=5, placed_at=1709284500000, lines=[{"sku": "pen", "quantity": 2}]
    )
    db.execute(table)
    db.execute("INSERT INTO events (value) VALUES (%s)", [message])

    results = []
    for block in blocks:
        cursor = db.execute(block)
        while cursor.nextset():
            pass
        if cursor.description:
            results.append(cursor.fetchall())
    order = (7, datetime(2024, 3, 1, 9, 15, tzinfo=UTC), 5, '{"(pen,2)"}')
    assert results == [[("Zoë", 5)], [(1,)], [], [("pen",)], [(1,)], [order], []]
