CREATE TYPE schema_registry._console_table AS (
    name text,  -- quoted and qualified
    kind text,  -- view, table or rejects
    source regclass,  -- what holds its rows
    message_column name,
    sink text,
    subjects text[],
    version integer,
    latest_version integer,
    needs_refresh boolean,
    is_readable boolean,
    is_owned boolean
);
COMMENT ON TYPE schema_registry._console_table IS 'internal: a relation that the console can show';

CREATE TYPE schema_registry._console_column AS (name text, type text, kind text, expression text);
COMMENT ON TYPE schema_registry._console_column IS 'internal: a column of one; kind is source, field, reason or message';
