"""Training and measurement of addressee detection."""
