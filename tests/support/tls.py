"""A certificate authority for tests, and server contexts that are good or faulty."""

import ssl
from datetime import UTC, datetime, timedelta

import trustme


class Authority:
    """Set SSL_CERT_FILE to `file` to trust it."""

    def __init__(self, folder):
        self._ca = trustme.CA()
        self.file = folder / "authority.pem"
        self._ca.cert_pem.write_to_path(self.file)

    def context(self, *names, expired=False):
        now = datetime.now(UTC)
        dates = {"not_before": now - timedelta(days=9), "not_after": now - timedelta(days=1)}
        certificate = self._ca.issue_cert(*names or ("127.0.0.1", "localhost"), **dates if expired else {})
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        certificate.configure_cert(context)
        return context
