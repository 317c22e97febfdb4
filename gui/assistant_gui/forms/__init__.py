"""Forms generated from the JSON schemas of pydantic models."""
