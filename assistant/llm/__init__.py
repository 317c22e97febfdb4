"""Local and remote language model back ends."""
