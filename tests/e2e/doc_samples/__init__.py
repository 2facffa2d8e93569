"""Finds the code blocks of the README and docs, and runs them. See docs/building.md."""
