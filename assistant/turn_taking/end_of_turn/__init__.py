"""The trained end-of-turn detector."""
