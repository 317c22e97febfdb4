"""Text-to-speech synthesis and text chunking."""
