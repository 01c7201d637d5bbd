"""What the catalogs say of every function of the extension."""

import pytest

FUNCTIONS = """WITH functions AS (
    SELECT p.* FROM pg_proc p
    JOIN pg_depend d ON d.classid = 'pg_proc'::regclass AND d.objid = p.oid AND d.deptype = 'e'
    JOIN pg_extension e ON e.oid = d.refobjid AND e.extname = 'schema_registry')
SELECT f.oid::regprocedure::text FROM functions f WHERE """

FAULTS = {
    "no comment": "obj_description(oid, 'pg_proc') IS NULL",
    "an unnamed parameter": "pronargs > 0 AND (proargnames IS NULL OR '' = ANY (proargnames))",
    "an ambiguous overload": """EXISTS (
        SELECT FROM functions o
        WHERE (o.proname, o.pronamespace) = (f.proname, f.pronamespace) AND o.oid <> f.oid
          AND f.pronargs BETWEEN o.pronargs - o.pronargdefaults AND o.pronargs)""",
    "the caller's search_path": """prosqlbody IS NULL
        AND prolang <> ALL (SELECT oid FROM pg_language WHERE lanname IN ('c', 'internal'))
        AND coalesce(proconfig::text, '') NOT LIKE '%%search_path=%%pg_temp%%'""",
    "a definer that anyone can call": """prosecdef AND prorettype <> 'event_trigger'::regtype
        AND has_function_privilege('public', oid, 'EXECUTE')""",
    # A subtransaction cannot run in parallel, and neither may a query of the caller's relation.
    "a reader that forbids parallel plans": """provolatile <> 'v' AND proparallel <> 's' AND proname !~ '^_'
        AND prosrc !~ 'EXCEPTION WHEN|QUERY EXECUTE'""",
}


@pytest.mark.parametrize("fault", FAULTS)
def test_no_function_has(db, fault):
    assert db.rows(FUNCTIONS + FAULTS[fault]) == []


def test_the_registrys_schema_is_the_extensions_own(db):
    db.execute("DROP EXTENSION schema_registry; CREATE SCHEMA schema_registry")
    error = db.error("CREATE EXTENSION schema_registry SCHEMA schema_registry")
    assert (error.sqlstate, error.message_hint) == ("42P06", "Rename or drop that schema.")
