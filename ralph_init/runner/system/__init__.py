"""Processes, signals, the sandbox and the lock."""
