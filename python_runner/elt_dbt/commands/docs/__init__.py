"""`elt-dbt docs`."""
