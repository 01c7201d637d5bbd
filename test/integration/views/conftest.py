import pytest
from support.release import go_back_to


@pytest.fixture
def db(db):
    """With a table log(n, value), and any change of schema allowed."""
    db.execute("CREATE TABLE log (n serial PRIMARY KEY, value bytea); SET TimeZone = UTC")
    db.execute("SELECT schema_registry.set_compatibility(NULL, 'NONE')")
    return db


@pytest.fixture(params=["1.1", "1.0"])
def make_view(db, request):
    """Makes the view v as each release does."""
    if request.param == "1.0":
        go_back_to(db, "1.0")
        db.execute("SELECT schema_registry.set_compatibility(NULL, 'NONE')")
    return lambda: db.execute("SELECT schema_registry.create_view('v', 'log', 'value', 'events')")
