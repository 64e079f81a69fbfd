from datetime import UTC, datetime, timedelta


class FakeClock:
    """Stands still until a test moves it. It starts at the real time, which webhook receivers check."""

    def __init__(self):
        self.now = datetime.now(UTC).replace(microsecond=0)

    def __call__(self):
        return self.now

    def advance(self, **delta):
        self.now += timedelta(**delta)
