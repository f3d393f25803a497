# The user needs USAGE on the schemas, SELECT on the source tables, CREATE on the target schema and
# TEMPORARY on the database. docs/guides/warehouses/redshift.md has the grants.
my_project:
  target: dev
  outputs:
    dev:
      type: redshift
      host: "{{ env_var('REDSHIFT_HOST') }}"  # the cluster's or workgroup's endpoint
      port: "{{ env_var('REDSHIFT_PORT', '5439') | as_number }}"
      dbname: "{{ env_var('REDSHIFT_DATABASE') }}"
      user: "{{ env_var('REDSHIFT_USER') }}"
      # dbt masks this variable in its logs. For IAM, replace it with method: iam and cluster_id.
      password: "{{ env_var('DBT_ENV_SECRET_REDSHIFT_PASSWORD') }}"
      sslmode: verify-full
      schema: ods  # where history tables and elt_loads go
      threads: 4
