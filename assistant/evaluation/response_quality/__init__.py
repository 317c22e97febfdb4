"""Reference-free metrics of chat replies, and their agreement with human ratings."""
