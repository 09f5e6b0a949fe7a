"""Where the station listens, who may send to it, and where its results go."""

import ipaddress
import re
from dataclasses import dataclass
from typing import Self

from tbscan.errors import TbscanError


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def check_ae_title(title: str) -> str:
    if not re.fullmatch(r"[ -\[\]-~]{1,16}", title) or not title.strip():
        raise TbscanError(f"'{title}' is no AE title, which has 1 to 16 plain ASCII characters.")
    return title.strip()


@dataclass(frozen=True)
class Sender:
    """An AE title is only what a sender calls itself, so an address is always needed."""

    network: ipaddress.IPv4Network | ipaddress.IPv6Network
    title: str = ""

    @classmethod
    def parse(cls, text: str) -> Self:
        title, _, address = text.rpartition("@")
        try:
            network = ipaddress.ip_network(address, strict=False)
        except ValueError:
            raise TbscanError(
                f"'{text}' is no sender. Give an IP address or a network, with an AE title if you "
                "like: 192.168.1.20, 192.168.1.0/24 or XRAY@192.168.1.20."
            ) from None
        return cls(network, title and check_ae_title(title))

    def matches(self, title: str, address: str) -> bool:
        ip = ipaddress.ip_address(address)
        ip = getattr(ip, "ipv4_mapped", None) or ip
        return ip in self.network and self.title in ("", title.strip())


@dataclass(frozen=True)
class Pacs:
    title: str
    host: str
    port: int

    @classmethod
    def parse(cls, text: str) -> Self:
        found = re.fullmatch(r"(.+)@\[?([^@\]\s]+)\]?:([0-9]{1,5})", text)
        if not found or not 0 < int(found[3]) < 65536:
            raise TbscanError(f"'{text}' is no PACS address. Write it as ARCHIVE@192.168.1.5:104.")
        return cls(check_ae_title(found[1]), found[2], int(found[3]))
