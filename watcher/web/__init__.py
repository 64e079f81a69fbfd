"""The dashboard, and the API, feed and metrics beside it."""
