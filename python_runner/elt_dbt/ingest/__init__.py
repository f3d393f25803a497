"""An external table's way from its source to its history. pipeline.py has the steps in order."""
