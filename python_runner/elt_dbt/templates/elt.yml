# yaml-language-server: $schema=elt.schema.json

# Add each source whose history you want to keep, then run: elt-dbt discover && elt-dbt run
sources:
  # shop:
  #   schema: raw                      # tables that are already in the warehouse
  #   exclude: ["tmp_*"]
  #   tables:                          # optional: only the tables that need settings
  #     orders: {ignore: [synced_at]}
  # crm:
  #   url: "{{ env_var('CRM_URL') }}"  # another database, as a SQLAlchemy URL
  # vendor:
  #   path: incoming                   # files, such as prices.csv or prices/2024-01-31.csv
