//! Damages good input, for the tests of parsers. `BERTH_FUZZ_CASES` makes a run longer than the tests' own.

use std::{
    fmt::Write,
    panic::{AssertUnwindSafe, catch_unwind},
};

use rand::{RngExt, SeedableRng, rngs::StdRng, seq::IndexedRandom};

const USUAL_CASES: u64 = 2_000;
const WORDS: [&str; 28] = [
    "",
    "0",
    "-1",
    "1e308",
    "1e-400",
    "0.0000000001",
    "4294967296",
    "9223372036854775807",
    "99999999999999999999999999999999999999",
    "8Ei",
    "1E",
    ".nan",
    "null",
    "true",
    "[]",
    "{}",
    "&a ",
    "*a",
    "---\n",
    "\n",
    "\r\n",
    "\"",
    "\\",
    "${",
    "../",
    "é",
    "\u{feff}",
    "\0",
];

/// Has `accepts` read damaged copies of `samples`. It must not panic, and some copies must get through
/// and some not, or the run has shown nothing.
pub fn fuzz(samples: &[impl AsRef<[u8]>], accepts: impl Fn(&[u8]) -> bool) {
    let cases = std::env::var("BERTH_FUZZ_CASES")
        .ok()
        .and_then(|cases| cases.parse().ok())
        .unwrap_or(USUAL_CASES);
    let (mut accepted, mut panics) = (0, String::new());
    for (seed, sample) in (0..cases).zip(samples.iter().cycle()) {
        let (mut random, mut bytes) = (StdRng::seed_from_u64(seed), sample.as_ref().to_vec());
        for _ in 0..random.random_range(1..=3) {
            damage(&mut bytes, &mut random);
        }
        match catch_unwind(AssertUnwindSafe(|| accepts(&bytes))) {
            Ok(is_accepted) => accepted += u64::from(is_accepted),
            Err(_) => drop(writeln!(panics, "b\"{}\"", bytes.escape_ascii())),
        }
    }
    assert!(panics.is_empty(), "these inputs panic:\n{panics}");
    assert!((1..cases).contains(&accepted), "{accepted} of {cases} were accepted");
}

fn damage(bytes: &mut Vec<u8>, random: &mut StdRng) {
    let start = random.random_range(0..=bytes.len());
    let span = start..bytes.len().min(start + random.random_range(0..8));
    let word = WORDS.choose(random).copied().unwrap_or_default().as_bytes().to_vec();
    let (span, with) = match random.random_range(0..6) {
        0 => (span, word),
        1 => (span.clone(), span.map(|_| random.random()).collect()),
        // The lengths and offsets of a binary format.
        2 => (span.clone(), vec![if random.random() { 0xff } else { 0 }; span.len()]),
        3 => (start..start, bytes[span].repeat(random.random_range(1..40))),
        // A whole name or number, so that the syntax survives and the meaning is reached.
        _ => {
            let is_apart = |byte: &u8| !byte.is_ascii_alphanumeric() && *byte != b'.';
            let from = bytes[..start].iter().rposition(is_apart).map_or(0, |before| before + 1);
            (
                from..start
                    + bytes[start..].iter().position(is_apart).unwrap_or(bytes.len() - start),
                word,
            )
        }
    };
    bytes.splice(span, with);
}
