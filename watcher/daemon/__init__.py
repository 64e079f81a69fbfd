"""The service: APScheduler's ticks, signals, and systemd."""
