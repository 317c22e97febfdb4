"""The languages that the user may choose. Commands are always in English."""

ENGLISH = "en"
# By ISO 639-1 code. Whisper, the text language detector and the multilingual sentence encoder cover each of them.
LANGUAGE_NAMES = {
    "en": "English",
    "ar": "Arabic",
    "ca": "Catalan",
    "zh": "Chinese",
    "cs": "Czech",
    "da": "Danish",
    "nl": "Dutch",
    "fi": "Finnish",
    "fr": "French",
    "de": "German",
    "el": "Greek",
    "he": "Hebrew",
    "hi": "Hindi",
    "hu": "Hungarian",
    "id": "Indonesian",
    "it": "Italian",
    "ja": "Japanese",
    "ko": "Korean",
    "no": "Norwegian",
    "fa": "Persian",
    "pl": "Polish",
    "pt": "Portuguese",
    "ro": "Romanian",
    "ru": "Russian",
    "sk": "Slovak",
    "es": "Spanish",
    "sv": "Swedish",
    "tr": "Turkish",
    "uk": "Ukrainian",
    "vi": "Vietnamese",
}


def normalize_language(language: str) -> str:
    """Return the code for an English name or a locale, such as "German" or "pt_BR". The code may be unknown."""
    code = language.strip().lower().replace("_", "-").partition("-")[0]
    return next((known_code for known_code, name in LANGUAGE_NAMES.items() if name.lower() == code), code)
