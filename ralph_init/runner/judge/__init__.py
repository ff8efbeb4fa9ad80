"""Decides whether work is kept. Nothing that an agent says counts."""
