"""Checking sites, raising alerts and delivering them. `watcher check` and the daemon both run this."""
