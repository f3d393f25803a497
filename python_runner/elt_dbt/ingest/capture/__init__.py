"""CDC in a run: decides which changes each table needs from the log, and dates them."""
