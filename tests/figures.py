import pytest


def assert_same_figures(found, expected, within=2e-5, place=""):
    """The same structure and words, and numbers that differ by no more than float rounding."""
    if isinstance(expected, dict):
        assert found.keys() == expected.keys(), place
        for name in expected:
            assert_same_figures(found[name], expected[name], within, f"{place}.{name}")
    elif isinstance(expected, list | tuple):
        assert len(found) == len(expected), place
        for number, (one, other) in enumerate(zip(found, expected, strict=True)):
            assert_same_figures(one, other, within, f"{place}[{number}]")
    elif found != expected:
        assert isinstance(expected, float), f"{place}: {found!r} is not {expected!r}"
        assert found == pytest.approx(expected, abs=within), place
