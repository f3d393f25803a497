"""Erases rows or values from the lake, and keeps them from coming back."""
