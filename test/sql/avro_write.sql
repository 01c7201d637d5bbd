CREATE EXTENSION schema_registry;
\pset format unaligned
\pset tuples_only on

SELECT $${"type": "record", "name": "Sale", "fields": [
    {"name": "id", "type": ["int", "long"]},
    {"name": "price", "type": {"type": "bytes", "logicalType": "decimal", "precision": 5, "scale": 2}},
    {"name": "tags", "type": {"type": "map", "values": ["null", "string"]}, "default": {}}
]}$$ AS schema \gset
BEGIN;
SELECT schema_registry.register('avro-write-sale', :'schema') AS id \gset

-- jsonb
SELECT avro_encode('{"id": 1, "price": 1.5}', :id);
SELECT avro_encode('{"id": 2147483648, "price": -0.01, "tags": {"a": "b"}}', :id);

-- The JSON encoding
SELECT avro_decode_json('\x0202020102026102020000', :id);
SELECT avro_encode_json('{"id": {"long": 1}, "price": "\u0001", "tags": {"a": {"string": "\u0000"}}}', :id);
ROLLBACK;

SELECT jsonb_to_avro('{"id": 0.5, "price": 1}', :'schema');
SELECT jsonb_to_avro('{"id": 1, "price": 1.005}', :'schema');
SELECT jsonb_to_avro('{"id": 1, "price": 1, "tags": {"a b": 1}}', :'schema');
SELECT jsonb_to_avro('{"id": 1, "cost": 1}', :'schema');
SELECT jsonb_to_avro('{"id": 1}', :'schema');

-- Container files
CREATE TEMP TABLE files AS
SELECT codec, avro_file_agg(jsonb_build_object('id', i, 'price', 0.25), :'schema', codec) AS file
FROM unnest(ARRAY['null', 'deflate', 'snappy', 'zstandard']) AS codec, generate_series(1, 20000) AS i
GROUP BY codec;
SELECT codec, count(*), sum((value -> 'id')::int), sum((value -> 'price')::numeric)
FROM files, avro_read_file(file) AS value GROUP BY codec ORDER BY codec;
SELECT DISTINCT avro_fingerprint(avro_file_schema(file)) = avro_fingerprint(:'schema') FROM files;

\set VERBOSITY terse
SELECT count(*) FROM files, avro_read_file(substr(file, 1, length(file) - 1)) WHERE codec = 'deflate';
SELECT count(*) FROM files, avro_read_file(set_byte(file, length(file) - 17, get_byte(file, length(file) - 17) # 1))
WHERE codec = 'snappy';
SELECT avro_file_agg('1', '"int"', 'lz4');

DROP EXTENSION schema_registry;
