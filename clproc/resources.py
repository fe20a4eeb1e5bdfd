"""Finds the data folders that ship with clproc."""

from pathlib import Path


def data_folder(name: str) -> Path:
    """`kernels` or `presets`: inside the package in a wheel, beside it in a checkout."""
    package = Path(__file__).resolve().parent
    inside = package / name
    return inside if inside.is_dir() else package.parent / name
