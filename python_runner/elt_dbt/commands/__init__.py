"""One module or folder per command. Each gets its settings and its dbt from context.py."""
