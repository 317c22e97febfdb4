"""Colors, fonts and icons for the light and dark themes."""

import functools
from pathlib import Path
from string import Template
from typing import Literal, cast

from PySide6.QtCore import QByteArray, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QPainter, QPalette
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QApplication

ICON_DIRECTORY = Path(__file__).with_name("icons")
LOGO_PATH = ICON_DIRECTORY / "harken.svg"
# The color in the SVG files. It is legible on both themes, because the style sheet cannot tint icons.
_SVG_SOURCE_COLOR = "#85879a"

type Tone = Literal[
    "window", "surface", "sunken", "line", "edge", "text", "muted", "accent", "fill", "on_fill", "wash",
    "good", "warning", "warning_wash", "error", "error_wash",
]  # fmt: skip

# Each value is (light, dark).
TONES: dict[Tone, tuple[str, str]] = {
    "window": ("#f7f7fb", "#15151c"),
    "surface": ("#ffffff", "#1f1f29"),
    "sunken": ("#ececf3", "#2a2a37"),
    "line": ("#e2e2ec", "#2f2f3d"),
    "edge": ("#c6c7d6", "#48485b"),
    "text": ("#1c1c28", "#ececf4"),
    "muted": ("#626478", "#a0a2b6"),
    "accent": ("#4f4fc9", "#aaaaff"),
    "fill": ("#5b5bd6", "#6161dd"),
    "on_fill": ("#ffffff", "#ffffff"),
    "wash": ("#e9e9fc", "#2b2b52"),
    "good": ("#17784a", "#5ed39a"),
    "warning": ("#8a5700", "#f2c05c"),
    "warning_wash": ("#fdf2d7", "#382d14"),
    "error": ("#bb2532", "#ff959b"),
    "error_wash": ("#fde8e9", "#3f1f25"),
}

_Role = QPalette.ColorRole
_PALETTE_ROLES: dict[Tone, tuple[QPalette.ColorRole, ...]] = {
    "window": (_Role.Window, _Role.AlternateBase),
    "surface": (_Role.Base, _Role.Button, _Role.ToolTipBase),
    "text": (_Role.WindowText, _Role.Text, _Role.ButtonText, _Role.ToolTipText),
    "muted": (_Role.PlaceholderText,),
    "accent": (_Role.Link, _Role.LinkVisited),
    "fill": (_Role.Highlight, _Role.Accent),
    "on_fill": (_Role.HighlightedText,),
}


def get_application() -> QApplication:
    return cast(QApplication, QApplication.instance())


def get_color(tone: Tone) -> QColor:
    return QColor(TONES[tone][bool(get_application().property("dark"))])


def apply_theme(theme_name: str) -> None:
    """Apply the "light" or "dark" theme; "system" follows the desktop's color scheme."""
    app = get_application()
    is_dark = app.styleHints().colorScheme() == Qt.ColorScheme.Dark if theme_name == "system" else theme_name == "dark"
    if app.property("dark") == is_dark:
        return
    if app.property("dark") is None:
        app.setStyle("Fusion")
        app.setFont(create_font(max(1, 10 / app.font().pointSizeF())))
    app.setProperty("dark", is_dark)
    palette = QPalette(get_color("surface"), get_color("window"))
    for tone, roles in _PALETTE_ROLES.items():
        for role in roles:
            palette.setColor(role, get_color(tone))
    app.setPalette(palette)
    template = Template(Path(__file__).with_name("style.qss").read_text(encoding="utf-8"))
    app.setStyleSheet(
        template.substitute({tone: colors[is_dark] for tone, colors in TONES.items()}, icons=ICON_DIRECTORY.as_posix())
    )


def create_font(scale: float = 1, weight: QFont.Weight = QFont.Weight.Normal) -> QFont:
    """Return the application font multiplied by `scale`, which preserves the user's text size setting."""
    scaled = QApplication.font()
    scaled.setPointSizeF(scaled.pointSizeF() * scale)
    scaled.setWeight(weight)
    return scaled


def draw_icon(painter: QPainter, name: str, rect: QRectF, color: QColor) -> None:
    _get_svg_renderer(name, color.name()).render(painter, rect)


@functools.cache
def _get_svg_renderer(name: str, color: str) -> QSvgRenderer:
    svg_source = (ICON_DIRECTORY / f"{name}.svg").read_text(encoding="utf-8")
    return QSvgRenderer(QByteArray(svg_source.replace(_SVG_SOURCE_COLOR, color).encode()))
