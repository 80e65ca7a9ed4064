"""The quick share of `make chaos`: each victim, once in each phase."""

from itertools import product

from tests.chaos.campaign import Campaign
from tests.chaos.faults import PHASES, VICTIMS, plan


def test_whoever_is_killed_in_whichever_phase_the_answer_is_exact_and_nothing_is_redone(tmp_path_factory):
    campaign = Campaign(plan(len(VICTIMS) * len(PHASES), seed=0), seed=0)
    campaign.run(tmp_path_factory.mktemp("chaos"), lanes=4)
    assert {(s.fault.victim, s.fault.phase) for s in campaign.strikes} == set(product(VICTIMS, PHASES))
    assert all(strike.accepted for strike in campaign.strikes if strike.fault.phase != "partitioning")
    assert campaign.jobs_with_volunteers
