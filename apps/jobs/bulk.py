"""Saving many rows in one statement."""

from collections.abc import Sequence

from django.db import connections
from django.db.models import Model


def save_rows(rows: Sequence[Model], names: Sequence[str]) -> None:
    """What `bulk_update` does, without the CASE expression for each value that makes it far too slow."""
    if not rows:
        return
    meta, connection = rows[0]._meta, connections["default"]
    fields = [field for field in meta.concrete_fields if field.primary_key or field.name in names]
    columns = [connection.ops.quote_name(str(field.column)) for field in fields]
    arrays = ", ".join(f"%s::{field.cast_db_type(connection)}[]" for field in fields)
    changes = ", ".join(f"{column} = new.{column}" for column in columns[1:])
    values = [
        [field.get_db_prep_save(getattr(row, field.attname), connection) for row in rows] for field in fields
    ]
    with connection.cursor() as cursor:
        cursor.execute(
            f"UPDATE {meta.db_table} old SET {changes} FROM unnest({arrays}) new({', '.join(columns)}) "
            "WHERE old.id = new.id",
            values,
        )
