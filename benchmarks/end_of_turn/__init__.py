"""Training and evaluation of the end-of-turn model."""
