//! SHA-1, for the WebSocket handshake.

pub fn digest(message: &[u8]) -> Vec<u8> {
    let mut padded = [message, &[0x80]].concat();
    padded.resize((padded.len() + 8).next_multiple_of(64) - 8, 0);
    padded.extend((message.len() as u64 * 8).to_be_bytes());

    let initial = [0x6745_2301, 0xefcd_ab89, 0x98ba_dcfe, 0x1032_5476, 0xc3d2_e1f0];
    padded.chunks(64).fold(initial, compress).into_iter().flat_map(u32::to_be_bytes).collect()
}

fn compress(state: [u32; 5], block: &[u8]) -> [u32; 5] {
    let mut words: Vec<_> = block.as_chunks().0.iter().copied().map(u32::from_be_bytes).collect();
    for i in 16..80 {
        words.push((words[i - 3] ^ words[i - 8] ^ words[i - 14] ^ words[i - 16]).rotate_left(1));
    }
    let mixed = words.into_iter().enumerate().fold(state, |[a, b, c, d, e], (round, word)| {
        let (mix, constant) = match round / 20 {
            0 => ((b & c) | (!b & d), 0x5a82_7999),
            1 => (b ^ c ^ d, 0x6ed9_eba1),
            2 => ((b & c) | (b & d) | (c & d), 0x8f1b_bcdc),
            _ => (b ^ c ^ d, 0xca62_c1d6),
        };
        let sum = [mix, e, constant, word].into_iter().fold(a.rotate_left(5), u32::wrapping_add);
        [sum, a, b.rotate_left(30), c, d]
    });
    std::array::from_fn(|i| state[i].wrapping_add(mixed[i]))
}
