"""The commands that change a history's past on request: erase, prune and correct."""
