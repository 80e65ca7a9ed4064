"""`make chaos`: kill real processes under running jobs, and report."""

import argparse
import shutil
import statistics
import tempfile
import time
from pathlib import Path

import tests.isolation  # noqa: F401
from tests.chaos.campaign import Campaign
from tests.chaos.faults import PHASES, VICTIMS, plan


def tell(strike):
    fault = strike.fault
    print(
        f"{fault.victim:14}{fault.phase:14}{strike.seconds_to_next_phase:5.1f} s  {strike.evidence}",
        flush=True,
    )


def summarize(strikes):
    print("\nFaults, and seconds from the kill to the job's next phase (median, longest)\n")
    print(f"| killed | {' | '.join(PHASES)} |\n|---|---|---|---|")
    for victim in VICTIMS:
        cells = []
        for phase in PHASES:
            times = [
                s.seconds_to_next_phase for s in strikes if (s.fault.victim, s.fault.phase) == (victim, phase)
            ]
            cells.append(f"{len(times)}: {statistics.median(times):.0f}, {max(times):.0f}" if times else "")
        print(f"| {victim} | {' | '.join(cells)} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faults", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--lanes", type=int, default=4, help="how many stacks run side by side")
    options = parser.parse_args()
    # It stays after a failure, for its logs.
    folder, began = Path(tempfile.mkdtemp(prefix="chaos-")), time.monotonic()
    campaign = Campaign(plan(options.faults, options.seed), options.seed, tell)
    campaign.run(folder, options.lanes)
    shutil.rmtree(folder)
    summarize(campaign.strikes)
    kept = sum(len(strike.accepted) for strike in campaign.strikes)
    print(
        f"\n{len(campaign.strikes)} faults in {time.monotonic() - began:.0f} s, with seed {options.seed}. "
        f"All {campaign.jobs} jobs gave the exact answer; volunteers mapped {campaign.jobs_with_volunteers}. "
        f"The faults found {kept:,} results accepted, and none was computed again."
    )


main()
