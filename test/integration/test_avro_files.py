"""Container files: those of other writers, ours in other readers, and damaged ones."""

import bz2
import io
import json
import lzma
import os
import random
import re
import struct
import subprocess
import zlib

import pytest
from avro.datafile import DataFileReader, DataFileWriter
from avro.io import DatumReader, DatumWriter
from avro.schema import parse
from support.avro_binary import long, sized
from support.cases import ROOT, case_path

CODECS = ["null", "deflate", "snappy", "zstandard", "bzip2", "xz"]
SYNC = b"0123456789abcdef"
SCHEMA = json.dumps(
    {
        "type": "record",
        "name": "Reading",
        "fields": [{"name": "id", "type": "long"}, {"name": "place", "type": "string", "default": "Oslo"}],
    }
)
ROWS = [{"id": i, "place": f"Zürich {i}"} for i in range(12000)]  # fills several blocks
READ = "SELECT avro_read_file(%s)"


def read(db, file):
    return [value for (value,) in db.rows(READ, file)]


def read_with_apache(file):
    return list(DataFileReader(io.BytesIO(file), DatumReader()))


def write(db, values, codec, schema=SCHEMA):
    query = "SELECT avro_file_agg(value, %s, %s) FROM jsonb_array_elements(%s)"
    return db.value(query, schema, codec, json.dumps(values))


def header(schema='"long"', codec="null"):
    entries = [b"avro.schema", schema.encode(), b"avro.codec", codec.encode()]
    return b"Obj\x01\x04" + b"".join(map(sized, entries)) + b"\0" + SYNC


def block(count, data, sync=SYNC):
    return long(count) + sized(data) + sync


def deflate(data, flush=zlib.Z_FINISH):
    compressor = zlib.compressobj(wbits=-15)
    return compressor.compress(data) + compressor.flush(flush)


def zstandard_zeros(runs):
    """A frame that does not say how large it is, with 128 kB in each run."""
    run = (128 * 1024 << 3 | 2).to_bytes(3, "little") + b"\0"
    return b"\x28\xb5\x2f\xfd\x00\x58" + run * runs + b"\x01\0\0"


@pytest.mark.parametrize("codec", ["null", "deflate", "bzip2"])
def test_apache_python_writes_and_reads(db, codec):
    buffer = io.BytesIO()
    writer = DataFileWriter(buffer, DatumWriter(), parse(SCHEMA), codec)
    for row in ROWS:
        writer.append(row)
    writer.flush()
    assert read(db, buffer.getvalue()) == ROWS
    assert read_with_apache(write(db, ROWS, codec)) == ROWS


@pytest.mark.parametrize("codec", ["null", "deflate", "snappy"])
def test_avro_c_reads_and_writes(db, codec, tmp_path):
    ours, theirs = tmp_path / "ours.avro", tmp_path / "theirs.avro"
    ours.write_bytes(write(db, ROWS, codec))
    assert list(map(json.loads, subprocess.check_output(["avrocat", ours]).splitlines())) == ROWS
    subprocess.run(["avromod", f"--codec={codec}", ours, theirs], check=True)
    assert read(db, theirs.read_bytes()) == ROWS


def test_zstandard(db):
    file = write(db, ROWS, "zstandard")
    assert file.count(file[-16:]) > 3 and len(file) < len(write(db, ROWS, "null")) / 2
    assert read(db, file) == ROWS
    kilobytes = header('{"type": "fixed", "name": "F", "size": 1024}', "zstandard")
    assert read(db, kilobytes + block(640, zstandard_zeros(5))) == ["\\x" + "00" * 1024] * 640


@pytest.mark.parametrize(("codec", "library"), [("bzip2", bz2), ("xz", lzma)])
def test_bzip2_and_xz_blocks_are_standard_streams(db, codec, library):
    numbers = list(range(100000))  # more than one step of output
    data = b"".join(map(long, numbers))
    for packed in [library.compress(data), library.compress(data[:7]) + library.compress(data[7:])]:
        assert read(db, header(codec=codec) + block(len(numbers), packed)) == numbers
    for packed in [b"", library.compress(data)[:-1], library.compress(data) + b"more"]:
        assert db.error(READ, header(codec=codec) + block(len(numbers), packed)).sqlstate == "22P03"

    file = write(db, [1, 2], codec, '"long"')
    (ours,) = file.split(file[-16:])[1:-1]
    assert library.decompress(ours[2:]) == long(1) + long(2)
    assert read(db, write(db, ROWS, codec)) == ROWS


