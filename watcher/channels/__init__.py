"""Sending: one attempt at a time, to people and to programs. Retrying is the caller's job."""
