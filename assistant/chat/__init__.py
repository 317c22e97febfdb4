"""Open-domain chat: the language model, personas, memory, document retrieval and tools."""
