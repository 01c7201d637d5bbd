"""Columns for Debezium to read: a name, a type, and values that include the type's edges.

Values that Debezium itself does not carry are left out; docs/kafka.md lists them.
"""

DEFINITIONS = "CREATE TYPE mood AS ENUM ('sad', 'so so', 'glücklich')"

COLUMNS = {
    "flag": ("boolean", ["t", "f"]),
    "small": ("smallint", ["-32768", "32767"]),
    "whole": ("integer", ["-2147483648", "2147483647"]),
    "big": ("bigint", ["-9223372036854775808", "9223372036854775807"]),
    "single": ("real", ["0.1", "3.4028235e38", "1e-45", "NaN", "Infinity", "-Infinity"]),
    "twice": ("double precision", ["0.1", "1.7976931348623157e308", "5e-324", "-0", "NaN", "-Infinity"]),
    "price": ("numeric(12, 2)", ["0", "-0.01", "9999999999.99"]),
    "unscaled": ("numeric", ["0", "1.500", "-1e-40", "1e60"]),
    "cash": ("money", ["-92233720368547758.08", "12.34"]),
    "words": ("text", ["", "Zoë 健二 🙂", "tab\t'quote' \\N \"\n"]),
    "short": ("varchar(5)", ["", "fünf!"]),
    "padded": ("char(3)", ["a", "abc"]),
    "raw": ("bytea", ["\\x", "\\x00ff5c"]),
    "token": ("uuid", ["00000000-0000-0000-0000-000000000000", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"]),
    "day": ("date", ["2024-02-29", "0001-01-01", "10000-01-01", "5874897-12-31", "infinity", "-infinity"]),
    "clock": ("time", ["00:00", "23:59:59.999999", "24:00"]),
    "clock_ms": ("time(3)", ["00:00", "23:59:59.999", "24:00"]),
    "zoned_clock": ("timetz", ["12:34:56.789+00", "00:00+00"]),
    "moment": (
        "timestamp",
        [
            "2024-02-29 12:34:56.789012",
            "1969-12-31 23:59:59.999999",
            "1582-10-10",
            "0001-12-31 BC",
            "0044-03-15 12:00 BC",
            "10000-01-01",
            "infinity",
            "-infinity",
        ],
    ),
    "moment_ms": (
        "timestamp(3)",
        ["1969-12-31 23:59:59.999", "0044-03-15 12:00 BC", "infinity", "-infinity"],
    ),
    "instant": (
        "timestamptz",
        [
            "2024-02-29 12:34:56.789012+05:30",
            "1582-10-10 00:00+00",
            "0001-12-31 00:00+00 BC",
            "0044-03-15 12:00+00 BC",
            "10000-01-01 00:00+00",
            "294276-12-31 23:59:59+00",
            "infinity",
            "-infinity",
        ],
    ),
    "span": (
        "interval",
        ["0", "1 year 2 mons 3 days 04:05:06.789", "-1 mon +1 day -00:00:00.000001", "1000000 hours"],
    ),
    "document": ("jsonb", ['{"a": [1, 2.50, null], "ü": {}}', "null", '"text"', "1e400"]),
    "verbatim": ("json", ['{"b":  1, "a": 2, "a": 3}', "[]"]),
    "markup": ("xml", ["<a b='1'>ü</a>"]),
    "feeling": ("mood", ["sad", "so so", "glücklich"]),
    "address": ("inet", ["127.0.0.1", "::1/64"]),
    "hardware": ("macaddr", ["08:00:2b:01:02:03"]),
    "period": ("int4range", ["empty", "[1,5)", "(,3)"]),
    "stay": ("tstzrange", ['["2024-01-01 00:00+00",infinity)']),
    "search": ("tsvector", ["a:1 b:2"]),
    "numbers": ("integer[]", ["{}", "{1,NULL,-3}"]),
    "labels": ("text[]", ["{}", '{"",NULL,"NULL","a,b","ü\\""}']),
    "prices": ("numeric(5, 2)[]", ["{1.50,NULL}"]),
    "amounts": ("numeric[]", ["{1.500,NULL,1e30}"]),
    "tokens": ("uuid[]", ["{a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11}"]),
    "days": ("date[]", ["{2024-02-29,NULL}", "{infinity}"]),
    "moments": ("timestamp[]", ['{"2024-02-29 12:34:56.789012"}']),
    "instants": ("timestamptz[]", ['{"2024-02-29 12:34:56.789012+00"}']),
    "documents": ("jsonb[]", ['{"{\\"a\\": 1}",NULL}']),
    "feelings": ("mood[]", ['{sad,"so so"}']),
    "blobs": ("bytea[]", ['{"\\\\x00ff"}']),
}

# Its snapshot gets these wrong, and its stream right.
STREAMED_DAYS = ["1582-10-10", "0001-12-31 BC", "0044-03-15 BC", "4713-01-01 BC"]

# These need decimal.handling.mode=string.
SPECIAL_NUMBERS = ["NaN", "Infinity", "-Infinity", "1.500"]

# Types that Postgres may store out of line, and a way to make a value of each from a long text.
TOASTED = {
    "long_text": ("text", "{}"),
    "long_document": ("jsonb", "jsonb_build_object('text', {})"),
    "long_bytes": ("bytea", "convert_to({}, 'UTF8')"),
    "long_labels": ("text[]", "ARRAY[{}]"),
    "long_numbers": ("integer[]", "ARRAY(SELECT hashtext({} || n) FROM generate_series(1, 1000) n)"),
}
