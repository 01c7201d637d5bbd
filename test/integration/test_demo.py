"""scripts/demo, run as a newcomer runs it."""

import json
import re
import shlex
import signal
import socket
import subprocess
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

import pytest
from support.waiting import wait_until

DEMO = Path(__file__).resolve().parents[2] / "scripts" / "demo"


def test_it_tells_its_story_and_leaves_a_prompt(tmp_path):
    output = subprocess.run(
        [DEMO, "--psql"],
        input="SELECT 'typed: ' || count(*) FROM business;\n",
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        encoding="utf-8",
        check=True,
    ).stdout
    rows = [[cell.strip() for cell in line.split("|")] for line in output.splitlines()]

    assert output.count("ERROR:") == 1
    assert "$.tax_number" in output and "$.customers[*].email" in output
    assert ["0", "Harbour Books", "unknown"] in [row[:3] for row in rows]
    assert ["3", "Café Zoë", "FR"] in [row[:3] for row in rows]
    assert any(row[0] == "2" and "customers" in row[2] for row in rows if len(row) == 3)
    assert ["business", "0", "1", "running"] in rows
    assert ["Ada", "ada@example.com", "45.70", "Harbour Books, Café Zoë"] in rows
    assert ["typed: 3"] in rows


def test_it_serves_until_it_is_stopped():
    with subprocess.Popen([DEMO, "--serve", "127.0.0.1:0"], stdout=subprocess.PIPE, encoding="utf-8") as demo:
        try:
            output = ""
            while not (ready := re.search(r"listening on (\S+)\n", output)):
                output += demo.stdout.readline() or pytest.fail(output)
            with build_opener(ProxyHandler({})).open(f"{ready[1]}/subjects/business-value/versions") as reply:
                assert json.load(reply) == [1, 2]

            assert demo.stdout.readline() == f"the console is at {ready[1]}/console\n"
            latest = Request(
                f"{ready[1]}/console/api/events",
                b'{"table": "public.business_events"}',
                {"Origin": ready[1], "Content-Type": "application/json"},
            )
            wait_until(lambda: len(json.load(build_opener(ProxyHandler({})).open(latest))["rows"]) > 5)

            produce, query = (shlex.split(line) for line in re.findall(r"^  (/.*|psql.*)", output, re.M))
            subprocess.run(produce, check=True)
            wait_until(lambda: b"My own shop" in subprocess.check_output([*query, "-X", "-d", "postgres"]))
        finally:
            demo.send_signal(signal.SIGTERM)

    assert demo.returncode == 0
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(tuple(produce[1].split(":")))
    assert not Path(re.search(r"psql -h (\S+)", output)[1]).exists()


def test_it_refuses_an_unknown_option():
    result = subprocess.run([DEMO, "--sevre"], capture_output=True, text=True)
    assert result.returncode == 2
    assert result.stderr.startswith("Usage: scripts/demo")


def test_its_help_is_the_opening_comment_and_no_later_one():
    result = subprocess.run([DEMO, "--help"], capture_output=True, text=True, check=True)
    assert result.stdout.startswith("Usage: scripts/demo")
    assert result.stdout.splitlines()[-1].endswith("127.0.0.1:8081")
