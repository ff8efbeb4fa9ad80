"""Telling secrets from other text, and keeping them out of all that the loop writes."""
