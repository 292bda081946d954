"""Answers as words: their forms, their probabilities, and when to doubt them."""
