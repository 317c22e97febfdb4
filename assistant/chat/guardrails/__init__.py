"""Input and output filters for open-domain chat."""
