"""Ops that keep or change state, and so take more than one call to test."""
