"""Decodes the user's text files: the settings file and documents."""

from json import detect_encoding


def decode_text(data: bytes) -> str:
    """Decode `data` as UTF-8, UTF-16 or UTF-32, with or without a BOM; as Windows-1252 only if it is invalid UTF-8.

    Raises UnicodeDecodeError if `data` is valid in none of them.
    """
    encoding = detect_encoding(data)  # From the BOM or the positions of NUL bytes; "utf-8" if there are neither.
    try:
        return data.decode(encoding)
    except UnicodeDecodeError:
        if encoding != "utf-8":
            raise
        return data.decode("cp1252")
