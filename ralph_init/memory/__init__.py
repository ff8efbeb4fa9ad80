"""What `ralph-init memory` does. The store itself is in `runner/memory`."""
