"""An explanation inside a Gradio app of your own: `python examples/blocks_app.py`."""

import gradio as gr

import cmqr
import viz

model = cmqr.load()

with gr.Blocks(analytics_enabled=False) as demo:
    with gr.Row():
        video = gr.Video(label="Video", height=240)
        question = gr.Textbox("what animal is this?", label="Question", submit_btn="Explain")
    question.submit(model.explain, [video, question], viz.component())

if __name__ == "__main__":
    demo.launch()
