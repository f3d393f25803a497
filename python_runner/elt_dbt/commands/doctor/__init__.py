"""`elt-dbt doctor`: checks a project's connections and privileges, and runs the self-test."""
