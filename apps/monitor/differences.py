"""What changed between two states of a grid."""

from itertools import groupby

BLOCK = 64


def changes_between(old: str, new: str) -> list[tuple[int, str]]:
    """Stretches of `new`, by where they start. Whole blocks are compared, which keeps the loop in C."""

    def differs(start: int) -> bool:
        return old[start : start + BLOCK] != new[start : start + BLOCK]

    runs = (list(starts) for changed, starts in groupby(range(0, len(new), BLOCK), differs) if changed)
    return [(starts[0], new[starts[0] : starts[-1] + BLOCK]) for starts in runs]
