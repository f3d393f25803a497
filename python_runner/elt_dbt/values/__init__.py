"""The lake's types, and conversions to them that are either exact or fail."""
