"""Model format converters."""
