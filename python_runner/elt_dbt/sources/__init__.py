"""Reads tables from outside the warehouse: databases, files and Python functions."""
