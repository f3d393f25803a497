"""`elt-dbt show`."""
