"""Stages -> passes -> source text. Pure: no device and no files."""
