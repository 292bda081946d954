"""The kinds of model that can be explained and evaluated. Each is an `Explainer`."""
