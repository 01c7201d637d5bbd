CREATE EXTENSION schema_registry;
--
-- 1. Register two versions. The second adds a country and an email, with defaults.
--
\set first `cat business-1.avsc`
\set second `cat business-2.avsc`
SELECT schema_registry.register('business-value', :'first') AS first_id \gset
SELECT schema_registry.register('business-value', :'second') AS second_id \gset
SELECT subject, version, schema_id FROM schema_registry.history ORDER BY version;
-- 2. A third could not read the old events, so the registry refuses it.
--
\set third `cat business-3.avsc`
\set ON_ERROR_STOP off
SELECT schema_registry.register('business-value', :'third');
\set ON_ERROR_STOP on
--
-- 3. Send events of both versions to the topic "business", and a corrupt one among them.
--
\setenv FIRST_ID :first_id
\setenv SECOND_ID :second_id
\! ./produce.py $BROKERS $FIRST_ID $SECOND_ID
--
-- 4. Make the topic a table. These two lines are all that it takes.
--
SELECT schema_registry.create_sink('business', '{business}', mode => 'append');
\! schema-registry-kafka -b $BROKERS --once
--
-- 5. Each field is a column. Old events get the second version's defaults.
--
SELECT _offset, name, country, updated_at FROM business ORDER BY _offset;
-- 6. The corrupt message stopped nothing, and is kept with the reason.
--
SELECT "offset", length(value) AS bytes, reason FROM business_rejects;
SELECT topic, sum(lag) AS lag, sum(rejected) AS rejected, state
FROM schema_registry.sink_status GROUP BY topic, state;
-- 7. Nested data is ordinary jsonb: what has each customer spent, and where?
--
SELECT customer.name, max(email) AS email, sum(spent) AS spent,
       string_agg(business.name, ', ' ORDER BY _offset) AS businesses
FROM business, jsonb_to_recordset(customers) AS customer(name text, email text, spent numeric)
GROUP BY customer.name ORDER BY spent DESC;
