"""A job whose answer changes if any record is lost, counted twice, altered or taken out of order."""

import gzip
from functools import cached_property
from random import Random

KEYS = 12
CHUNKS = 40
CHUNK_RECORDS = 100
# Many cells, and a backslash that sends each row through the parser, make partitioning slow enough to hit.
FILLER = ',"a""b"' * 200 + ",\\"
MODULUS = 2**31 - 1

# Both phases wait on the clock, so they last long enough to be hit on any machine. Only one key is slow to
# reduce, so that one part is finished while another is not, and only outside the preflight's sample.
CODE = f"""
function spin(ms) {{ for (const until = Date.now() + ms; Date.now() < until;); }}
function map(row, emit, context) {{
  if (row.n % {CHUNK_RECORDS} == 50) spin(+context.params.chunkMs);
  context.count("records");
  emit(row.n % {KEYS}, row.text.slice(0, +context.params.width));
}}
function reduce(key, texts, context) {{
  if (key == 0 && texts.length > {CHUNK_RECORDS}) spin(+context.params.reduceMs);
  let hash = 0;
  for (const text of texts) hash = (hash * 31 + parseInt(text.slice(0, 8), 16)) % {MODULUS};
  return [texts.length, hash, texts.join("").length];
}}
"""

# How much of a record is emitted decides the path that the results take.
WIDTHS = {"in Postgres": 16, "in files": 400, "in several parts": 3000}


class Workload:
    records = CHUNKS * CHUNK_RECORDS

    def __init__(self, seed):
        draw = Random(seed)
        self.texts = [draw.randbytes(16).hex() * 128 for _ in range(self.records)]
        self.chunk_size = CHUNK_RECORDS * (len(self.texts[0]) + len(FILLER) + 6)

    @cached_property
    def file(self):
        rows = "".join(f"{n},{text}{FILLER}\n" for n, text in enumerate(self.texts))
        header = ",".join(["n", "text", *(f"c{n}" for n in range(FILLER.count(",")))])
        return gzip.compress(f"{header}\n{rows}".encode(), 1)

    def answer(self, width):
        rows = []
        for key in range(KEYS):
            texts, digest = self.texts[key::KEYS], 0
            for text in texts:
                digest = (digest * 31 + int(text[:8], 16)) % MODULUS
            rows.append({"key": key, "value": [len(texts), digest, len(texts) * width]})
        return rows
