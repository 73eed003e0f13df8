//! Where to call for servers on the player's own network: the `browser_lan` convar.

use std::net::{Ipv4Addr, SocketAddrV4};

const LIMIT: usize = 256;

/// Reads words like `127.0.0.1:27015-27020`.
pub fn places(setting: &str) -> Result<Vec<SocketAddrV4>, String> {
    let mut places = Vec::new();
    for word in setting.split([' ', ',']).filter(|word| !word.is_empty()) {
        let read = || {
            let (host, ports) = word.split_once(':')?;
            let (first, last) = ports.split_once('-').unwrap_or((ports, ports));
            let (first, last) = (first.parse::<u16>().ok()?, last.parse().ok()?);
            let host: Ipv4Addr = host.parse().ok()?;
            (0 < first && first <= last).then_some((host, first..=last))
        };
        let (host, ports) = read().ok_or(format!(
            "browser_lan has \"{word}\", which is not IP:PORT or IP:FIRST-LAST"
        ))?;
        if places.len() + ports.len() > LIMIT {
            return Err(format!("browser_lan names more than {LIMIT} ports"));
        }
        places.extend(ports.map(|port| SocketAddrV4::new(host, port)));
    }
    match places.is_empty() {
        true => Err("browser_lan names no address".into()),
        false => Ok(places),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_expand_and_nonsense_is_named() {
        let found = places("127.0.0.1:5-6, 127.0.0.2:9").unwrap();
        let spelled = Vec::from_iter(found.iter().map(ToString::to_string));
        assert_eq!(spelled, ["127.0.0.1:5", "127.0.0.1:6", "127.0.0.2:9"]);
        for wrong in [
            "",
            "127.0.0.1",
            "127.0.0.1:6-5",
            "127.0.0.1:0",
            "a:1",
            "127.0.0.1:1-300",
        ] {
            assert!(places(wrong).unwrap_err().starts_with("browser_lan"));
        }
    }
}
