"""Recognize a window's text with tesseract. The image passes through pipes, and is never written to disk."""

import shutil

from assistant.desktop import subprocesses
from assistant.desktop.linux.kwin import KWinWindowManager
from assistant.desktop.linux.sway import SwayWindowManager
from assistant.desktop.window_manager import Window, WindowManager
from assistant.errors import HarkenError

_SCALE = 2  # Tesseract misreads text at the 96 DPI of most screens.
_SINGLE_BLOCK_MODE = "6"  # Automatic page segmentation takes framed widgets for pictures.
_TIMEOUT_SECONDS = 30


def recognize_window_text(window_manager: WindowManager, window: Window | None) -> str:
    if window is None or isinstance(window_manager, KWinWindowManager):  # KWin lets no client capture a window.
        raise HarkenError("That app doesn't share its text, and this desktop doesn't let me look at its window.")
    if not shutil.which("tesseract"):
        raise HarkenError("That app doesn't share its text. To read it from the screen, I need the program tesseract.")
    if isinstance(window_manager, SwayWindowManager):
        x, y, width, height = window_manager.get_window_rect(window)
        image = subprocesses.run_binary_program(
            ["grim", "-t", "ppm", "-s", str(_SCALE), "-g", f"{x},{y} {width}x{height}", "-"]
        )
    else:
        image = _capture_x11_window(int(window.id))
    output = subprocesses.run_binary_program(
        ["tesseract", "stdin", "stdout", "--psm", _SINGLE_BLOCK_MODE],
        image,
        {"OMP_THREAD_LIMIT": "1"},
        _TIMEOUT_SECONDS,
    )
    return "\n".join(line for line in output.decode(errors="replace").splitlines() if line.strip())


def _capture_x11_window(window_id: int) -> bytes:
    """Return the on-screen part of the window as an enlarged greyscale PGM image."""
    import mss
    import numpy as np
    from scipy import ndimage

    from assistant.desktop.linux import x11

    with x11.connect_display() as display:
        window, root = display.create_resource_object("window", window_id), display.screen().root
        size, screen_size, origin = window.get_geometry(), root.get_geometry(), root.translate_coords(window, 0, 0)
    right, bottom = min(screen_size.width, origin.x + size.width), min(screen_size.height, origin.y + size.height)
    try:
        with mss.MSS() as screen:
            pixels = np.asarray(screen.grab((max(0, origin.x), max(0, origin.y), right, bottom)))
    except mss.ScreenShotError as error:
        raise HarkenError("I can't capture that window.") from error
    grey = ndimage.zoom(pixels[..., :3].mean(axis=2, dtype=np.float32), _SCALE, order=1).astype(np.uint8)
    return b"P5 %d %d 255\n" % grey.shape[::-1] + bytes(grey.tobytes())
