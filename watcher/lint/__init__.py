"""Mistakes in one file. Pure: bytes in, remarks out."""
