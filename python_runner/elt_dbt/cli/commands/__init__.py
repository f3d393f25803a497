"""Each command's flags. What it prints is in the module of the same name under output/."""
