"""Natural-language understanding: intents, slots and slot values."""
