"""Detects files that the desktop would execute or install instead of displaying."""

from pathlib import Path

from assistant.errors import HarkenError

_EXECUTABLE_SUFFIXES = frozenset(
    """
    action ahk apk app appimage application appref-ms appx appxbundle awk bash bat bin cab chm cmd com command cpl csh
    deb desktop diagcab dmg exe fileloc fish flatpak flatpakref flatpakrepo gadget hta inetloc inf ins jar jnlp js jse
    ksh library-ms lnk lua mobileconfig mpkg msc msi msix msixbundle msp php pif pkg pl prefpane ps1 psm1 py pyc pyw pyz
    rb reg rpm run scf scpt scr sct search-ms settingcontent-ms sh snap tcl terminal tool url vb vbe vbs webloc workflow
    ws wsc wsf wsh xll zsh
    """.split()  # noqa: SIM905
)
# macOS bundle directories.
_EXECUTABLE_BUNDLE_SUFFIXES = frozenset({"action", "app", "mpkg", "pkg", "prefpane", "saver", "scptd", "workflow"})
_EXECUTABLE_HEADERS = (b"#!", b"\x7fELF", b"MZ\x90", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe", b"[Desktop Entry]")


def check_safe_to_open(path: Path) -> None:
    """Raise HarkenError if the suffix or content of `path`, or of its symlink target, is executable.

    The executable bit alone is unreliable: FAT file systems set it on every file.
    """
    target = path.resolve()
    blocked_suffixes = _EXECUTABLE_BUNDLE_SUFFIXES if target.is_dir() else _EXECUTABLE_SUFFIXES
    if any(candidate.suffix[1:].lower() in blocked_suffixes for candidate in (path, target)) or _has_executable_content(
        target
    ):
        raise HarkenError(f"The file {path.name} is a program, and opening it could run it, so I'll leave that to you.")


def _has_executable_content(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        header = file.read(16)
    # macOS opens an executable text file without a suffix in Terminal, regardless of its header.
    return header.startswith(_EXECUTABLE_HEADERS) or (not path.suffix and bool(path.stat().st_mode & 0o111))
