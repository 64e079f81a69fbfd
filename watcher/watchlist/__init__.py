"""Which sites are watched, and how."""
