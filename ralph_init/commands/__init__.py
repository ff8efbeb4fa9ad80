"""One module for each command. Each exposes a Click command named `command`."""
