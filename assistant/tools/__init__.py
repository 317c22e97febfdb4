"""Tool registry and MCP client."""
