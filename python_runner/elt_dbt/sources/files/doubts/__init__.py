"""Doubts: warnings that a file was read without an error, but perhaps not as it was meant.

Each warning is keyed by the setting that settles it, and its check is skipped once that setting is
given. The checks look only at paths and at a few rows.
"""

Doubts = dict[str, str]
