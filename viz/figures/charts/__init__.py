"""Every chart, defined once for the Errors page, the model's page, reports and notebooks."""
