"""World JSON. docs/world-json.md describes the format."""
