"""Where tables come from: databases, files, Python functions and the warehouse's schemas."""
