//! Which IP addresses belong to the public internet.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

const SPECIAL_V4: [(Ipv4Addr, u32); 14] = [
    (Ipv4Addr::new(0, 0, 0, 0), 8),       // this network
    (Ipv4Addr::new(10, 0, 0, 0), 8),      // private
    (Ipv4Addr::new(100, 64, 0, 0), 10),   // carrier-grade NAT
    (Ipv4Addr::new(127, 0, 0, 0), 8),     // loopback
    (Ipv4Addr::new(169, 254, 0, 0), 16),  // link-local
    (Ipv4Addr::new(172, 16, 0, 0), 12),   // private
    (Ipv4Addr::new(192, 0, 0, 0), 24),    // protocol assignments
    (Ipv4Addr::new(192, 0, 2, 0), 24),    // documentation
    (Ipv4Addr::new(192, 88, 99, 0), 24),  // 6to4 relays
    (Ipv4Addr::new(192, 168, 0, 0), 16),  // private
    (Ipv4Addr::new(198, 18, 0, 0), 15),   // benchmarking
    (Ipv4Addr::new(198, 51, 100, 0), 24), // documentation
    (Ipv4Addr::new(203, 0, 113, 0), 24),  // documentation
    (Ipv4Addr::new(224, 0, 0, 0), 3),     // multicast, reserved and broadcast
];

const GLOBAL_UNICAST: (Ipv6Addr, u32) = (prefix(0x2000, 0), 3);
const NAT64: (Ipv6Addr, u32) = (prefix(0x64, 0xff9b), 96);

/// The special blocks inside [`GLOBAL_UNICAST`].
const SPECIAL_V6: [(Ipv6Addr, u32); 4] = [
    (prefix(0x2001, 0), 23),     // protocol assignments, Teredo among them
    (prefix(0x2001, 0xdb8), 32), // documentation
    (prefix(0x2002, 0), 16),     // 6to4
    (prefix(0x3fff, 0), 20),     // documentation
];

const fn prefix(first: u16, second: u16) -> Ipv6Addr {
    Ipv6Addr::new(first, second, 0, 0, 0, 0, 0, 0)
}

/// Says whether `address` is public unicast. IPv4-mapped and NAT64 addresses are judged by the
/// IPv4 address inside, since that is where a connection to them ends.
pub fn is_public(address: IpAddr) -> bool {
    match address.to_canonical() {
        IpAddr::V4(address) => !SPECIAL_V4.iter().any(|(network, bits)| {
            (address.to_bits() ^ network.to_bits()).leading_zeros() >= *bits
        }),
        IpAddr::V6(address) => {
            let within = |(network, bits): (Ipv6Addr, u32)| {
                (address.to_bits() ^ network.to_bits()).leading_zeros() >= bits
            };
            if within(NAT64) {
                let [.., a, b, c, d] = address.octets();
                return is_public([a, b, c, d].into());
            }
            within(GLOBAL_UNICAST) && !SPECIAL_V6.into_iter().any(within)
        }
    }
}
