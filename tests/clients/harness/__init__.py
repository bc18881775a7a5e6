"""Installs, runs and judges the programs."""
