"""The ways in for MCP clients and for Python scripts."""
