"""Fixtures for tests that run under scripts/with-server."""

import uuid

import psycopg
import pytest
from support.database import connect
from support.gateway import running_gateway
from support.registry import Registry


@pytest.fixture(scope="session")
def template_database():
    name = f"template_{uuid.uuid4().hex}"
    with psycopg.connect(autocommit=True) as admin:
        admin.execute(f"CREATE DATABASE {name}")
        with connect(name) as template:
            template.execute("CREATE EXTENSION schema_registry")
        yield name
        admin.execute(f"DROP DATABASE {name}")


@pytest.fixture
def db(template_database):
    """A connection to a new database that has the extension."""
    name = f"test_{uuid.uuid4().hex}"
    with psycopg.connect(autocommit=True) as admin:
        admin.execute(f"CREATE DATABASE {name} TEMPLATE {template_database}")
        with connect(name) as connection:
            yield connection
        admin.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
def registry(db):
    return Registry(db)


@pytest.fixture
def role_prefix():
    return "role_"


@pytest.fixture
def role(db, role_prefix):
    name = role_prefix + uuid.uuid4().hex
    db.execute(f'CREATE ROLE "{name}"')
    yield name
    db.execute(f'RESET ROLE; DROP OWNED BY "{name}" CASCADE; DROP ROLE "{name}"')


@pytest.fixture
def notices(db):
    messages = []
    db.add_notice_handler(lambda notice: messages.append(notice.message_primary))
    return messages


@pytest.fixture
def gateway(db):
    with running_gateway(db.info.dbname) as running:
        yield running


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    """Keeps the clients that tests start from sending loopback requests to a proxy."""
    monkeypatch.setenv("no_proxy", "127.0.0.1", prepend=",")
    monkeypatch.setenv("NO_PROXY", "127.0.0.1", prepend=",")
