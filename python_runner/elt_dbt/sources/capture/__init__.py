"""Change data capture (CDC): a source's log of commits, and readers of the changes in it."""
