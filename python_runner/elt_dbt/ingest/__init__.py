"""Moves an external table from its source into its history. Start reading at pipeline.py.

Besides the glossary's terms, this package uses these:

- A landing is "waiting" from the time it is written to the lake until it is loaded and archived.
- A landing "follows" another if it holds only what changed since that one.
- A "doubt" is a warning that a source may have been misread. Doubts are keyed by the setting that
  would settle them, so that a run can show just a few of each kind.
"""
