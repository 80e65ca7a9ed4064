"""CSV in which other people's text cannot become a formula."""

import re

PLAIN_NUMBER = re.compile(r"-?\d+(\.\d+)?([eE][-+]?\d+)?", re.ASCII)


def safe_cell(text: str) -> str:
    """A leading apostrophe makes a spreadsheet show the cell rather than run it."""
    if text[:1].isalnum():
        return text
    risky = text.startswith(("\t", "\r")) or text.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{text}" if risky and not PLAIN_NUMBER.fullmatch(text) else text
