"""User-taught phrases: storage, matching and learning from corrections."""
