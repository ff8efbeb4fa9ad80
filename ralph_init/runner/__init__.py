"""The Ralph loop. Standard library only; start reading at loop.py."""
