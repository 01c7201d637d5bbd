"""Which versions each compatibility level compares, and in which direction."""

import pytest
from support.registry import Registry, record

# Only the first version has "old", and each candidate trips over one version in one direction.
HISTORY = [record(a="int", old="int"), record(a="int")]
CANDIDATES = {
    "fits": record(a="int", old=("int", 0)),
    "cannot read 1": record(a="int", old=("boolean", False)),
    "cannot read either": record(a="int", old=("int", 0), new="int"),
    "unread by 1": record(a="int", new=("int", 0)),
    "unread by either": record(a="long", old=("int", 0)),
}
REFUSED = {
    "NONE": set(),
    "BACKWARD": {"cannot read either"},
    "BACKWARD_TRANSITIVE": {"cannot read either", "cannot read 1"},
    "FORWARD": {"unread by either"},
    "FORWARD_TRANSITIVE": {"unread by either", "unread by 1", "cannot read 1"},
    "FULL": {"cannot read either", "unread by either"},
    "FULL_TRANSITIVE": set(CANDIDATES) - {"fits"},
    "DENY_ALL": set(CANDIDATES),
}


@pytest.fixture
def registry(db):
    registry = Registry(db)
    for schema in HISTORY:
        registry.register("s", schema)
    return registry


def conflicts(rows):
    return [(row["version"], row["direction"], row["path"]) for row in rows]


def test_every_level_agrees_in_register_and_the_dry_runs(registry, db):
    for level, refused in REFUSED.items():
        registry.set_compatibility("s", level.lower())
        for name, schema in CANDIDATES.items():
            assert registry.is_compatible("s", schema) == (name not in refused), (level, name)
            if name in refused:
                real, dry = (
                    registry.error(function, "s", schema) for function in ("register", "assert_compatible")
                )
                assert real.sqlstate == dry.sqlstate == "23514"
                assert (real.message_primary, real.message_detail) == (
                    dry.message_primary,
                    dry.message_detail,
                )
            else:
                registry.assert_compatible("s", schema)
                with db.transaction(force_rollback=True):
                    assert registry.register_version("s", schema)["admitted_under"] == level


def test_since_version_is_inclusive_and_never_skips_the_latest(registry):
    for since, versions in [(1, [2, 1]), (2, [2]), (9, [2])]:
        registry.set_compatibility("s", "FORWARD_TRANSITIVE", since)
        rows = registry.rows("check_compatibility", "s", CANDIDATES["unread by either"])
        assert [row["version"] for row in rows] == versions
    assert registry.fault("set_compatibility", "s", "FORWARD", 1) == ("22023", "invalid_compatibility")


def test_deleted_versions_are_not_compared(registry):
    registry.set_compatibility("s", "FULL_TRANSITIVE")
    registry.delete_version("s", 1)
    assert registry.is_compatible("s", CANDIDATES["cannot read 1"])


def test_one_version_can_be_chosen(registry):
    schema = CANDIDATES["cannot read 1"]
    assert conflicts(registry.rows("check_version", "s", schema, against=1)) == [(1, "BACKWARD", "$.old")]
    assert registry.rows("check_version", "s", schema, against=-1) == []
    assert registry.rows("check_version", "unknown", schema, against=-1) == []
    assert registry.fault("check_version", "s", schema, against=3) == ("42704", "version_not_found")


def test_a_mistyped_subject_fails_the_assertion(registry):
    assert registry.fault("assert_compatible", "z", HISTORY[0]) == ("42704", "subject_not_found")
    registry.assert_compatible("z", HISTORY[0], must_exist=False)


def test_a_compatibility_group_starts_afresh(registry):
    registry.set_config("s", {"compatibilityGroup": "major"})
    second = {"properties": {"major": "2"}}
    assert registry.fault("register", "s", '"int"')[0] == "23514"
    assert registry.register_version("s", '"int"', metadata=second)["version"] == 3
    assert conflicts(registry.rows("check_compatibility", "s", '"string"')) == [(3, "BACKWARD", "$")]


