use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{Architecture, BuildOptions, BuildPlan, check_image, dockerfile, generated};
use crate::{
    artifact::source::{FileEntry, FileKind, FileTree, SourcePath},
    decode,
    primitives::id::OrganizationId,
};

const MAX_DOCKERFILE_BYTES: u64 = 256 << 10;
const MAX_BASES: usize = 32;

/// Everything that determines what a build does. It is fixed when the build is requested.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Recipe {
    /// The folder to use as the build context. `None` means the whole source.
    pub folder: Option<String>,
    /// The Dockerfile's text, with Unix line endings.
    pub dockerfile: String,
    /// The base images, which are not deleted while the build is kept.
    pub bases: Vec<String>,
    #[serde(default)]
    pub options: BuildOptions,
    /// The Dockerfile's own ignore file within the context, which overrides `.dockerignore`.
    pub ignore_file: Option<SourcePath>,
}

/// Where a provided Dockerfile was found.
#[derive(Debug)]
pub struct ProvidedDockerfile {
    pub entry: FileEntry,
    folder: Option<String>,
    ignore_file: Option<SourcePath>,
}

impl ProvidedDockerfile {
    pub fn find(source: &FileTree, path: &SourcePath) -> Result<Self, String> {
        let in_context = |context: &FileTree, folder: Option<&str>| {
            let ignore_file = SourcePath::try_from(format!("{}.dockerignore", path.as_str())).ok();
            let is_there = |file: &SourcePath| {
                context.0.get(file).is_some_and(|entry| entry.kind != FileKind::Link)
            };
            Some(Self {
                entry: *context.0.get(path)?,
                folder: folder.map(Into::into),
                ignore_file: ignore_file.filter(is_there),
            })
        };
        let in_wrapper =
            || source.wrapper().and_then(|folder| in_context(&source.inside(folder), Some(folder)));
        match in_context(source, None).or_else(in_wrapper) {
            Some(found) if found.entry.kind == FileKind::Link => {
                Err(format!("{path} is a link; name the file that it points to"))
            }
            Some(found) if found.entry.size > MAX_DOCKERFILE_BYTES => Err(format!(
                "{path} has {} bytes; the limit is {MAX_DOCKERFILE_BYTES}",
                found.entry.size
            )),
            Some(found) => Ok(found),
            None => {
                let alike = source
                    .0
                    .keys()
                    .find(|each| each.as_str().to_lowercase().contains("dockerfile"));
                let hint = alike.map(|alike| format!(", but it has {alike}")).unwrap_or_default();
                Err(format!("the source has no file {path}{hint}"))
            }
        }
    }
}

impl Recipe {
    pub fn provided(
        located: ProvidedDockerfile,
        content: &[u8],
        options: BuildOptions,
        user: OrganizationId,
    ) -> Result<Self, String> {
        let text = decode::parse_text(content)
            .map_err(|fault| format!("the Dockerfile cannot be read: {fault}"))?;
        Ok(Self {
            ignore_file: located.ignore_file,
            ..Self::new(located.folder, text.replace("\r\n", "\n"), options, user)?
        })
    }

    pub fn generated(
        source: &FileTree,
        base: &str,
        entrypoint: &[String],
        options: BuildOptions,
        user: OrganizationId,
    ) -> Result<Self, String> {
        let folder = source
            .wrapper()
            .filter(|folder| !is_package(folder, &source.inside(folder), entrypoint));
        let context = folder.map(|folder| source.inside(folder));
        let text = generated::generate(base, context.as_ref().unwrap_or(source), entrypoint);
        Self::new(folder.map(Into::into), text, options, user)
    }

    fn new(
        folder: Option<String>,
        dockerfile: String,
        options: BuildOptions,
        user: OrganizationId,
    ) -> Result<Self, String> {
        if dockerfile.contains('\0') {
            return Err("the Dockerfile contains a NUL byte, so it is not text".into());
        }
        let recipe = Self { folder, dockerfile, bases: Vec::new(), options, ignore_file: None };
        // Which nodes there are is known only when the build starts.
        let bases = recipe.plan(recipe.architecture().unwrap_or_default(), user)?.bases;
        Ok(Self { bases: bases.into_iter().map(|base| base.image).collect(), ..recipe })
    }

    /// Returns the architecture that the options or the Dockerfile insist on.
    pub fn architecture(&self) -> Option<Architecture> {
        let asked_for =
            |builder| dockerfile::plan(&self.dockerfile, &self.options, builder).ok()?.architecture;
        // A platform such as `$BUILDPLATFORM` suits any builder.
        let of_dockerfile = || {
            asked_for(Architecture::Amd64)
                .filter(|first| Some(*first) == asked_for(Architecture::Arm64))
        };
        self.options.architecture().ok().flatten().or_else(of_dockerfile)
    }

    /// Refuses base images that `user` may not use.
    pub fn plan(&self, builder: Architecture, user: OrganizationId) -> Result<BuildPlan, String> {
        let plan = dockerfile::plan(&self.dockerfile, &self.options, builder)?;
        if plan.bases.len() > MAX_BASES {
            let count = plan.bases.len();
            return Err(format!("the Dockerfile uses {count} images; the limit is {MAX_BASES}"));
        }
        for name in plan.bases.iter().flat_map(|base| [&base.image, &base.context]) {
            check_image(name, Some(user))
                .map_err(|cause| format!("an image in the Dockerfile {cause}"))?;
        }
        match plan.architecture.filter(|asked_for| *asked_for != builder) {
            Some(other) => Err(format!(
                "the Dockerfile's FROM --platform asks for linux/{other}, but the build is for linux/{builder}"
            )),
            None => Ok(plan),
        }
    }

    pub fn context(&self, source: FileTree) -> FileTree {
        self.folder.as_ref().map(|folder| source.inside(folder)).unwrap_or(source)
    }

    /// Hashes the recipe and its context. Two builds with the same hash can differ only if a base
    /// image's tag has moved.
    pub fn fingerprint(&self, source: FileTree) -> [u8; 32] {
        let mut hasher = Sha256::new_with_prefix(Sha256::digest(&self.dockerfile));
        hasher.update(Sha256::digest(self.ignore_file.as_ref().map_or("", SourcePath::as_str)));
        hasher.update(Sha256::digest(serde_json::json!(self.options).to_string()));
        for (path, entry) in self.context(source).0 {
            hasher.update(path.as_str());
            hasher.update([0, entry.kind as u8]);
            hasher.update(entry.hash);
        }
        hasher.finalize().into()
    }
}

/// Whether the single top-level folder is the project's package, as in `python -m app`, and not a
/// wrapper around the project.
fn is_package(folder: &str, inside: &FileTree, entrypoint: &[String]) -> bool {
    let starts_with_it =
        |text: &str| text.trim_start_matches("./").split(['/', '.', ':']).next() == Some(folder);
    let is_named = entrypoint.iter().flat_map(|word| word.split(' ')).any(starts_with_it);
    is_named
        && generated::installer(inside).is_none()
        && !inside.0.keys().any(|path| starts_with_it(path.as_str()))
}
