"""Constant scripts in JavaScript for Automation.

Values are passed as JSON in an environment variable, available as `input`, and never interpolated into the source.
"""

import json
from typing import Any

from assistant.desktop import subprocesses

_SCRIPT_TEMPLATE = """
ObjC.import('AppKit');
const input = JSON.parse($.NSProcessInfo.processInfo.environment.objectForKey('HARKEN_INPUT').js);
const mac = Application.currentApplication();
mac.includeStandardAdditions = true;
const running = id => $.NSRunningApplication.runningApplicationsWithBundleIdentifier(id).js;
JSON.stringify((() => {{ {script} }})() ?? null);
"""

VOLUME = "return mac.getVolumeSettings();"
SET_VOLUME = "mac.setVolume(null, input);"
_FIND_PLAYER = """
const ids = ['com.spotify.client', 'com.apple.Music'];
const players = ids.filter(id => running(id).length).map(id => Application(id));
const player = players.find(p => p.playerState() == 'playing') ?? players[0];
if (!player) return null;
"""
NOW_PLAYING = f"""{_FIND_PLAYER}
if (player.playerState() == 'stopped') return {{title: '', artist: '', playing: false}};
const track = player.currentTrack;
return {{title: track.name(), artist: track.artist(), playing: player.playerState() == 'playing'}};
"""
CONTROL_MEDIA = f"""{_FIND_PLAYER}
player[{{play: 'play', pause: 'pause', next: 'nextTrack', previous: 'previousTrack'}}[input.action]]();
return true;
"""
# `terminate` sends the same request as the Quit menu item.
QUIT = "return running(input.id).map(app => app.terminate).length > 0;"
IS_RUNNING = "return running(input.id).length > 0;"
FRONT_APP = "return $.NSWorkspace.sharedWorkspace.frontmostApplication.processIdentifier;"
POWER = "Application('System Events')[{suspend: 'sleep', shutdown: 'shutDown', restart: 'restart'}[input.action]]();"
CLIPBOARD = """
const board = $.NSPasteboard.generalPasteboard;
if ((ObjC.deepUnwrap(board.types) ?? []).includes('org.nspasteboard.ConcealedType')) return '';
return board.stringForType('public.utf8-plain-text').js ?? '';
"""
NOTIFY = "mac.displayNotification(input.body, {withTitle: input.title});"
# The window list gives the order of the processes without Screen Recording permission; System Events gives the rest.
LIST_WINDOWS = """
ObjC.import('CoreGraphics');
const onScreen = ObjC.deepUnwrap(ObjC.castRefToObject($.CGWindowListCopyWindowInfo(1, 0)));
const order = onScreen.filter(info => info.kCGWindowLayer == 0).map(info => info.kCGWindowOwnerPID);
const rank = pid => order.includes(pid) ? order.indexOf(pid) : order.length;
return Application('System Events').processes.whose({backgroundOnly: false})().flatMap(process => {
    const pid = process.unixId(), bundle = process.bundleIdentifier() ?? '', frontmost = process.frontmost();
    return process.windows().map((window, index) => {
        const minimized = window.attributes['AXMinimized'].value();
        return {pid, bundle, minimized, title: window.name() ?? '', focused: frontmost && index == 0 && !minimized};
    });
}).sort((first, second) => rank(first.pid) - rank(second.pid));
"""
_FIND_WINDOW = """
const process = Application('System Events').processes.whose({unixId: input.pid})()[0];
const window = process?.windows().find(window => (window.name() ?? '') == input.title);
if (!window) return null;
"""
FOCUS_WINDOW = f"""{_FIND_WINDOW}
window.attributes['AXMinimized'].value = false;
window.actions['AXRaise'].perform();
process.frontmost = true;
return [];
"""
CLOSE_WINDOW = f"{_FIND_WINDOW}window.buttons.whose({{subrole: 'AXCloseButton'}})[0].click(); return [];"
MINIMIZE_WINDOW = f"{_FIND_WINDOW}window.attributes['AXMinimized'].value = true; return [];"
SET_WINDOW_FRAME = f"""{_FIND_WINDOW}
const previous = [...window.position(), ...window.size()];
window.position = input.frame.slice(0, 2);
window.size = input.frame.slice(2);
return previous;
"""
# AppKit's origin is the bottom left of the primary screen, and that of the accessibility interface is the top left.
WORK_AREA = """
const {origin, size} = $.NSScreen.mainScreen.visibleFrame;
const top = $.NSScreen.screens.js[0].frame.size.height - origin.y - size.height;
return [origin.x, top, size.width, size.height].map(Math.round);
"""


def run_script(script: str, stdin: str = "", /, **values: object) -> Any:
    """Run `script` with `values` as its `input`, and return its JSON-decoded result."""
    argv = ["osascript", "-l", "JavaScript", "-e", _SCRIPT_TEMPLATE.format(script=script)]
    return json.loads(subprocesses.run_program(argv, stdin=stdin, env={"HARKEN_INPUT": json.dumps(values)}, timeout=30))
