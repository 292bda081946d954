"""Users' text as it can be shown: in a terminal, a figure or a page."""

import re

_SURROGATES = r"\ud800-\udfff"
_BREAKS = re.compile(r"[\t-\r\x85\u2028\u2029]")
# Overrides, the marks that reverse the text after them, and the two code points that XML forbids.
_UNPRINTABLE = re.compile(rf"[\0-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ufffe\uffff{_SURROGATES}]")
_UNENCODABLE = re.compile(f"[{_SURROGATES}]")


def printable(text: str) -> str:
    """One line, with � for each character that a terminal would obey or XML would refuse."""
    return _UNPRINTABLE.sub("\ufffd", _BREAKS.sub(" ", text))


def printable_lines(text: str) -> str:
    return "\n".join(map(printable, text.split("\n")))


def encodable(text: str) -> str:
    """With � for each lone surrogate, which is how Python holds a byte that was not UTF-8."""
    return _UNENCODABLE.sub("\ufffd", text)
