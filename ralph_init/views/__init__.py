"""Ways to look at a project's runs: `status`, `status --watch` and `report`. All only read."""
