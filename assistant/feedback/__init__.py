"""Feedback records, the reward model and reranking."""
