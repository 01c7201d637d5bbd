"""The SQL of each self-contained page runs, and prints what the page says.

A line that starts with "-->" is a row of the statement before it, as `psql -At` shows it.
"""

import re
import subprocess

import pytest
from support.cases import ROOT

END_OF_STEP = "end of step"
PAGES = ["tutorial", "console", "protobuf", "json-schema", "formats", "custom-formats", "pravega"]


def steps(page):
    """Pairs of SQL and the last lines that it must print."""
    script = "".join(re.findall(r"^```sql\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL))
    parts = re.split(r"((?:^-->.*\n)+)", script, flags=re.MULTILINE) + [""]
    return [(sql, re.findall("--> ?(.*)", rows)) for sql, rows in zip(parts[::2], parts[1::2], strict=True)]


@pytest.mark.parametrize("name", ["README.md", *(f"docs/{page}.md" for page in PAGES)])
def test_page_prints_what_it_shows(db, name):
    page = steps(ROOT / name)
    if "CREATE EXTENSION" in page[0][0]:
        db.execute("DROP EXTENSION schema_registry")
    printed = subprocess.run(
        ["psql", "-XqAt", "-v", "ON_ERROR_STOP=1", "-d", db.info.dbname],
        input="".join(f"{sql}\\echo {END_OF_STEP}\n" for sql, _ in page),
        stdout=subprocess.PIPE,
        encoding="utf-8",
        check=True,
    ).stdout.split(f"{END_OF_STEP}\n")

    assert len(page) > 1
    for (sql, rows), output in zip(page, printed, strict=False):
        lines = output.splitlines()
        assert lines[len(lines) - len(rows) :] == rows, sql


def test_links_lead_somewhere():
    pages = [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("examples/**/*.md")]
    links = [(page, link) for page in pages for link in re.findall(r"\]\(([\w./-]+)[#)]", page.read_text())]
    assert [(page.name, link) for page, link in links if not (page.parent / link).exists()] == []


def test_reference_names_every_function(db):
    reference = (ROOT / "docs/reference.md").read_text()
    listed = set(re.findall(r"`(?:schema_registry\.)?(\w+)\(", reference))
    public = db.rows(
        """SELECT DISTINCT proname FROM pg_proc JOIN pg_depend ON objid = pg_proc.oid
           WHERE refobjid = (SELECT oid FROM pg_extension WHERE extname = 'schema_registry')
             AND proname !~ '^_' AND pronamespace <> 'schema_registry_kafka'::regnamespace
             AND NOT (proargtypes || prorettype) && '{internal, cstring}'::regtype[]::oid[]
             AND pg_proc.oid NOT IN (SELECT typsend FROM pg_type)"""
    )
    assert sorted(name for (name,) in public if name not in listed) == []
