"""What the commands print. Text from a source is never read as markup or as a control code."""
