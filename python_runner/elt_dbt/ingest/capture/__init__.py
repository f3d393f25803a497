"""A run's way through a source's log: which changes each table needs, and how they are dated."""
