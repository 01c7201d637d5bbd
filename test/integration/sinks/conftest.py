"""The database's side of sinks, with no broker and no program."""

import pytest
from support.framed import Writer, record
from support.sinks import Feed


@pytest.fixture
def feed(db):
    """The topic "t", written to the sink "s"."""
    return Feed(db)


@pytest.fixture
def version(db, registry):
    """version(n="int") registers a record under t-value, however incompatible, and returns its Writer."""
    registry.set_compatibility(None, "NONE")
    return lambda **fields: Writer(db, record(**fields), "t-value")
