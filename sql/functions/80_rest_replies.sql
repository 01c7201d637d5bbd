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
COMMENT ON FUNCTION schema_registry._rest_root IS 'internal: GET and POST /';

-- No Kafka cluster stands behind this registry.
CREATE OR REPLACE FUNCTION schema_registry._rest_get_server_id() RETURNS json
LANGUAGE sql STABLE PARALLEL SAFE
RETURN json_build_object('id', '', 'scope', json_build_object('path', '[]'::json, 'clusters', json_build_object(
    'kafka-cluster', '', 'schema-registry-cluster', current_database())));
COMMENT ON FUNCTION schema_registry._rest_get_server_id IS 'internal: GET /v1/metadata/id';

CREATE OR REPLACE FUNCTION schema_registry._rest_get_server_version() RETURNS json
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
BEGIN
    RETURN (SELECT json_build_object('version', e.extversion, 'commitId', '')
            FROM pg_extension e WHERE e.extname = 'schema_registry');
END
$$;
COMMENT ON FUNCTION schema_registry._rest_get_server_version IS 'internal: GET /v1/metadata/version';

CREATE OR REPLACE FUNCTION schema_registry._rest_ignore(what text, given text) RETURNS void
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
BEGIN
    RAISE WARNING 'ignored the % "%"', what, left(given, 200);
END
$$;
COMMENT ON FUNCTION schema_registry._rest_ignore IS 'internal: tells the client of something that has no effect';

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
    ELSIF lower(style COLLATE "C") NOT IN ('', 'default') THEN
        PERFORM _rest_ignore('format', style);
    END IF;
    IF lower(reference_style COLLATE "C") = 'qualified' THEN
        entry.refs := to_jsonb(ARRAY(
            SELECT ref || jsonb_build_object('subject', _qualify(ref ->> 'subject', entry.subject))
            FROM jsonb_array_elements(entry.refs) ref));
    ELSIF lower(reference_style COLLATE "C") NOT IN ('', 'default') THEN
        PERFORM _rest_ignore('referenceFormat', reference_style);
    END IF;
    RETURN entry;
END
$$;
COMMENT ON FUNCTION schema_registry._rest_styled IS
    'internal: a version as the parameters format and referenceFormat ask for it';

-- json_strip_nulls over the whole would unescape the schema and escape it again, and a cast to json would parse it.
CREATE OR REPLACE FUNCTION schema_registry._rest_json_text(entry schema_registry.history, max_id integer, aliases text[])
RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE
RETURN '{' || concat_ws(',',
    '"subject":' || to_json((entry).subject)::text,
    '"version":' || (entry).version::text,
    '"id":' || (entry).schema_id::text,
    '"guid":' || to_json((entry).guid)::text,
    '"schemaType":' || to_json((entry).format)::text,
    '"references":' || json_strip_nulls(nullif((entry).refs, '[]')::json)::text,
    '"metadata":' || json_strip_nulls((entry).metadata::json)::text,
    '"ruleSet":' || json_strip_nulls((entry).rule_set::json)::text,
    '"schema":' || to_json((entry).definition)::text,
    '"deleted":' || (entry).deleted::text,
    '"maxId":' || max_id::text,
    '"aliases":' || to_json(aliases)::text) || '}';
COMMENT ON FUNCTION schema_registry._rest_json_text IS 'internal: a version as JSON, without its NULL fields';

CREATE OR REPLACE FUNCTION schema_registry._rest_json(
    entry schema_registry.history, max_id integer DEFAULT NULL, aliases text[] DEFAULT NULL)
RETURNS json
LANGUAGE sql STABLE PARALLEL SAFE
RETURN schema_registry._rest_json_text(entry, max_id, aliases)::json;
COMMENT ON FUNCTION schema_registry._rest_json IS 'internal: the same, of type json';
