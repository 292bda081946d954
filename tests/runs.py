"""Runs made of given columns, with no model behind them."""

import numpy as np
import pandas as pd

from cmqr.evaluation.run import Run


def run_of(count, checkpoint="a", **columns):
    """By default each question has a video of its own, and is answered rightly."""
    names = [f"v{number}" for number in range(count)]
    cases = pd.DataFrame(dict.fromkeys(("id", "video", "content", "whole_video", "case"), names))
    usual = {
        "span": None,
        "question": "what colour is it?",
        "options": [[]] * count,
        "answer": "red",
        "answers": [["red"]] * count,
        "prediction": "red",
        "confidence": 0.8,
        "cautions": [[]] * count,
        "correct": 1.0,
        "no_video_prediction": "green",
        "no_video_correct": 0.0,
        "squared_error": np.nan,
        "type": "",
        "task": "open",
        "answer_rank": 1,
        "duration": 2.0,
        "trained_on": False,
    }
    return Run(checkpoint, "made up", cases.assign(**usual | columns), [])
