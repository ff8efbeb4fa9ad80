"""Everything that touches git: the workspaces, and the way from there to the branch."""
