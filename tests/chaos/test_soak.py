"""The soak itself takes ten minutes. This holds its verdict to account."""

from tests.chaos.soak import SLACK, growing


def test_a_steady_leak_is_named_and_warming_up_and_a_sawtooth_are_not():
    samples = [
        dict.fromkeys(SLACK, 100)
        | {"web MB": 100 + n / 2, "Celery MB": min(n, 30) * 10, "files MB": n % 8 * 20}
        for n in range(120)
    ]
    assert growing(samples) == ["web MB"]
