//! Address classes, as a pure function: nothing here opens a socket.

use std::net::{IpAddr, Ipv4Addr};

use http_client::is_public;

fn assert_all(public: bool, addresses: &str) {
    for address in addresses.split_whitespace() {
        assert_eq!(is_public(address.parse().unwrap()), public, "{address}");
    }
}

#[test]
fn special_ipv4_blocks_are_refused_from_edge_to_edge_in_every_form() {
    let blocks = "0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 \
        192.0.0.0/24 192.0.2.0/24 192.88.99.0/24 192.168.0.0/16 198.18.0.0/15 198.51.100.0/24 \
        203.0.113.0/24 224.0.0.0/3";
    for block in blocks.split_whitespace() {
        let (network, bits) = block.split_once('/').unwrap();
        let first = network.parse::<Ipv4Addr>().unwrap().to_bits();
        let last = first | u32::MAX >> bits.parse::<u32>().unwrap();
        for inside in [first, last].map(Ipv4Addr::from_bits) {
            assert_all(false, &format!("{inside} ::ffff:{inside} 64:ff9b::{inside}"));
        }
        for outside in [first.checked_sub(1), last.checked_add(1)].into_iter().flatten() {
            assert!(is_public(IpAddr::V4(outside.into())), "beside {block}");
        }
    }
}

#[test]
fn ipv6_outside_global_unicast_is_refused() {
    assert_all(false, ":: ::1 fc00::1 fdff::1 fe80::1 fec0::1 ff02::1 100::1 1fff::1 4000::");
    assert_all(false, "64:ff9b:1::1 ::ffff:0:1.2.3.4 ::1.2.3.4");
}

#[test]
fn special_blocks_inside_global_unicast_are_refused() {
    assert_all(false, "2001::1 2001:1ff::1 2001:db8::1 2002:102:304::1 3fff::1 3fff:fff::1");
}

#[test]
fn public_addresses_pass_in_every_form() {
    assert_all(true, "1.2.3.4 ::ffff:1.2.3.4 64:ff9b::1.2.3.4");
    assert_all(true, "2000:: 2001:200::1 2001:db9::1 2003::1 2a00::1 3fff:1000::1");
}
