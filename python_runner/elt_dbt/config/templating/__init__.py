"""The variables of elt.yml: their values here, and the Jinja that finds them under plain dbt."""
