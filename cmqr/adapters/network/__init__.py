"""CMQR and the other networks of a checkpoint, which offer their inner workings too."""
