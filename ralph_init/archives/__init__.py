"""What `ralph-init archive` does with earlier runs. The loop's own part is runner/archive.py."""
