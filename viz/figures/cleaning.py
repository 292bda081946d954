"""An explanation whose every piece of text is fit for where it is going."""

from collections.abc import Callable
from typing import Any

from pydantic import BaseModel

from cmqr import Explanation
from cmqr.support.printable import printable


def cleaned[Why: Explanation](why: Why, clean: Callable[[str], str] = printable) -> Why:
    """Every field, as sentences quote the options, and a saved file may hold anything."""

    def visit(value: Any) -> Any:
        if isinstance(value, str):
            return clean(value)
        if isinstance(value, list) and value and not isinstance(value[0], float):
            return [visit(each) for each in value]
        if isinstance(value, dict):
            return {visit(key): visit(each) for key, each in value.items()}
        if isinstance(value, BaseModel):
            return value.model_copy(update=visit(dict(value)))
        return value

    return visit(why)
