"""Read the front window's text through the Accessibility API of System Events."""

from assistant.desktop.macos import scripts

_READ_SCRIPT = """
const deadline = Date.now() + 5000;
const skipped = ['AXSecureTextField', 'AXToolbar', 'AXScrollBar'];
const read = element => {
    if (Date.now() > deadline) return [];
    const {role, subrole, value, title} = element.properties();
    if (skipped.includes(role) || skipped.includes(subrole)) return [];
    if (typeof value == 'string' && value) return [value];
    const children = element.uiElements();
    return children.length ? children.flatMap(read) : [title ?? ''];
};
const windows = Application('System Events').processes.whose({frontmost: true})[0].windows();
return windows.length ? read(windows[0]) : [];
"""


def read_accessible_text() -> str:
    return "\n".join(filter(str.strip, scripts.run_script(_READ_SCRIPT)))
