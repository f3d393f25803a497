"""Times that the server formats as text, because the driver would drop digits or the offset."""

import sqlalchemy as sa


class TimeText(sa.TypeDecorator[str]):
    """Normalizes the text to our format, so that widening the column to text changes no row."""

    impl = sa.String
    cache_ok = True

    def __init__(self, is_utc: bool) -> None:
        super().__init__()
        self.is_utc = is_utc

    def process_result_value(self, value: str | None, dialect: sa.Dialect) -> str | None:
        if value is None:
            return None
        text = value.strip()
        return (text.rstrip("0").rstrip(".") if "." in text else text) + "+00" * self.is_utc
