"""The flags and help text of each command. What a command prints is under output/."""
