"""The spec linter."""
