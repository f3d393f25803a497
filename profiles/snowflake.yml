# The role needs USAGE on the warehouse, SELECT on the source tables, and CREATE TABLE on the
# target schema. docs/guides/warehouses/snowflake.md has the grants.
my_project:
  target: dev
  outputs:
    dev:
      type: snowflake
      account: "{{ env_var('SNOWFLAKE_ACCOUNT') }}"  # like myorg-myaccount
      user: "{{ env_var('SNOWFLAKE_USER') }}"
      private_key_path: "{{ env_var('SNOWFLAKE_PRIVATE_KEY_PATH') }}"
      # dbt masks this variable in its logs. Leave it unset if the key has no passphrase.
      private_key_passphrase: "{{ env_var('DBT_ENV_SECRET_SNOWFLAKE_PASSPHRASE', '') }}"
      role: "{{ env_var('SNOWFLAKE_ROLE') }}"
      warehouse: "{{ env_var('SNOWFLAKE_WAREHOUSE') }}"
      database: "{{ env_var('SNOWFLAKE_DATABASE') }}"  # not a transient one, which has no Fail-safe
      schema: ods  # where history tables and elt_loads go
      threads: 8
