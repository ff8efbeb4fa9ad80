"""The files that users write: task files, the progress log and specs."""
