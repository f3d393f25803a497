"""`elt-dbt discover`: reads the sources' catalogs, and writes elt.lock, the YAML and the stubs."""
