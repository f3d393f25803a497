"""A team's workflow: CI, development copies and the move from snapshots."""
