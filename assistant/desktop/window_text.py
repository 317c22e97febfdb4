"""What the backends of `Desktop.read_window_text` share."""

MAX_WINDOW_TEXT_CHARS = 20_000
NO_TEXT_MESSAGE = "I can't find any text in that window."
