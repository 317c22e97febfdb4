"""Settings for the MCP project's reference servers, which must be on the PATH.

pip install mcp-server-time mcp-server-git  # The second needs Git 2.42 or newer.
npm install --global @modelcontextprotocol/server-filesystem
"""

import shlex


def build_server_settings(workspace):
    commands = {
        "Time": ["mcp-server-time", "--local-timezone", "Etc/UTC"],
        "Files": ["mcp-server-filesystem", str(workspace)],
        "Git": ["mcp-server-git", "--repository", str(workspace)],
    }
    return [{"name": name, "command": shlex.join(command)} for name, command in commands.items()]
