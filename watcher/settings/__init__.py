"""The settings file. Its values are plain dataclasses, so that pydantic loads only when there is a file."""
