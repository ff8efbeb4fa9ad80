"""Sets up and upgrades projects: questions become answers, files, then one commit."""
