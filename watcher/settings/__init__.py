"""The settings file: its keys, its secrets, and its values as plain dataclasses."""
