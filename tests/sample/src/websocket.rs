//! A WebSocket echo server (RFC 6455), without extensions.

use std::io::{self, Read, Write};

use crate::http::Request;
use crate::{base64, sha1};

const KEY_SUFFIX: &str = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11";
const MAX_FRAME_BYTES: u64 = 16 * 1024 * 1024;

// A frame's first byte. Only data frames may lack FINAL.
const FINAL: u8 = 0x80;
const CLOSE: u8 = FINAL | 0x8;
const PING: u8 = FINAL | 0x9;
const PONG: u8 = FINAL | 0xa;
// In its second byte.
const MASKED: u8 = 0x80;

const PROTOCOL_ERROR: u16 = 1002;
const TOO_BIG: u16 = 1009;

/// The response that accepts `request` and its first subprotocol, if it asks for a WebSocket.
pub fn handshake(request: &Request) -> Option<String> {
    let upgrades = request.method == "GET"
        && request.says("connection", "upgrade")
        && request.says("upgrade", "websocket")
        && request.says("sec-websocket-version", "13");
    let key = request.values("sec-websocket-key").next().filter(|_| upgrades)?;
    let accept = base64::encode(&sha1::digest(format!("{key}{KEY_SUFFIX}").as_bytes()));
    let offer = request.values("sec-websocket-protocol").find(|name| !name.is_empty());
    let protocol = offer.map(|name| format!("Sec-WebSocket-Protocol: {name}\r\n"));
    Some(format!(
        "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\
         Sec-WebSocket-Accept: {accept}\r\n{}\r\n",
        protocol.unwrap_or_default()
    ))
}

/// Echoes frame by frame, so a fragmented message comes back in the same fragments.
pub fn echo(input: &mut impl Read, output: &mut impl Write) -> io::Result<()> {
    loop {
        let [kind, size] = read_array(input)?;
        let length = match size & !MASKED {
            126 => u16::from_be_bytes(read_array(input)?).into(),
            127 => u64::from_be_bytes(read_array(input)?),
            length => length.into(),
        };
        if size & MASKED == 0 {
            return send(output, CLOSE, &PROTOCOL_ERROR.to_be_bytes());
        }
        if length > MAX_FRAME_BYTES {
            return send(output, CLOSE, &TOO_BIG.to_be_bytes());
        }
        let mask: [u8; 4] = read_array(input)?;
        let mut payload = vec![0; length as usize];
        input.read_exact(&mut payload)?;
        payload.iter_mut().zip(mask.iter().cycle()).for_each(|(byte, mask)| *byte ^= mask);

        match kind {
            // A continuation, text or binary.
            _ if kind & !FINAL <= 2 => send(output, kind, &payload)?,
            PING if length < 126 => send(output, PONG, &payload)?,
            PONG if length < 126 => {}
            CLOSE if length < 126 => return send(output, CLOSE, &payload),
            _ => return send(output, CLOSE, &PROTOCOL_ERROR.to_be_bytes()),
        }
    }
}

fn read_array<const N: usize>(input: &mut impl Read) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    input.read_exact(&mut bytes).map(|()| bytes)
}

fn send(output: &mut impl Write, kind: u8, payload: &[u8]) -> io::Result<()> {
    let size = match payload.len() {
        length @ ..126 => vec![length as u8],
        length @ ..0x1_0000 => [&[126], &(length as u16).to_be_bytes()[..]].concat(),
        length => [&[127], &(length as u64).to_be_bytes()[..]].concat(),
    };
    output.write_all(&[&[kind], &size[..], payload].concat())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn answer(mut frames: &[u8]) -> Vec<u8> {
        let mut output = Vec::new();
        echo(&mut frames, &mut output).unwrap();
        output
    }

    #[test]
    fn the_handshake_proves_the_key_and_takes_the_first_subprotocol() {
        let head = "GET /socket HTTP/1.1\r\nConnection: keep-alive, Upgrade\r\n\
            Upgrade: websocket\r\nSec-WebSocket-Version: 13\r\nSec-WebSocket-Protocol: b, a\r\n\
            Sec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==\r\n\r\n";
        let request = Request::read(&mut head.as_bytes(), &mut io::sink()).unwrap();
        let end = "Accept: s3pPLMBiTxaQ9kYGzzhZRbK+xOo=\r\nSec-WebSocket-Protocol: b\r\n\r\n";
        assert!(handshake(&request).unwrap().ends_with(end));
    }

    #[test]
    fn text_ping_and_close_are_answered_unmasked() {
        let frames = b"\x81\x82\x20\0\0\0Hi\x89\x81\0\0\0\0p\x88\x82\0\0\0\0\x03\xe8";
        assert_eq!(answer(frames), b"\x81\x02hi\x8a\x01p\x88\x02\x03\xe8");
    }

    #[test]
    fn broken_frames_close_the_socket() {
        assert_eq!(answer(b"\x81\x02hi"), b"\x88\x02\x03\xea");
        assert_eq!(answer(b"\x83\x80\0\0\0\0"), b"\x88\x02\x03\xea");
        assert_eq!(answer(b"\x82\xff\x7f\0\0\0\0\0\0\0"), b"\x88\x02\x03\xf1");
    }
}
