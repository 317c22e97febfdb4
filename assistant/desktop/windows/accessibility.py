"""Read a window's text through UI Automation."""

from assistant.desktop.window_manager import Window
from assistant.desktop.window_text import MAX_WINDOW_TEXT_CHARS
from assistant.desktop.windows import scripts

_READ_SCRIPT = """
Add-Type -AssemblyName UIAutomationClient, UIAutomationTypes
$walker = [Windows.Automation.TreeWalker]::ControlViewWalker
$deadline = (Get-Date).AddSeconds(5)
$skipped = 'ControlType.MenuBar', 'ControlType.ToolBar', 'ControlType.ScrollBar', 'ControlType.TitleBar'
function Read-Element($element) {
    $info = $element.Current
    if ($info.IsPassword -or $info.IsOffscreen -or $info.ControlType.ProgrammaticName -in $skipped) { return }
    $pattern = $null
    if ($element.TryGetCurrentPattern([Windows.Automation.TextPattern]::Pattern, [ref]$pattern)) {
        return $pattern.GetVisibleRanges() | ForEach-Object { $_.GetText($in.max_chars) }
    }
    $child = $walker.GetFirstChild($element)
    if (-not $child) { return $info.Name }
    while ($child -and (Get-Date) -lt $deadline) {
        Read-Element $child
        $child = $walker.GetNextSibling($child)
    }
}
Read-Element ([Windows.Automation.AutomationElement]::FromHandle([IntPtr][long]$in.handle))
"""


def read_accessible_text(window: Window) -> str:
    texts = scripts.run_script(_READ_SCRIPT, handle=window.id, max_chars=MAX_WINDOW_TEXT_CHARS)
    return "\n".join(filter(str.strip, texts))
