"""Training and measurement of dictation."""
