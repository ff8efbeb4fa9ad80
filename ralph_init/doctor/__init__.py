"""Finds out, without calling a model, whether the loop can run here."""
