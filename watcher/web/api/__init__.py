"""The JSON API. Its items have the same keys as what the commands print."""
