"""DuckDB's built-in SQL, on every core."""

import duckdb
from serving import serve

LINES = """read_csv($source, columns = {line: 'TEXT'},
                    delim = '\x01', quote = '', header = false, auto_detect = false)"""
PAGES = """read_csv($source, columns = {project: 'TEXT', title: 'TEXT', views: 'BIGINT', bytes: 'BIGINT'},
                    delim = ' ', quote = '', header = false, auto_detect = false)"""
QUERIES = {
    "months": rf"SELECT regexp_extract(line, '\[\d+/(\w+)/', 1), count(*) FROM {LINES} GROUP BY 1",
    "addresses": f"SELECT split_part(line, ' ', 1), count(*) FROM {LINES} GROUP BY 1",
    "words": rf"""SELECT word, count(*)
                    FROM (SELECT unnest(regexp_extract_all(lower(line), '\pL+')) word FROM {LINES})
                   GROUP BY 1""",
    "projects": f"""SELECT project || ' ' || name, n FROM (
                      SELECT project, sum(views) AS views, sum(bytes) AS bytes FROM {PAGES} GROUP BY 1
                    ) UNPIVOT (n FOR name IN (views, bytes))""",
    "orders": """SELECT store || ' ' || name, n FROM (
                   SELECT store, count(*) AS orders, sum(quantity * cents) AS cents
                     FROM read_csv($source) GROUP BY 1
                 ) UNPIVOT (n FOR name IN (orders, cents))""",
}

duckdb.execute("SET enable_progress_bar = false")
serve(lambda work, source, target: dict(duckdb.execute(QUERIES[work], {"source": source}).fetchall()))
