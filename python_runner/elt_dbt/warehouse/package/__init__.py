"""The dbt package as a project has it, and keeping that in step with the runner."""
