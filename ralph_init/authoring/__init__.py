"""Adds, splits and drafts specs."""
