//! How far one upload raises the peak memory of an API process that has served nothing else.

use std::{io::Write, time::Instant};

use rand::{Rng, SeedableRng, rngs::StdRng};
use zip::{CompressionMethod, write::SimpleFileOptions};

use crate::harness::*;

const BYTES: usize = 200_000_000;

/// Gives the greatest rise, and the size of the upload, in megabytes.
pub async fn run() -> (f64, f64) {
    let mut worst: f64 = 0.0;
    for (files, method) in [(1, CompressionMethod::Stored), (20_000, CompressionMethod::Deflated)] {
        let (install, archive) = (Install::new().await, archive(files, method));
        let (before, start) = (install.api.megabytes("VmRSS"), Instant::now());
        assert_eq!(install.admin.upload(&archive).await.is(201)["numFiles"], files);
        let rise = install.api.megabytes("VmHWM") - before;
        println!(
            "{files} files: {rise:.1} MB more than {before:.1} MB, in {:.1?}",
            start.elapsed()
        );
        worst = worst.max(rise);
    }
    (worst, BYTES as f64 / 1e6)
}

/// Its content is random, so nothing is saved by compression or by storing a content once.
fn archive(files: usize, method: CompressionMethod) -> Vec<u8> {
    let (mut random, mut content) = (StdRng::seed_from_u64(1), vec![0; BYTES / files]);
    zip_with(&[], |archive| {
        for number in 0..files {
            random.fill_bytes(&mut content);
            let options = SimpleFileOptions::default().compression_method(method);
            archive
                .start_file(format!("data/{}/part-{number}.bin", number % 100), options)
                .unwrap();
            archive.write_all(&content).unwrap();
        }
    })
}
