"""Recipes for the files that YAML cannot express, each written as `{recipe: argument}`."""

import pyarrow as pa

from support import sources
from support.sources import parquet_bytes


def workbook(sheets):
    return sources.workbook(**sheets)


def parquet(rows):
    """The first row has the column names."""
    return parquet_bytes(pa.table(list(map(list, zip(*rows[1:], strict=True))), names=rows[0]))


def wide(count):
    """A CSV file with id, v and further columns, `count` in all."""
    names = ",".join(f"c{number}" for number in range(2, count))
    return f"id,v,{names}\n1,a{',x' * (count - 2)}\n"


RECIPES = {
    "workbook": workbook,
    "cells": lambda sheets: sources.workbook_of_cells(**sheets),
    "parquet": parquet,
    "wide": wide,
    "windows": lambda text: text.encode("windows-1252"),
    "huge": lambda text: text.replace("...", "x" * 64_000_001),
}


def content_of(given):
    if isinstance(given, str):
        return given
    ((recipe, argument),) = given.items()
    return RECIPES[recipe](argument)
