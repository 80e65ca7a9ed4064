"""Writing many rows in one statement, as an array for each column.

Django's `bulk_update` and `bulk_create` compile an expression or a placeholder for each value, which would
be most of what dispatch costs.
"""

from collections.abc import Collection, Sequence
from typing import Any

from django.db import connections
from django.db.models import Model


def save_rows(rows: Sequence[Model], names: Collection[str]) -> None:
    if rows:
        columns, source, values = _as_arrays(rows, {"id", *names})
        changes = ", ".join(f"{column} = new.{column}" for column in columns[1:])
        with connections["default"].cursor() as cursor:
            table = rows[0]._meta.db_table
            cursor.execute(f"UPDATE {table} old SET {changes} FROM {source} WHERE old.id = new.id", values)


def insert_rows(rows: Sequence[Model]) -> None:
    """Gives each row its id."""
    if rows:
        meta = rows[0]._meta
        columns, source, values = _as_arrays(rows, {field.name for field in meta.concrete_fields} - {"id"})
        with connections["default"].cursor() as cursor:
            insert = f"INSERT INTO {meta.db_table} ({', '.join(columns)}) SELECT * FROM {source} RETURNING id"
            cursor.execute(insert, values)
            for row, (pk,) in zip(rows, cursor.fetchall(), strict=True):
                row.pk = pk


def _as_arrays(rows: Sequence[Model], names: Collection[str]) -> tuple[list[str], str, list[Any]]:
    connection = connections["default"]
    fields = [field for field in rows[0]._meta.concrete_fields if field.name in names]
    columns = [connection.ops.quote_name(str(field.column)) for field in fields]
    arrays = ", ".join(f"%s::{field.cast_db_type(connection)}[]" for field in fields)
    values = []
    for field in fields:
        column = [getattr(row, field.attname) for row in rows]
        if field.get_internal_type() == "JSONField":
            column = [field.get_db_prep_save(value, connection) for value in column]
        elif field.get_internal_type() == "FloatField":
            column = [value if value is None else float(value) for value in column]
        elif field.choices:
            column = list(map(str, column))
        # unnest fills a short array up with nulls.
        values.append([] if column.count(None) == len(column) else column)
    return columns, f"unnest({arrays}) new({', '.join(columns)})", values
