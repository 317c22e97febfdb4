"""Trainable NLU models: intent classifier, slot tagger and out-of-scope class."""
