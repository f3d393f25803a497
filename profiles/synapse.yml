# For a dedicated SQL pool, with Microsoft's ODBC driver installed. The user needs SELECT on the
# source tables, CREATE TABLE, and CONTROL on the target schema.
# docs/guides/warehouses/synapse.md has the grants.
my_project:
  target: dev
  outputs:
    dev:
      type: synapse
      driver: ODBC Driver 18 for SQL Server
      host: "{{ env_var('SYNAPSE_HOST') }}"  # the workspace's dedicated SQL endpoint
      database: "{{ env_var('SYNAPSE_DATABASE') }}"  # the pool's name
      authentication: sql  # or CLI, after az login, with no user and password
      user: "{{ env_var('SYNAPSE_USER') }}"
      # dbt masks this variable in its logs.
      password: "{{ env_var('DBT_ENV_SECRET_SYNAPSE_PASSWORD') }}"
      schema: ods  # where history tables and elt_loads go
      threads: 4   # the smallest pool runs four queries at once
