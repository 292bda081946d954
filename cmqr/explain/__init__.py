"""One answer: why it was given, what would change it, and whether its pictures hold up."""
