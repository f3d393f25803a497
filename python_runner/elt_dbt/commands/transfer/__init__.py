"""`elt-dbt transfer`: copies new files from one store to another."""
