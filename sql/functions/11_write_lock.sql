/*
 * One transaction at a time changes the registry.
 *
 * Ids without gaps need that anyway, and with a single lock there is no order to
 * get wrong. The lock is a row update, because that also fails with 40001 when a
 * REPEATABLE READ snapshot has missed a change. Whoever holds it therefore sees
 * the whole registry, at every isolation level.
 *
 * The table is unlogged so that publications leave it out.
 */

CREATE OR REPLACE FUNCTION schema_registry._lock() RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = schema_registry, pg_temp AS $$
BEGIN
    -- On a standby the unlogged table would fail first, with a less useful error.
    IF current_setting('transaction_read_only')::boolean THEN
        RAISE EXCEPTION 'cannot change the schema registry in a read-only transaction'
            USING ERRCODE = 'read_only_sql_transaction';
    END IF;

    -- Updating it again would leave a long transaction a long chain of dead rows.
    IF NOT EXISTS (SELECT FROM _write_lock WHERE only_row AND holder = pg_current_xact_id()) THEN
        INSERT INTO _write_lock (holder) VALUES (pg_current_xact_id())
        ON CONFLICT (only_row) DO UPDATE SET holder = excluded.holder;

        -- A crash must not forget an id that the caller has put into messages.
        IF current_setting('synchronous_commit') = 'off' THEN
            SET LOCAL synchronous_commit = local;
        END IF;

        IF EXISTS (SELECT FROM pg_subscription_rel r JOIN pg_subscription s ON s.oid = r.srsubid
                   WHERE r.srrelid = 'schemas'::regclass AND s.subenabled) THEN
            RAISE WARNING 'changing a schema registry that follows a publisher'
                USING DETAIL = 'The publisher may give the same id or version number to another schema.',
                      HINT = 'Make the change on the publisher, or drop the subscription first.';
        END IF;
    END IF;
END
$$;
COMMENT ON FUNCTION schema_registry._lock IS 'internal: waits for the turn to change the registry';

-- The grants decide. This only fails sooner than they would, and says what to do.
CREATE OR REPLACE FUNCTION schema_registry._begin_change(admin boolean) RETURNS void
LANGUAGE plpgsql SET search_path = schema_registry, pg_temp AS $$
BEGIN
    IF NOT has_function_privilege('_lock()', 'EXECUTE')
       OR (admin AND NOT has_table_privilege('versions', 'DELETE')) THEN
        RAISE EXCEPTION 'permission denied to % the schema registry',
            CASE WHEN admin THEN 'administer' ELSE 'write to' END
            USING ERRCODE = 'insufficient_privilege',
                  HINT = format('The owner of the extension can allow it with schema_registry.%s(%L).',
                                CASE WHEN admin THEN 'grant_admin' ELSE 'grant_writer' END, CURRENT_USER);
    END IF;
    PERFORM _lock();
END
$$;
COMMENT ON FUNCTION schema_registry._begin_change IS 'internal: checks the caller''s access and takes the write lock';

CREATE OR REPLACE FUNCTION schema_registry._lock_first() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = schema_registry, pg_temp AS $$
BEGIN
    PERFORM _lock();
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION schema_registry._lock_first IS 'internal: takes the write lock before any row lock';

CREATE OR REPLACE FUNCTION schema_registry._refuse() RETURNS trigger
LANGUAGE plpgsql SET search_path = schema_registry, pg_temp AS $$
BEGIN
    RAISE EXCEPTION '% is not allowed on %.%', TG_OP, TG_TABLE_SCHEMA, TG_TABLE_NAME
        USING ERRCODE = 'object_not_in_prerequisite_state', CONSTRAINT = 'operation_not_permitted',
              DETAIL = TG_ARGV[0];
END
$$;
COMMENT ON FUNCTION schema_registry._refuse IS 'internal: refuses a statement, for the reason given';
