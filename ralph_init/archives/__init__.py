"""What `ralph-init archive` does with earlier runs. The loop's part is runner/repo/archive.py."""
