"""Run `benchmarks/run`. docs/performance.md has the method and the figures."""
