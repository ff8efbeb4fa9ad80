"""Scaffolds, lints and inspects Ralph projects."""
