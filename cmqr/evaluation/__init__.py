"""Many answers: how often a checkpoint is right, where it fails, and whether its views hold up."""
