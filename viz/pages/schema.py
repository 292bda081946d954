"""The JSON schema of what the Explain page is sent, from which its scripts' types are generated.

python -m viz.pages.schema FILE
"""

import json
import sys
from pathlib import Path
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema

from cmqr import Explanation
from cmqr.adapters.network.draws import Draws
from cmqr.explain.what_if import SmallestChange
from viz.figures.look import Viewed
from viz.pages.asking import InterventionRequest
from viz.pages.explain import Glance


class Api(BaseModel):
    explanation: Explanation
    viewed: Viewed
    glance: Glance
    intervention: InterventionRequest
    draws: Draws
    smallest_change: SmallestChange


class AsSent(GenerateJsonSchema):
    """A field with a default is sent too, and only a model has a name of its own."""

    def field_is_required(self, field: object, total: bool) -> bool:
        return True

    def field_title_should_be_set(self, schema: object) -> bool:
        return False

    def tuple_schema(self, schema: Any) -> dict[str, Any]:
        """In the older form, which is the one that the generator of types reads."""
        found = super().tuple_schema(schema)
        if "prefixItems" in found:
            found["items"] = found.pop("prefixItems")
        return found


if __name__ == "__main__":
    path = Path(sys.argv[1])
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(
        json.dumps(Api.model_json_schema(schema_generator=AsSent, mode="serialization"))
    )
