"""Tests that a history stays correct through restores, undos, lost data and changed settings."""
