/*
 * The REST API's replies.
 *
 * Each route in src/programs/gateway/routes.c calls one _rest_ function, which returns the
 * body. They run with the caller's privileges, and the ones that answer GET only
 * read. They choose rows and spell them as Confluent does; the rules are elsewhere.
 *
 * An error's constraint name selects its error_code in src/programs/gateway/errors.c.
 */

CREATE OR REPLACE FUNCTION schema_registry._rest_root() RETURNS json
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN '{}'::json;
COMMENT ON FUNCTION schema_registry._rest_root IS 'internal: GET /';

-- Told of no association, a serializer names its subject after the topic.
CREATE OR REPLACE FUNCTION schema_registry._rest_list_associations() RETURNS json
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN '[]'::json;
COMMENT ON FUNCTION schema_registry._rest_list_associations IS 'internal: GET /associations/resources';

CREATE OR REPLACE FUNCTION schema_registry._rest_limit(requested integer, most integer DEFAULT NULL) RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN least(CASE WHEN requested > 0 THEN requested END, most);
COMMENT ON FUNCTION schema_registry._rest_limit IS 'internal: the size of a page, or NULL for everything';

CREATE OR REPLACE FUNCTION schema_registry._rest_has_prefix(subject text, prefix text) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN prefix COLLATE "C" = ':*:' THEN true
            WHEN starts_with(prefix COLLATE "C", ':*:')
            THEN starts_with(schema_registry._unqualified(subject) COLLATE "C", substr(prefix, 4))
            ELSE starts_with(subject COLLATE "C", schema_registry._canonical(prefix))
                 AND schema_registry._context(subject)
                     = schema_registry._context(schema_registry._canonical(prefix)) END;
COMMENT ON FUNCTION schema_registry._rest_has_prefix IS
    'internal: whether a subject matches a subjectPrefix, in which :*: is any context';

CREATE OR REPLACE FUNCTION schema_registry._rest_context_name(subject text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN btrim(schema_registry._context(subject), ':');
COMMENT ON FUNCTION schema_registry._rest_context_name IS
    'internal: the context of a subject as the REST API names it, such as .sales';

CREATE OR REPLACE FUNCTION schema_registry._rest_styled(
    entry schema_registry.history, style text, reference_style text DEFAULT NULL)
RETURNS schema_registry.history
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
BEGIN
    IF lower(style COLLATE "C") IN ('serialized', 'ignore_extensions', 'resolved') THEN
        entry.definition := print_schema(entry.schema_id, lower(style COLLATE "C"));
    END IF;
    IF lower(reference_style COLLATE "C") = 'qualified' THEN
        entry.refs := to_jsonb(ARRAY(
            SELECT ref || jsonb_build_object('subject', _qualify(ref ->> 'subject', entry.subject))
            FROM jsonb_array_elements(entry.refs) ref));
    END IF;
    RETURN entry;
END
$$;
COMMENT ON FUNCTION schema_registry._rest_styled IS
    'internal: a version as the parameters format and referenceFormat ask for it';

CREATE OR REPLACE FUNCTION schema_registry._rest_json(
    entry schema_registry.history, max_id integer DEFAULT NULL, aliases text[] DEFAULT NULL)
RETURNS json
LANGUAGE sql STABLE PARALLEL SAFE
RETURN json_strip_nulls(json_build_object(
    'subject', (entry).subject,
    'version', (entry).version,
    'id', (entry).schema_id,
    'guid', (entry).guid,
    'schemaType', (entry).format,
    'references', nullif((entry).refs, '[]'),
    'metadata', (entry).metadata,
    'ruleSet', (entry).rule_set,
    'schema', (entry).definition,
    'deleted', (entry).deleted,
    'maxId', max_id,
    'aliases', aliases));
COMMENT ON FUNCTION schema_registry._rest_json IS 'internal: a version as JSON, without its NULL fields';
