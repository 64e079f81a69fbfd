"""Frozen values that the other packages pass between them."""
