"""pg_upgrade, to the server that scripts/test --upgrade stages."""

import os

import pytest
from support.cluster import empty_cluster
from support.deployment import (
    assert_reads,
    assert_sink_resumes,
    assert_writes,
    deployed_cluster,
    registry_state,
)


@pytest.mark.skipif("NEW_SERVER_BINDIR" not in os.environ, reason="needs scripts/test --upgrade")
def test_pg_upgrade():
    with deployed_cluster() as (old, db), empty_cluster(os.environ["NEW_SERVER_BINDIR"]) as new:
        before = registry_state(db)
        db.close()
        old.stop()
        new.initialize()
        new.run("pg_upgrade", "-U", "postgres", "--no-sync", "-b", old.bindir, "-d", old.data, "-D", new.data)
        new.start()
        with new.connect() as upgraded:
            assert registry_state(upgraded) == before
            assert_reads(upgraded)
            assert_sink_resumes(upgraded)
            assert_writes(upgraded)

        # The tables are still marked for dumping.
        assert "COPY schema_registry.schemas" in new.run("pg_dump")
