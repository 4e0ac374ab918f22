//! The address policy: which addresses a fetch or a browser may connect to.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::str::FromStr;

use ipnet::{IpNet, Ipv4Net, Ipv6Net};
use url::{Host, Url};

const fn v4(a: u8, b: u8, c: u8, prefix: u8) -> Ipv4Net {
    Ipv4Net::new_assert(Ipv4Addr::new(a, b, c, 0), prefix)
}

const fn v6(a: u16, b: u16, prefix: u8) -> Ipv6Net {
    Ipv6Net::new_assert(Ipv6Addr::new(a, b, 0, 0, 0, 0, 0, 0), prefix)
}

/// IANA's special-purpose ranges that are not globally reachable, then multicast and the reserved rest.
const SPECIAL_V4: [Ipv4Net; 14] = [
    v4(0, 0, 0, 8),
    v4(10, 0, 0, 8),
    v4(100, 64, 0, 10),
    v4(127, 0, 0, 8),
    v4(169, 254, 0, 16),
    v4(172, 16, 0, 12),
    v4(192, 0, 0, 24),
    v4(192, 0, 2, 24),
    v4(192, 88, 99, 24),
    v4(192, 168, 0, 16),
    v4(198, 18, 0, 15),
    v4(198, 51, 100, 24),
    v4(203, 0, 113, 24),
    v4(224, 0, 0, 3),
];
const GLOBAL_V6: Ipv6Net = v6(0x2000, 0, 3);
/// Within that: protocol assignments with Teredo, documentation, and 6to4, which can carry any IPv4 address.
const SPECIAL_V6: [Ipv6Net; 4] = [v6(0x2001, 0, 23), v6(0x2001, 0xdb8, 32), v6(0x2002, 0, 16), v6(0x3fff, 0, 20)];
/// An IPv6-only network reaches IPv4 hosts through this prefix.
const NAT64: Ipv6Net = v6(0x64, 0xff9b, 96);

fn is_public(address: IpAddr) -> bool {
    match address {
        IpAddr::V4(address) => !SPECIAL_V4.iter().any(|range| range.contains(&address)),
        IpAddr::V6(address) if NAT64.contains(&address) => is_public(Ipv4Addr::from(address.to_bits() as u32).into()),
        IpAddr::V6(address) => GLOBAL_V6.contains(&address) && !SPECIAL_V6.iter().any(|range| range.contains(&address)),
    }
}

/// A name or a range of addresses, such as an entry of `ALLOW_HOSTS`.
#[derive(Clone, Debug)]
pub(crate) enum Hosts {
    Name(String),
    Range(IpNet),
}

impl FromStr for Hosts {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        if let Ok(range) = text.parse().or_else(|_| text.parse::<IpAddr>().map(IpNet::from)) {
            return Ok(Self::Range(range));
        }
        match Host::parse(text) {
            Ok(Host::Ipv6(address)) => Ok(Self::Range(IpAddr::from(address).into())),
            Ok(Host::Domain(name)) if !name.contains('*') => Ok(Self::Name(name)),
            // An empty variable lists nothing.
            _ if text.is_empty() => Ok(Self::Name(String::new())),
            _ => Err("not a host name, an address or a CIDR range".into()),
        }
    }
}

#[derive(Clone, Default)]
pub(super) struct AddressPolicy {
    pub(super) exemptions: Vec<Hosts>,
    /// These are refused even if they are public.
    pub(super) barred: Vec<Hosts>,
    /// The forward proxy through which they are reached.
    pub(super) proxy: Option<Url>,
}

impl AddressPolicy {
    /// Whether `host`, which resolved to `address`, may be reached.
    pub(super) fn allows(&self, host: &str, address: IpAddr) -> bool {
        let covers = |hosts: &Hosts| match hosts {
            Hosts::Name(name) => name.trim_end_matches('.').eq_ignore_ascii_case(host.trim_end_matches('.')),
            Hosts::Range(range) => range.contains(&address),
        };
        !self.barred.iter().any(covers) && (is_public(address) || self.exemptions.iter().any(covers))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The address of a URL's host, however it is spelled.
    fn address(host: &str) -> IpAddr {
        match Host::parse(host).unwrap() {
            Host::Ipv4(address) => address.into(),
            Host::Ipv6(address) => address.into(),
            Host::Domain(name) => panic!("{name} was not read as an address"),
        }
    }

    #[test]
    fn only_public_addresses_are_allowed() {
        let refused = "127.0.0.1 127.1 2130706433 0x7f.1 0177.0.0.1 １２７.0.0.1 0 10.0.0.1 172.16.0.1 172.31.255.255 192.168.1.1 \
            169.254.169.254 0xa9fea9fe 100.64.0.1 198.18.0.1 192.0.0.8 203.0.113.9 224.0.0.1 255.255.255.255 [::] [::1] [::127.0.0.1] \
            [::ffff:127.0.0.1] [::ffff:a00:1] [::ffff:8.8.8.8] [fe80::1] [fc00::1] [fd00:ec2::254] [ff02::1] [64:ff9b::a00:1] \
            [64:ff9b:1::1] [2002:7f00:1::] [2001::1] [2001:db8::1]";
        let allowed = "8.8.8.8 172.15.255.255 172.32.0.0 100.128.0.0 223.255.255.255 [2606:4700::1] [64:ff9b::808:808]";
        for (hosts, expected) in [(refused, false), (allowed, true)] {
            for host in hosts.split_whitespace() {
                assert_eq!(AddressPolicy::default().allows(host, address(host)), expected, "{host}");
            }
        }
    }

    #[test]
    fn exemptions_are_names_addresses_and_ranges() {
        let exemptions =
            ["Wiki.internal", " 10.1.0.0/16", "192.168.0.9", "::1"].map(|text| text.parse().unwrap()).into();
        let policy = AddressPolicy {
            exemptions,
            barred: ["site.test", "8.8.4.4"].map(|text| text.parse().unwrap()).into(),
            proxy: None,
        };
        let allows = |host, at| policy.allows(host, address(at));
        assert!(
            allows("wiki.internal", "10.9.9.9")
                && allows("x", "10.1.2.3")
                && allows("x", "192.168.0.9")
                && allows("x", "[::1]")
        );
        assert!(!allows("a.wiki.internal", "10.9.9.9") && !allows("x", "10.2.0.0") && !allows("x", "192.168.0.8"));
        assert!(allows("x", "8.8.8.8") && !allows("Site.test.", "8.8.8.8") && !allows("x", "8.8.4.4"));
        assert!(["10.0.0.0/33", "a b", "host:80", "*.internal"].iter().all(|text| text.parse::<Hosts>().is_err()));
    }
}