def test_a_new_group_does_not_escape_deny_all(registry):
    registry.set_config("s", {"compatibilityGroup": "major", "compatibility": "DENY_ALL"})
    assert (
        registry.fault("register_version", "s", '"int"', metadata={"properties": {"major": "2"}})[0]
        == "23514"
    )


def test_an_insert_does_not_escape_the_group_that_an_override_fixes(registry, db):
    override = {"properties": {"major": "1"}}
    rules = {"domainRules": [{"name": "mask", "type": "MASK"}]}
    registry.set_config(
        "t", {"compatibilityGroup": "major", "overrideMetadata": override, "overrideRuleSet": rules}
    )
    registry.register("t", '"int"')
    insert = "INSERT INTO schema_registry.versions (subject, schema_id) VALUES ('t', %s)"
    for metadata, rule_set, sqlstate in [
        (None, rules, "55000"),
        (override, None, "55000"),
        (override, rules, "23514"),
    ]:
        other = registry.register_version(
            f"{metadata} {rule_set}", '"string"', metadata=metadata, rule_set=rule_set
        )
        assert db.error(insert, other["schema_id"]).sqlstate == sqlstate


def test_the_dry_runs_work_in_parallel_workers(registry, db):
    db.execute("""CREATE TABLE proposals AS SELECT unnest(ARRAY['"int"', definition]) AS schema
                  FROM schema_registry.get_version('s');
                  SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0;
                  SET min_parallel_table_scan_size = 0; SET parallel_leader_participation = off""")
    query = "SELECT schema FROM proposals WHERE NOT schema_registry.is_compatible('s', schema)"
    assert "Gather" in str(db.rows(f"EXPLAIN {query}"))
    assert db.rows(query) == [('"int"',)]


def test_force_is_recorded_as_none(registry):
    assert registry.register_version("s", '"int"', force=True)["admitted_under"] == "NONE"
    assert registry.get_compatibility("s") == "BACKWARD"


def test_the_config_merges_and_null_clears(registry):
    registry.set_config(None, {"normalize": True})
    own = registry.set_config("s", {"compatibility": "full", "compatibilityPolicy": "lenient"})
    assert own == {"compatibilityLevel": "FULL", "compatibilityPolicy": "LENIENT"}
    assert registry.get_config("s") == own | {"normalize": True}
    assert registry.set_config("s", {"compatibilityPolicy": None}) == {"compatibilityLevel": "FULL"}
    registry.delete_config("s")
    assert registry.get_config("s", inherited=False) is None
    for config in ({"normalise": True}, {"normalize": "yes"}, {"compatibilityPolicy": "lax"}, []):
        assert registry.fault("set_config", "s", config) == ("22023", "invalid_config")


def test_only_none_lets_the_format_change(registry):
    rows = registry.rows("check_compatibility", "s", "{}", "JSON")
    assert [(row["version"], row["rule"]) for row in rows] == [(2, "SCHEMA_TYPE_CHANGED")]
    registry.set_compatibility("s", "NONE")
    assert registry.register_version("s", "{}", "JSON")["format"] == "JSON"


def test_the_policy_reaches_the_format(registry):
    registry.register("open", '{"type": "object"}', "JSON")
    extended = '{"type": "object", "properties": {"a": {"type": "string"}}}'
    assert registry.fault("register", "open", extended, "JSON")[0] == "23514"
    registry.set_config("open", {"compatibilityPolicy": "LENIENT"})
    assert registry.register_version("open", extended, "JSON")["version"] == 2


def test_a_huge_refusal_says_how_much_it_leaves_out(registry):
    wide = record(**{f"f{number}": "int" for number in range(1005)})
    assert len(registry.rows("check_compatibility", "s", wide)) == 1005
    assert registry.error("register", "s", wide).message_detail.splitlines()[1000:] == ["There are 5 more."]