def test_xz_dictionary_is_bounded(db):
    packed = bytearray(lzma.compress(b"\x02"))
    packed[16] = 38  # the block's header now asks for 2 GB
    packed[20:24] = zlib.crc32(packed[12:20]).to_bytes(4, "little")
    assert db.error(READ, header(codec="xz") + block(1, bytes(packed))).sqlstate == "54000"


@pytest.mark.parametrize("codec", ["NULL", "Deflate", "BZip2"])
def test_codec_names_in_any_case(db, codec):
    file = write(db, ROWS[:3], codec)
    assert read_with_apache(file) == ROWS[:3]
    assert read(db, file.replace(codec.lower().encode(), codec.encode(), 1)) == ROWS[:3]


def test_apache_test_data(db):
    folder = case_path("apache-avro")
    weather = list(map(json.loads, (folder / "weather.json").read_text().splitlines()))
    for name in ["weather", "weather-deflate", "weather-snappy", "weather-zstd"]:
        assert read(db, (folder / f"{name}.avro").read_bytes()) == weather
    for name in ["weather-sorted", "syncInMeta"]:
        file = (folder / f"{name}.avro").read_bytes()
        assert read(db, file) == read_with_apache(file) != []


def test_header_keeps_logical_types_and_defaults(db):
    day = {"name": "day", "type": {"type": "int", "logicalType": "date"}, "default": 1, "doc": "When"}
    schema = {"type": "record", "name": "Visit", "fields": [day]}
    file = write(db, [{}], "deflate", "\ufeff// not every reader takes this\r\n" + json.dumps(schema))
    assert json.loads(DataFileReader(io.BytesIO(file), DatumReader()).schema) == schema
    assert json.loads(db.value("SELECT avro_file_schema(%s)::text", file)) == schema
    assert read(db, file) == [{"day": "1970-01-02"}]


def test_reader_schema(db):
    reader = json.loads(SCHEMA)
    reader["fields"] = [
        {"name": "number", "aliases": ["id"], "type": "double"},
        {"name": "unit", "type": "string", "default": "C"},
    ]
    file = write(db, ROWS[:2], "null")
    rows = db.rows("SELECT avro_read_file(%s, %s)", file, json.dumps(reader))
    assert rows == [({"number": 0, "unit": "C"},), ({"number": 1, "unit": "C"},)]


def test_files_and_blocks_without_values(db):
    assert read(db, header()) == []
    assert read(db, header() + block(0, b"") + block(1, b"\x02") + block(0, b"")) == [1]
    for codec in CODECS:
        assert read(db, write(db, [None] * 3, codec, '"null"')) == [None] * 3
    assert read(db, db.value("SELECT avro_file_agg(NULL, %s)", SCHEMA)) == []
    assert db.value("SELECT avro_file_agg('1', '\"int\"') WHERE false") is None


def test_groups_windows_and_stored_files(db):
    db.execute(
        """CREATE TABLE files AS
           SELECT avro_file_agg(to_jsonb(i), '"int"' ORDER BY i DESC) AS file
           FROM generate_series(1, 9000) AS i GROUP BY i % 3 ORDER BY i % 3"""
    )
    expected = [(i,) for first in (9000, 8998, 8999) for i in range(first, 0, -3)]
    assert db.rows("SELECT avro_read_file(file) FROM files") == expected
    assert db.rows("SELECT value FROM files, avro_read_file(file) AS value") == expected
    growing = db.rows(
        """SELECT avro_file_agg(to_jsonb(i), '"int"') OVER (ORDER BY i) FROM generate_series(1, 3) AS i"""
    )
    assert [read(db, file) for (file,) in growing] == [[1], [1, 2], [1, 2, 3]]


def test_a_file_for_each_schema(db):
    db.execute("""CREATE TABLE t (value jsonb, schema avro_schema); CREATE INDEX ON t (schema);
                  INSERT INTO t VALUES ('1', '"int"'), ('"a"', '"string"'), ('2', '"int"')""")
    files = db.rows(
        "SELECT avro_file_agg(value, schema ORDER BY value) FROM t GROUP BY schema ORDER BY schema"
    )
    assert [read_with_apache(file) for (file,) in files] == [[1, 2], ["a"]]


def test_bad_aggregate_arguments(db):
    for arguments, sqlstate in [
        ("""'1', '"int"', 'lz4'""", "42704"),
        ("""'1', '"int"', NULL""", "22023"),
        ("'1', NULL", "22023"),
        ("""'1', (ARRAY['"int"', '"long"'])[i]""", "22023"),
        ("""'1', '"int"', (ARRAY['null', 'snappy'])[i]""", "22023"),
    ]:
        assert (
            db.error(f"SELECT avro_file_agg({arguments}) FROM generate_series(1, 2) i").sqlstate == sqlstate
        )
    error = db.error("""SELECT avro_file_agg(value, '"int"') FROM jsonb_array_elements('[1, "a"]')""")
    assert (error.sqlstate, error.message_detail) == ("22023", "Path $. This is in row 2 of the input.")


