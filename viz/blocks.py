"""An explanation as a component of anyone's Gradio app."""

import html
from abc import ABCMeta
from typing import Any

from cmqr import CmqrError, Explanation, Result
from viz.figures.framed import framed
from viz.server.environment import gradio

TEMPLATE = """${value
  ? `<iframe title="Explanation" sandbox="allow-scripts" srcdoc="${value}"
       style="height: ${frame_height ?? 600}px"></iframe>`
  : "<p>The explanation will appear here.</p>"}"""
STYLE = """
iframe { display: block; width: 100%; border: 0; border-radius: var(--block-radius); }
p { padding: 48px 16px; text-align: center; color: var(--body-text-color-subdued);
    border: 1px dashed var(--border-color-primary); border-radius: var(--block-radius); }
"""
REPORT_HEIGHT = """<script>
addEventListener("message", ({ data }) => (document.documentElement.dataset.theme = data));
new ResizeObserver(() => parent.postMessage(document.body.offsetHeight, "*"))
  .observe(document.body);
</script>"""
FOLLOW = """
addEventListener("message", ({ source, data }) => {
  const frame = element.querySelector("iframe");
  if (!frame || source !== frame.contentWindow) return;
  if (props.frame_height == null) frame.style.height = `${Number(data) + 1}px`;
  source.postMessage(element.closest(".dark") ? "dark" : "light", "*");
});
"""


class WithoutStub(type(gradio.HTML)):  # type: ignore[misc]
    """Gradio's own metaclass would write a .pyi file into the installed package."""

    def __new__(cls, *definition: Any) -> Any:
        return ABCMeta.__new__(cls, *definition)


class ExplanationView(gradio.HTML, metaclass=WithoutStub):
    """Holds the exported page in a sandboxed frame, which keeps its styles and the app's apart."""

    is_template = True

    def postprocess(self, value: Explanation | Result | None) -> str | None:
        if value is None:
            return None
        if not isinstance(value, Explanation | Result):
            kind = type(value).__name__
            raise CmqrError(f"This component shows an Explanation or a Result, not a {kind}.")
        return html.escape(framed(value).page + REPORT_HEIGHT)


def explanation_view(
    value: Explanation | Result | None, height: int | None, **options: Any
) -> ExplanationView:
    return ExplanationView(
        value,
        html_template=TEMPLATE,
        css_template=STYLE,
        js_on_load=FOLLOW,
        frame_height=height,
        **options,
    )
