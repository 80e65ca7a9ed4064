"""A word count that takes a known time on any machine, so that a test can act while it runs."""

import random
from collections import Counter

CODE = """
function map(line, emit) {
  for (const until = Date.now() + 10; Date.now() < until;);
  for (const word of line.split(" ")) emit(word, 1);
}
function combine(a, b) { return a + b; }
"""


def write_slow_job(folder, core_seconds):
    """The arguments of `barnraise run`, and the right answer."""
    draw = random.Random(1)
    lines = [" ".join(f"w{draw.randrange(300):03}" for _ in range(10)) for _ in range(core_seconds * 100)]
    (folder / "slow.js").write_text(CODE)
    (folder / "words.txt").write_text("\n".join(lines))
    arguments = [folder / "slow.js", folder / "words.txt", "--chunk-size", "1000"]
    return arguments, sorted(Counter(" ".join(lines).split()).items())
