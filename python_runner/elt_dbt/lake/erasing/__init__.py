"""Takes rows, or their values, out of the lake, and keeps them out."""
