"""`ralph-init demo`: the real loop on a small example, with a script in place of the agent."""
