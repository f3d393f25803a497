"""The only way to dbt, and through its adapter to the warehouse."""
