-- The same topic undecoded, with a typed view over it.
SELECT schema_registry.create_sink('business_log', '{business}');
SELECT schema_registry.create_typed_view('business_events', 'business_log', 'value', 'business-value');
