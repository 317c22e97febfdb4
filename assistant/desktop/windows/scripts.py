"""Constant PowerShell scripts, for features that Windows exposes only through WMI, WinRT and .NET.

Values are passed as JSON in an environment variable, available as `$in`, and never interpolated into the source.
"""

import json
from typing import Any

from assistant.desktop import subprocesses
from assistant.errors import HarkenError

_SCRIPT_TEMPLATE = """
$ErrorActionPreference = 'Stop'
[Console]::OutputEncoding = New-Object Text.UTF8Encoding $false
$in = ConvertFrom-Json $env:HARKEN_INPUT
try {{ ConvertTo-Json -Compress -InputObject @(& {{ {script} }}) }}
catch {{ [Console]::Error.WriteLine($_.Exception.Message); exit 1 }}
"""

APPS = "Get-StartApps | Select-Object Name, AppID"
BRIGHTNESS = "(Get-CimInstance -Namespace root/WMI WmiMonitorBrightness -ErrorAction Ignore).CurrentBrightness"
SET_BRIGHTNESS = """
$null = Get-CimInstance -Namespace root/WMI WmiMonitorBrightnessMethods |
    Invoke-CimMethod -MethodName WmiSetBrightness -Arguments @{ Timeout = [uint32]0; Brightness = [byte]$in.percent }
"""
CLIPBOARD = """
Add-Type -AssemblyName System.Windows.Forms
if (-not [Windows.Forms.Clipboard]::ContainsData('ExcludeClipboardContentFromMonitorProcessing')) {
    [Windows.Forms.Clipboard]::GetText()
}
"""
_MEDIA_SESSION = """
Add-Type -AssemblyName System.Runtime.WindowsRuntime
$asTask = [WindowsRuntimeSystemExtensions].GetMethods() | Where-Object {
    $_.Name -eq 'AsTask' -and $_.GetParameters().Count -eq 1 -and
    $_.GetParameters()[0].ParameterType.Name -eq 'IAsyncOperation`1'
} | Select-Object -First 1
function Await($operation, $type) { $asTask.MakeGenericMethod($type).Invoke($null, @($operation)).Result }
$manager = [Windows.Media.Control.GlobalSystemMediaTransportControlsSessionManager,Windows.Media,ContentType=WindowsRuntime]
$session = (Await ($manager::RequestAsync()) $manager).GetCurrentSession()
if (-not $session) { return }
"""  # noqa: E501
NOW_PLAYING = f"""{_MEDIA_SESSION}
$type = [Windows.Media.Control.GlobalSystemMediaTransportControlsSessionMediaProperties]
$track = Await ($session.TryGetMediaPropertiesAsync()) $type
@{{ title = $track.Title; artist = $track.Artist; playing = $session.GetPlaybackInfo().PlaybackStatus -eq 'Playing' }}
"""
CONTROL_MEDIA = f"""{_MEDIA_SESSION}
switch ($in.action) {{
    'play' {{ Await ($session.TryPlayAsync()) ([bool]) }}
    'pause' {{ Await ($session.TryPauseAsync()) ([bool]) }}
    'next' {{ Await ($session.TrySkipNextAsync()) ([bool]) }}
    'previous' {{ Await ($session.TrySkipPreviousAsync()) ([bool]) }}
}}
"""
# A toast requires an app ID registered in the Start menu; PowerShell's is registered on every Windows installation.
NOTIFY = r"""
$manager = [Windows.UI.Notifications.ToastNotificationManager,Windows.UI.Notifications,ContentType=WindowsRuntime]
$toast = $manager::GetTemplateContent('ToastText02')
$lines = $toast.GetElementsByTagName('text')
$null = $lines.Item(0).AppendChild($toast.CreateTextNode($in.title))
$null = $lines.Item(1).AppendChild($toast.CreateTextNode($in.body))
$from = '{1AC14E77-02E7-4E5D-B744-2EB1AE5198B7}\WindowsPowerShell\v1.0\powershell.exe'
$manager::CreateToastNotifier($from).Show([Windows.UI.Notifications.ToastNotification]::new($toast))
"""
# Creates a shortcut in the Startup directory, where the user can see and remove it.
MAKE_SHORTCUT = """
$link = (New-Object -ComObject WScript.Shell).CreateShortcut($in.path)
$link.TargetPath = $in.program
$link.Arguments = $in.arguments
$link.Save()
"""


def run_script(script: str, **values: object) -> list[Any]:
    """Run `script` with `values` as its `$in`, and return its non-null output objects."""
    argv = ["powershell.exe", "-NoProfile", "-NonInteractive", "-Command", _SCRIPT_TEMPLATE.format(script=script)]
    try:
        output = json.loads(subprocesses.run_program(argv, env={"HARKEN_INPUT": json.dumps(values)}, timeout=20))
    except json.JSONDecodeError as error:
        raise HarkenError("That needs PowerShell, which gave no answer.") from error
    return [item for item in output if item is not None]