def test_damaged_files(db):
    snappy = b"\x01\x00\x02"  # its length, then a literal of one byte
    checksum = struct.pack(">I", zlib.crc32(b"\x02"))
    assert read(db, header(codec="snappy") + block(1, snappy + checksum)) == [1]
    for file, sqlstate, reason in [
        (b"", "22P03", "not an Avro container file"),
        (b"Obj\x01\0" + SYNC, "22P03", "no schema"),
        (header()[:-1], "22P03", "ends early"),
        (header('"nothing"'), "22P02", "invalid"),
        (header(codec="lz4"), "42704", "lz4"),
        (header() + block(1, b"\x02", SYNC[::-1]), "22P03", "sync marker"),
        (header() + block(-1, b"\x02"), "22P03", "negative count"),
        (header() + block(2**62, b"\x02"), "22P03", "ends early"),
        (header() + block(1, b"\x02\x02"), "22P03", "left over"),
        (header() + b"\x02" + long(2**40), "22P03", "ends early"),
        (header('"null"') + block(2**62, b""), "54000", "take no bytes"),
        (header(codec="deflate") + block(1, deflate(b"\x02")[:-1]), "22P03", "damaged"),
        (header(codec="snappy") + block(1, snappy + checksum[::-1]), "22P03", "checksum"),
        (header(codec="snappy") + block(1, b"\xff\xff\xff\x7f" + checksum), "22P03", "damaged"),
        (header(codec="zstandard") + block(1, zstandard_zeros(1)[:-1]), "22P03", "damaged"),
    ]:
        error = db.error(READ, file)
        assert error.sqlstate == sqlstate and reason in error.message_primary, file


def test_reading_stops_short_of_later_damage(db):
    good = header() + block(1, b"\x02")
    file = good + block(1, b"\x80")
    assert db.rows(f"{READ} LIMIT 1", file) == [(1,)]
    assert f"block 2, which starts at byte offset {len(good)}." in db.error(READ, file).message_detail


def test_decompression_is_bounded(db):
    for codec, data in [
        ("deflate", deflate(bytes(2**20), zlib.Z_FULL_FLUSH) * 1000),
        ("snappy", b"\xff\xff\xff\xff\x0f" + bytes(4)),
        ("zstandard", zstandard_zeros(8000)),
        ("bzip2", bz2.compress(bytes(2**22)) * 1000),
        ("xz", lzma.compress(bytes(2**22), preset=0) * 1000),
    ]:
        assert db.error(READ, header(codec=codec) + block(1, data)).sqlstate == "54000"


@pytest.mark.parametrize("codec", CODECS)
def test_any_changed_byte_gives_values_or_a_clean_error(db, codec):
    db.execute(
        """CREATE FUNCTION outcome(file bytea) RETURNS text LANGUAGE plpgsql AS $$
           BEGIN PERFORM avro_read_file(file); RETURN 'read';
           EXCEPTION WHEN OTHERS THEN RETURN SQLSTATE; END $$"""
    )
    file, rng = write(db, ROWS[:20], codec), random.Random(1)
    damaged = [file[:i] + rng.randbytes(1) + file[i + 1 :] for i in range(len(file))]
    damaged += [file[:i] for i in range(len(file))]
    outcomes = {outcome for (outcome,) in db.rows("SELECT outcome(unnest(%s::bytea[]))", damaged)}
    assert {"22P03"} <= outcomes <= {"read", "22P02", "22P03", "22021", "22P05", "42704", "54000"}


def test_the_documented_psql_recipes_need_no_superuser(db, tmp_path):
    role = f"{db.info.dbname}_user"
    db.execute(f"CREATE ROLE {role}; GRANT CREATE ON SCHEMA public TO {role}")
    script = "".join(re.findall(r"```psql\n(.*?)```", (ROOT / "docs/avro-files.md").read_text(), re.DOTALL))
    (tmp_path / "readings.avro").write_bytes(write(db, ROWS, "snappy"))
    try:
        subprocess.run(
            ["psql", "-X", "-v", "ON_ERROR_STOP=1", db.info.dbname],
            input=script.encode(),
            cwd=tmp_path,
            env={**os.environ, "PGOPTIONS": f"-c role={role}"},
            check=True,
        )
        assert db.value("SELECT count(*) FROM pg_largeobject_metadata") == 0
    finally:
        db.execute(f"DROP OWNED BY {role}; DROP ROLE {role}")
    assert read_with_apache((tmp_path / "export.avro").read_bytes()) == ROWS
