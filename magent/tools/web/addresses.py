"""Which addresses are on the public internet. No I/O."""

from ipaddress import IPv4Address, IPv6Address, IPv6Network, ip_address, ip_network

_GLOBAL_UNICAST = IPv6Network("2000::/3")
_NAT64 = IPv6Network("64:ff9b::/96")
# Python calls these global: one in older releases, the other is Azure's host agent.
_INTERNAL = (ip_network("192.0.0.0/24"), ip_network("168.63.129.16/32"))


def is_public(text: str) -> bool:
    address = ip_address(text)
    if isinstance(address, IPv6Address):
        if inner := _carried_inside(address):
            return is_public(str(inner))
        return address in _GLOBAL_UNICAST and address.is_global
    internal = any(address in network for network in _INTERNAL)
    return address.is_global and not address.is_multicast and not internal


def _carried_inside(address: IPv6Address) -> IPv4Address | None:
    if address in _NAT64:
        return IPv4Address(address.packed[-4:])
    return address.ipv4_mapped or address.sixtofour
