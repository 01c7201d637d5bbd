CREATE TYPE schema_registry._view_column AS (
    kind text,       -- source, field, also or reason
    origin text,     -- the name of the source's column or of the field, or a dotted path
    type text,
    doc text,
    old_attnum smallint,  -- the column that shows the same in the existing view
    name text
);
COMMENT ON TYPE schema_registry._view_column IS 'internal: a column of a typed view';
