//! A build's context and Dockerfile, as the one layer of an image.

use std::{
    collections::HashSet,
    fs::File,
    io::{self, BufWriter, Read, Seek, Write},
};

use berth_model::{
    artifact::{
        build::Recipe,
        source::{FileKind, FileTree},
    },
    primitives::id::OrganizationId,
};
use berth_store::{Result, Store};
use futures::TryStreamExt;
use sha2::{Digest, Sha256};
use tar::{Builder, EntryType, Header};
use tokio_util::io::{StreamReader, SyncIoBridge};

const BUFFER_BYTES: usize = 256 << 10;

/// The layer is not compressed, since that would take a core away from reconciling.
pub struct Layer {
    pub file: File,
    pub digest: String,
    pub size: u64,
}

pub async fn pack(
    store: &Store,
    organization: OrganizationId,
    source: FileTree,
    recipe: Recipe,
) -> Result<Layer> {
    let (store, context, dockerfile) = (store.clone(), recipe.context(source), recipe.dockerfile);
    let write = move || -> io::Result<Layer> {
        let mut archive = Builder::new(BufWriter::with_capacity(
            BUFFER_BYTES,
            Hashing(tempfile::tempfile()?, Sha256::new()),
        ));
        archive.append_data(
            &mut header(EntryType::Regular, 0o644, dockerfile.len() as u64),
            "Dockerfile",
            dockerfile.as_bytes(),
        )?;
        archive.append_data(&mut header(EntryType::Directory, 0o755, 0), "context", io::empty())?;
        let open = |entry| {
            SyncIoBridge::new(StreamReader::new(
                store.content(organization, entry).map_err(io::Error::other),
            ))
        };
        if let Some(&entry) = recipe.ignore_file.and_then(|path| context.0.get(&path)) {
            archive.append_data(
                &mut header(EntryType::Regular, 0o644, entry.size),
                "Dockerfile.dockerignore",
                open(entry),
            )?;
        }
        let mut folders = HashSet::new();
        for (path, &entry) in &context.0 {
            for folder in path.folders().filter(|folder| folders.insert(*folder)) {
                archive.append_data(
                    &mut header(EntryType::Directory, 0o755, 0),
                    format!("context/{folder}"),
                    io::empty(),
                )?;
            }
            let path = format!("context/{}", path.as_str());
            let mut content = open(entry);
            match entry.kind {
                FileKind::File => archive.append_data(
                    &mut header(EntryType::Regular, 0o644, entry.size),
                    path,
                    content,
                )?,
                FileKind::Executable => archive.append_data(
                    &mut header(EntryType::Regular, 0o755, entry.size),
                    path,
                    content,
                )?,
                FileKind::Link => {
                    let mut target = String::new();
                    content.read_to_string(&mut target)?;
                    archive.append_link(&mut header(EntryType::Symlink, 0o777, 0), path, target)?;
                }
            }
        }
        let Hashing(mut file, hasher) = archive.into_inner()?.into_inner()?;
        let size = file.stream_position()?;
        file.rewind()?;
        Ok(Layer { file, digest: format!("sha256:{}", hex::encode(hasher.finalize())), size })
    };
    Ok(tokio::task::spawn_blocking(write).await.map_err(io::Error::other)??)
}

fn header(kind: EntryType, mode: u32, size: u64) -> Header {
    let mut header = Header::new_gnu();
    header.set_entry_type(kind);
    header.set_mode(mode);
    header.set_size(size);
    header.set_uid(0);
    header.set_gid(0);
    header.set_mtime(0);
    header
}

struct Hashing(File, Sha256);

impl Write for Hashing {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.1.update(bytes);
        self.0.write_all(bytes).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
