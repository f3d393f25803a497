"""The variables of elt.yml: evaluates them, or rewrites them as Jinja for plain dbt."""
