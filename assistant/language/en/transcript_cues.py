"""The sentence form of an ASR transcript, as evidence for endpointing and barge-in."""

STOP_TRANSCRIPT = "Stop."  # Substituted for a misrecognized stop request.
FINAL_PUNCTUATION_CLASSES = (("?",), (".", "!"), ("...", "…", "-", "—", ","))  # Question, statement, cut-off.
