"""Figures as people read them."""

from django import template

from apps.jobs.cost_model import in_words

register = template.Library()


@register.filter
def duration(seconds: float) -> str:
    return in_words(seconds)


@register.filter
def compact(number: float) -> str:
    for unit, size in ((" G", 1e9), (" M", 1e6), (" k", 1e3), ("", 1)):
        # What rounds up to a thousand belongs to the next unit.
        if number >= size * 0.9995:
            return f"{number / size:.3g}{unit}"
    return f"{number:.2g}"


@register.filter
def share_of(part: int, whole: int) -> str:
    """Rounded down, so that 100% means all."""
    return "<1%" if 0 < part * 100 < whole else f"{part * 100 // max(whole, 1)}%"
