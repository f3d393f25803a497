"""`elt-dbt adopt`."""
