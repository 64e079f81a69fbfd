"""The address guard. Redirects, sitemaps and DNS answers come from strangers."""

from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address

# Not reachable from the internet, though some releases of Python call them global.
_RESERVED_V4 = (IPv4Network("192.0.0.0/24"), IPv4Network("192.88.99.0/24"))
_RESERVED_V6 = (IPv6Network("2001::/23"), IPv6Network("3fff::/20"))  # the first holds Teredo
_GLOBAL_UNICAST = IPv6Network("2000::/3")
_NAT64 = IPv6Network("64:ff9b::/96")
_ISATAP_MARKS = (0x0000_5EFE, 0x0200_5EFE)


def permits(address: str, host: str, *, trusted_host: str | None = None, allow_private: bool = False) -> bool:
    """Whether we may connect to `address`, which `host` resolved to.

    `trusted_host` is the host of the site, if the operator typed it. It earns an exception only where
    nobody else chooses what it stands for: as an address, or as `localhost`.
    """
    if allow_private:
        return True
    if host == trusted_host == address:
        return True
    try:
        parsed = ip_address(address)
    except ValueError:
        return False
    if host == trusted_host == "localhost" and parsed.is_loopback:
        return True
    return _public_v4(parsed) if isinstance(parsed, IPv4Address) else _public_v6(parsed)


def is_private_host(host: str) -> bool:
    """Whether trust makes a difference to it: it is `localhost`, or an address that is not public."""
    if not (host[-1:].isdigit() or ":" in host):  # a name, as nearly all of a large list are
        return host == "localhost"
    try:
        ip_address(host)
    except ValueError:
        return False
    return not permits(host, host)


def _public_v4(address: IPv4Address) -> bool:
    return address.is_global and not address.is_multicast and not any(address in n for n in _RESERVED_V4)


def _public_v6(address: IPv6Address) -> bool:
    tail = IPv4Address(int(address) & 0xFFFF_FFFF)
    if address.ipv4_mapped or address in _NAT64:
        return _public_v4(tail)
    if address.sixtofour:
        return _public_v4(address.sixtofour)
    if (int(address) >> 32) & 0xFFFF_FFFF in _ISATAP_MARKS and not _public_v4(tail):
        return False
    return address in _GLOBAL_UNICAST and address.is_global and not any(address in n for n in _RESERVED_V6)
