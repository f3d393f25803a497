"""What the commands print. Text from a source is never treated as markup or as a control code."""
