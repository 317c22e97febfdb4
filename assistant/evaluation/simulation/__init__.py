"""Goal-driven user simulation against the real assistant, over text or speech."""
