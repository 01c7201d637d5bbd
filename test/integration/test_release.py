"""What a release promised still holds, and an update ends where a new installation does."""

import json
import re
import subprocess

import pytest
from support.release import COMMITS, ROOT, from_history, go_back_to

MEMBERS = """
    SELECT d.objid FROM pg_depend d JOIN pg_extension e ON (d.refclassid, d.refobjid) = (e.tableoid, e.oid)
    WHERE e.extname = 'schema_registry' AND d.deptype = 'e' AND d.classid = '{}'::regclass"""

# Users' views, triggers and grants name these internal functions.
STORED = (
    "'{_view_row,_field,_indexed_field,_reason,_is_shown,_require_good,_lock,_store_schema,_admit_version}'"
)
PUBLIC_FUNCTIONS = f"oid IN ({MEMBERS.format('pg_proc')}) AND (proname !~ '^_' OR proname = ANY ({STORED}))"

SIGNATURES = f"""
    SELECT format('%s(%s) %s', oid::regproc, pg_get_function_arguments(oid), pg_get_function_result(oid)),
           provolatile, proparallel, proisstrict
    FROM pg_proc WHERE {PUBLIC_FUNCTIONS}"""

COLUMNS = f"""
    SELECT oid::regclass::text, attnum, attname, format_type(atttypid, atttypmod)
    FROM pg_class JOIN pg_attribute ON attrelid = oid AND attnum > 0
    WHERE relname !~ '^_' AND (oid IN ({MEMBERS.format("pg_class")})
        OR reltype IN ({MEMBERS.format("pg_type")}))
    UNION ALL SELECT enumtypid::regtype::text, 0, enumlabel, '' FROM pg_enum"""

CALLABLE = f"""
    SELECT format('%I.%I', pronamespace::regnamespace, proname), proargnames[:pronargs],
           ARRAY(SELECT format_type(t, -1)
               FROM unnest(proargtypes) t), pronargdefaults, provariadic <> 0, prokind = 'a'
    FROM pg_proc
    WHERE {PUBLIC_FUNCTIONS} AND proname !~ '^_' AND NOT 'internal'::regtype = ANY (proargtypes)"""

DUMPED_TABLES = """
    SELECT relation::regclass::text, condition
        FROM pg_extension, unnest(extconfig, extcondition) t (relation, condition)
    ORDER BY 1"""

# What a polymorphic parameter is given.
STAND_INS = {"anyelement": "pg_class", '"any"': "integer", "record": "pg_class"}


def catalog(db):
    """Every member with its definition, grants, first grants and comment, as pg_upgrade would carry them."""
    dump = subprocess.check_output(
        ["pg_dump", "--binary-upgrade", "--schema-only", db.info.dbname], text=True
    )
    dump = re.sub(
        r"(?m)^(\\(un)?restrict |SET relfrozenxid|WHERE oid|.*binary_upgrade_(set_next|create_empty)).*\n",
        "",
        dump,
    )
    return sorted(entry.strip() for entry in dump.split("\n--\n-- ")), db.rows(DUMPED_TABLES)


def calls(db):
    """Of each function, by position and by name, with each number of its optional arguments."""
    for name, names, types, optional, is_variadic, is_aggregate in db.rows(CALLABLE):
        for count in range(len(types) - optional, len(types) + 1):
            values = [f"NULL::{STAND_INS.get(type_, type_)}" for type_ in types[:count]]
            named = [f'"{key}" => {value}' for key, value in zip(names or [], values, strict=False)]
            for arguments in (values,) if is_aggregate else (values, named):
                marked = [*arguments[:-1], f"VARIADIC {arguments[-1]}"] if is_variadic else arguments
                yield f"{name}({', '.join(marked)})"


@pytest.mark.parametrize("version", COMMITS)
def test_an_updated_database_has_the_catalog_of_a_new_one(db, version):
    fresh = catalog(db)
    assert len(fresh[0]) > 500
    go_back_to(db, version)
    db.execute("ALTER EXTENSION schema_registry UPDATE")
    updated = catalog(db)
    assert set(updated[0]) ^ set(fresh[0]) == set()
    assert updated == fresh


@pytest.mark.parametrize("version", COMMITS)
def test_what_was_public_can_still_be_called(db, version):
    present = set(db.rows(SIGNATURES)), set(db.rows(COLUMNS))
    go_back_to(db, version)
    assert set(db.rows(SIGNATURES)) - present[0] == set()
    assert set(db.rows(COLUMNS)) - present[1] == set()

    released = list(calls(db))
    assert len(released) > 200
    db.execute("ALTER EXTENSION schema_registry UPDATE")
    for call in released:
        db.execute(f"PREPARE resolved AS SELECT {call}; DEALLOCATE resolved")


def test_the_script_of_1_0_is_the_one_that_was_released():
    names = from_history("ls-tree", "--name-only", COMMITS["1.0"], "sql/").decode().split()
    released = from_history("show", *(f"{COMMITS['1.0']}:{name}" for name in names))
    assert (ROOT / "sql/released/schema_registry--1.0.sql").read_bytes().partition(b"\n")[2] == released


def test_the_library_exports_only_what_the_server_looks_up(db):
    query = "SELECT prosrc FROM pg_proc WHERE probin = '$libdir/schema_registry'"
    functions = {name for (name,) in db.rows(query)}
    for version in COMMITS:
        go_back_to(db, version)
        functions |= {name for (name,) in db.rows(query)}

    library = db.value("SELECT setting || '/schema_registry.so' FROM pg_config WHERE name = 'PKGLIBDIR'")
    exported = subprocess.check_output(
        ["nm", "-D", "--defined-only", "--format=just-symbols", library], text=True
    )
    expected = {"Pg_magic_func", "_PG_init"} | functions | {f"pg_finfo_{name}" for name in functions}
    assert set(exported.split()) == expected


def test_the_packages_and_the_changelog_have_the_default_version(db):
    version = db.value("SELECT extversion FROM pg_extension WHERE extname = 'schema_registry'")
    meta = json.loads((ROOT / "META.json").read_text("utf-8"))

    assert meta["version"] == meta["provides"]["schema_registry"]["version"] == f"{version}.0"
    assert (
        (ROOT / "packaging/debian/changelog").read_text("utf-8").startswith(f"schema-registry ({version}.0)")
    )
    assert re.search(r"(?m)^## (.*)", (ROOT / "CHANGELOG.md").read_text("utf-8"))[1] == version
