"""A word count of any number of chunks, and its answer as Python gives it."""

from collections import Counter
from random import Random

from tests.factories import WORD_COUNT, make_dataset, make_job

LINE_BYTES = 16


def words(lines):
    chance = Random(lines)
    return "".join(f"w{chance.randrange(10)} w{chance.randrange(10)} n{n:08}\n" for n in range(lines))


def words_dataset(chunks, **options):
    """One line a chunk."""
    return make_dataset(words(chunks), chunk_size=LINE_BYTES, **options)


def word_count(chunks, **fields):
    return make_job(WORD_COUNT, words_dataset(chunks), **fields)


def counted(chunks):
    return sorted(Counter(words(chunks).split()).items())
