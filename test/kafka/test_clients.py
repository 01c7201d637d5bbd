"""Unmodified clients register through the gateway and produce to Kafka, and their records become rows."""

import json
import os
import subprocess
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path

import pytest
from support.framed import Writer, record
from support.real_sinks import count, run_sinks, running_sinks, wait_for

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def python_producer(tmp_path_factory):
    python = os.environ.get("CLIENT_PYTHON", "/usr/bin/python3")
    if subprocess.run([python, "-c", "import fastavro, httpx"], capture_output=True).returncode != 0:
        pytest.skip("CLIENT_PYTHON does not name an interpreter with Confluent's current client")
    modules = tmp_path_factory.mktemp("proto")
    protoc = ["protoc", f"--python_out={modules}", "order.proto", "common/money.proto"]
    subprocess.run(protoc, cwd=ROOT / "test/clients/proto", check=True)

    def run(*arguments):
        command = [python, ROOT / "test/clients/python_producer.py", *arguments]
        subprocess.run(command, env=os.environ | {"PYTHONPATH": str(modules)}, check=True, timeout=300)

    return run


@pytest.mark.parametrize("scenario", ["avro", "avro_with_guid_in_header", "json_schema", "protobuf"])
def test_confluents_python_client(broker, db, registry, gateway, topic, python_producer, scenario):
    """The sinks come first, so they have to wait for the subject."""
    second_message = "Order" if scenario == "protobuf" else None
    registry.create_sink("orders", f"{{{topic}}}", mode="append", type=second_message)
    registry.create_sink("raw", f"{{{topic}}}")
    with running_sinks(broker.address, db.info.dbname):
        python_producer(scenario, broker.address, gateway.url, topic)
        wait_for(db, lambda: count(db, "orders") == count(db, "raw") == 2)

    expected = [(1, {"currency": "€", "cents": 1999}), (2, {"currency": "€", "cents": 3998})]
    assert db.rows("SELECT id, total FROM orders ORDER BY _offset") == expected
    decoded = "SELECT d->'id', d->'total' FROM raw, schema_registry.decode(value) d ORDER BY 1"
    assert db.rows(decoded) == expected


def test_kafkas_java_clients_with_avro_and_springs_registry_client(broker, db, registry, gateway, topic):
    greeting = Writer(db, record("Greeting", text="string"), "greetings")
    from_sql = registry.encode({"text": "¡hola!"}, greeting.id)
    broker.send(topic, [{"key": "sql", "value": bytes.fromhex(from_sql[2:])}])

    command = [ROOT / "test/java/run", "OrderClient", broker.address, gateway.url, topic]
    lines = subprocess.check_output(command, encoding="utf-8", timeout=300).splitlines()
    read = {key: json.loads(value) for key, value in (line.split(" ", 1) for line in lines)}
    assert read["sql"] == {"text": "¡hola!"}
    assert (read["a"]["customer"], read["b"]["customer"], read["b"]["note"]) == ("Zoë", "健二", "gift")

    registry.create_sink("orders", f"{{{topic}}}", mode="append")
    run_sinks(broker, db.info.dbname)
    placed = datetime(2024, 1, 31, 12, 34, 56, 789000, tzinfo=UTC)
    assert db.rows("SELECT id, customer, total, placed, note FROM orders ORDER BY _offset") == [
        (1, "Zoë", Decimal("19.99"), placed, None),
        (2, "健二", Decimal("-0.05"), placed, "gift"),
    ]
    assert db.value("SELECT key FROM orders_rejects") == b"sql"
