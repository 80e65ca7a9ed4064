"""Networks, named so that two can be compared while no address is kept."""

from ipaddress import IPv6Address, ip_address, ip_network

from django.utils.crypto import salted_hmac

PREFIX_BITS = {4: 24, 6: 48}


def network_of(address: str) -> str:
    """The address family, then a keyed hash of the /24 or /48. All unreadable addresses are one network."""
    try:
        parsed = ip_address(address.partition("%")[0])
    except ValueError:
        return "4:unknown"
    if isinstance(parsed, IPv6Address):
        # A 6to4 address hands one IPv4 address a whole /48, so a /24 would count as 256 networks.
        parsed = parsed.ipv4_mapped or parsed.sixtofour or parsed
    block = ip_network((parsed, PREFIX_BITS[parsed.version]), strict=False)
    digest = salted_hmac("barnraise.network", str(block), algorithm="sha256").hexdigest()
    return f"{parsed.version}:{digest[:16]}"
