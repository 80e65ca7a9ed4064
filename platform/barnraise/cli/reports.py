"""What a finished job has to say besides its answer."""

from collections.abc import Mapping, Sequence

from barnraise.cli.terminal import one_line, say

SKIPPED_SHOWN = 20


def report_extras(counters: Mapping[str, float], skipped: Sequence[str]) -> None:
    for name, count in sorted(counters.items()):
        say(f"Counter {one_line(name)}: {count:,.15g}")
    if skipped:
        say(f"Skipped {len(skipped):,} bad record{'s' * (len(skipped) != 1)}:")
    for message in skipped[:SKIPPED_SHOWN]:
        say(f"  {one_line(message)}")
    if len(skipped) > SKIPPED_SHOWN:
        say(f"  and {len(skipped) - SKIPPED_SHOWN:,} more")
