//! Zips a folder, leaving out what its `.dockerignore` excludes from the build.

use std::{
    fs::{self, File},
    io::{self, Seek},
    os::unix::fs::PermissionsExt,
    path::Path,
};

use berth_model::decode::parse_text;
use ignore::WalkBuilder;
use zip::{ZipWriter, write::SimpleFileOptions};

use crate::dockerignore::IgnoreRules;

/// Returns the archive and the number of files in it. `dockerfile` is within `folder`.
pub fn pack(folder: &Path, dockerfile: &str) -> io::Result<(File, usize)> {
    let own_rules = format!("{dockerfile}.dockerignore");
    let rules = rules(folder, &[&own_rules, ".dockerignore"])?;
    let needed = [dockerfile, &own_rules, ".dockerignore"].map(|name| folder.join(name));
    // An ignored folder is entered only if an exception or the Dockerfile could be inside it.
    let (pruning, always_sent, root) = (rules.clone(), needed.clone(), folder.to_owned());
    let may_hold_any = move |entry: &ignore::DirEntry| {
        let is_ignored = !pruning.have_exceptions()
            && entry.path().strip_prefix(&root).is_ok_and(|inside| pruning.ignore(inside));
        !is_ignored || always_sent.iter().any(|file| file.starts_with(entry.path()))
    };
    let (mut archive, mut count) = (ZipWriter::new(tempfile::tempfile()?), 0);
    for entry in WalkBuilder::new(folder).standard_filters(false).filter_entry(may_hold_any).build()
    {
        let entry = entry.map_err(io::Error::other)?;
        let path = entry.path();
        let inside = path.strip_prefix(folder).map_err(io::Error::other)?;
        let is_wanted = needed.iter().any(|file| file == path) || !rules.ignore(inside);
        if is_wanted {
            let added = add(&mut archive, path, inside);
            count += usize::from(
                added.map_err(|error| io::Error::other(format!("{}: {error}", path.display())))?,
            );
        }
    }
    let mut file = archive.finish()?;
    file.rewind()?;
    Ok((file, count))
}

/// Returns false, and adds nothing, if the path is neither a file nor a link.
fn add(archive: &mut ZipWriter<File>, path: &Path, inside: &Path) -> io::Result<bool> {
    let utf8 = |path: &Path| {
        path.to_str().map(str::to_owned).ok_or_else(|| io::Error::other("the name is not UTF-8"))
    };
    let metadata = fs::symlink_metadata(path)?;
    let options = SimpleFileOptions::default()
        .unix_permissions(metadata.permissions().mode())
        .large_file(metadata.len() >= u32::MAX.into());
    if metadata.is_symlink() {
        archive.add_symlink(utf8(inside)?, utf8(&fs::read_link(path)?)?, options)?;
    } else if metadata.is_file() {
        archive.start_file(utf8(inside)?, options)?;
        io::copy(&mut File::open(path)?, archive)?;
    }
    Ok(metadata.is_symlink() || metadata.is_file())
}

/// Reads the first of these files that exists.
fn rules(folder: &Path, names: &[&str]) -> io::Result<IgnoreRules> {
    let found = names.iter().find_map(|name| Some((*name, fs::read(folder.join(name)).ok()?)));
    let (name, bytes) = found.unwrap_or_default();
    let text = parse_text(&bytes).map_err(|fault| io::Error::other(format!("{name}: {fault}")))?;
    IgnoreRules::parse(&text)
        .map_err(|line| io::Error::other(format!("{name}: {line:?} is not a pattern")))
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    #[test]
    fn what_docker_would_ignore_is_not_sent() {
        let cases = [
            ("", "Dockerfile a.log data/big data/keep src/data/x src/y.log"),
            ("\u{feff}# logs\r\n*.log\r\n./data/\r\n", "Dockerfile src/data/x src/y.log"),
            ("**/*.log\ndata\n!data/keep", "Dockerfile data/keep src/data/x"),
            ("*\n!src", "Dockerfile src/data/x src/y.log"),
            ("**\n!src", "Dockerfile src/data/x src/y.log"),
            ("*\n!**/*.log\nsrc", "Dockerfile a.log"),
            (
                "*\n! a.log\n!/data//./big\n!data/../src/data",
                "Dockerfile a.log data/big src/data/x",
            ),
            ("*\n!**.log\n!.git", ".git/HEAD Dockerfile a.log src/y.log"),
            ("*.{log,txt}\na{\ndata/[a-c]i?\nsrc", "Dockerfile a.log data/keep"),
        ];
        for (rules, expected) in cases {
            let folder = tempfile::tempdir().unwrap();
            for name in [
                ".dockerignore",
                ".git/HEAD",
                "Dockerfile",
                "a.log",
                "data/big",
                "data/keep",
                "src/data/x",
                "src/y.log",
            ] {
                let path = folder.path().join(name);
                fs::create_dir_all(path.parent().unwrap()).unwrap();
                fs::write(path, rules).unwrap();
            }
            let archive =
                zip::ZipArchive::new(pack(folder.path(), "Dockerfile").unwrap().0).unwrap();
            let names = archive.file_names().map(|name| name.unwrap()).sorted().join(" ");
            assert_eq!(names, format!(".dockerignore {expected}"), "{rules}");
        }
    }
}
