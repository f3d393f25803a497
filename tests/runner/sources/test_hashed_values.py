"""How hash_columns turns values into hashes, and keeps them out of messages."""

import hmac
import re
import shlex
import subprocess
import sys
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal
from uuid import UUID

import pyarrow as pa
import pytest

from elt_dbt.config import Table
from elt_dbt.errors import RefusedError
from elt_dbt.secrets import without_quotations
from elt_dbt.sources.reader import Reader
from elt_dbt.sources.records import batch_of_columns
from elt_dbt.sources.shape import Shape
from support.projects import REPOSITORY

SECRET = b"0123456789abcdef"
ID = "0a1b2c3d-0000-4000-8000-00000000000f"
# Each value, and the text that is hashed for it.
TEXTS = [
    *((text, text) for text in ("Ann@Example.com ", "", "é", "007", "7.0", "true")),
    *((number, "7") for number in (7, 7.0, Decimal("7.00"))),
    (700, "700"),
    (Decimal("-70.50"), "-70.5"),
    (-0.0, "0"),
    (1e22, "1" + "0" * 22),
    (10**22, "1" + "0" * 22),
    (1.5e-9, "0.0000000015"),
    (True, "1"),
    (False, "0"),
    (UUID(ID), ID),
    (date(2024, 1, 31), "2024-01-31"),
    (datetime(2024, 1, 31), "2024-01-31"),
    (datetime(2024, 1, 31, tzinfo=UTC), "2024-01-31"),
    (datetime(2024, 1, 31, 9, 30, 0, 500_000), "2024-01-31 09:30:00.5"),
    (datetime(2024, 1, 31, 11, tzinfo=timezone(timedelta(hours=2))), "2024-01-31 09:00:00"),
    ({"b": 1, "a": 2}, '{"a":2,"b":1}'),
]


class Given(Reader):
    def __init__(self, batch):
        super().__init__()
        self.batch = batch

    def batches(self, wanted, bound):
        yield self.batch


def hashed(values, secret=SECRET, **column):
    (extract,) = Table(hash_columns=["V"], columns={"v": column}).all_extracts().values()
    is_list = isinstance(values, list)
    batch = batch_of_columns([("v", values)], "t") if is_list else pa.table({"v": values})
    (shaped,) = Shape(extract, list, lambda: secret).batches(Given(batch))
    assert shaped.schema.types == [pa.string()]
    return shaped["v"].to_pylist()


def hash_of(text, secret=SECRET):
    return hmac.digest(secret, text.encode(), "sha256").hex()


def test_a_hash_depends_on_the_value_and_not_on_its_type_or_neighbours():
    values, texts = zip(*TEXTS, strict=True)
    assert [hashed([value, None]) for value in values] == [[hash_of(t), None] for t in texts]
    assert hashed(list(values)) == list(map(hash_of, texts))
    assert hashed([None]) == [None]
    assert hashed([b"\xff", "é".encode()]) == [
        hmac.digest(SECRET, b"\xff", "sha256").hex(),
        hash_of("é"),
    ]
    for type in (pa.int8(), pa.uint64(), pa.float32(), pa.decimal128(9, 3)):
        assert hashed(pa.array([7, 7], type)) == [hash_of("7")] * 2


def test_a_columns_type_and_expression_apply_before_hashing():
    assert hashed(["007"], type="integer") == hashed(["7.0"], type="numeric") == [hash_of("7")]
    assert hashed([ID.upper()], type="uuid") == [hash_of(ID)]
    assert hashed(["Ann"], expression="lower(v)") == [hash_of("ann")]


@pytest.mark.parametrize("length", [63, 64, 65, 200])
def test_a_secret_may_have_any_length(length):
    assert hashed(["a"], b"s" * length) == [hash_of("a", b"s" * length)]


@pytest.mark.parametrize(
    ("values", "column"),
    [
        (["hunter2"], {"type": "integer"}),
        ([b"hunter2\xff"], {"type": "text"}),
        (["hunter2"], {"expression": "v::int"}),
    ],
)
def test_no_refusal_quotes_a_value(values, column):
    with pytest.raises(RefusedError) as refusal:
        hashed(values, **column)
    assert "hunter2" not in str(refusal.value)


def test_quoted_values_are_removed_from_a_message():
    assert without_quotations("It's no int: \"o'hara\". Fix it.") == (
        "It's no int: (not shown). Fix it."
    )
    assert without_quotations("Bad: 'cut sho") == "Bad: (not shown)"


def test_the_recipe_of_the_docs_gives_the_hash():
    (line,) = re.findall(
        "^python .*", (REPOSITORY / "docs/guides/hashing.md").read_text("utf-8"), re.M
    )
    command, env = [sys.executable, *shlex.split(line)[1:]], {"HASH_SECRET": SECRET.decode()}
    assert subprocess.check_output(command, env=env, text=True).split() == hashed([command[-1]])
