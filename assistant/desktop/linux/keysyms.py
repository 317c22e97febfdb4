"""Maps characters and key names to the keysyms that X11 and Wayland share."""

_CONTROL_KEYSYMS = {"\n": 0xFF0D, "\b": 0xFF08}
_UNICODE_KEYSYM_OFFSET = 0x01000000


def get_keysym(character: str) -> int:
    code_point = ord(character)
    return _CONTROL_KEYSYMS.get(character, code_point if code_point < 0x100 else _UNICODE_KEYSYM_OFFSET + code_point)


def get_named_keysym(name: str) -> int:
    from Xlib import XK

    return int(XK.string_to_keysym(name))
