-- Default privileges are meant for an application's own objects, and must make nobody an admin
-- or let anyone create functions on the registry's search path.
-- This comes last, so that it covers every table.
DO $$
BEGIN
    PERFORM schema_registry.revoke_access(
        CASE WHEN grantee = 0 THEN 'public' ELSE pg_catalog.pg_get_userbyid(grantee) END)
    FROM (SELECT DISTINCT acl.grantee FROM pg_catalog.pg_default_acl d, pg_catalog.aclexplode(d.defaclacl) acl
          WHERE d.defaclnamespace = 0 AND pg_catalog.pg_get_userbyid(acl.grantee) <> CURRENT_USER) grantees;
END
$$;
