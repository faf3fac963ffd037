//! Finds the images that a build of a Dockerfile needs. The builder has no registry login, so they are
//! pulled for it beforehand.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    ops::Range,
};

use itertools::Itertools;

use super::{
    Architecture, BuildOptions,
    arguments::Arguments,
    instructions::{self, Instruction, Word},
};
use crate::primitives::text::Quoted;

/// The tag under which the builder gets an image that has the same name as a stage.
const STAND_IN_TAG: &str = "image";

/// A Dockerfile as the builder gets it, with the images that it needs.
#[derive(Debug)]
pub struct BuildPlan {
    pub dockerfile: String,
    pub bases: BTreeSet<BaseImage>,
    /// The architecture that the target stage's `FROM --platform` asks for.
    pub architecture: Option<Architecture>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct BaseImage {
    /// The name by which BuildKit looks it up.
    pub context: String,
    pub architecture: Architecture,
    /// The name to pull. It has no tag beside a digest, which skopeo refuses.
    pub image: String,
}

struct Stage {
    name: Option<String>,
    base: Word,
    /// The flags of its `FROM`.
    flags: Vec<Word>,
    /// The flags of its other instructions.
    step_flags: Vec<Word>,
}

struct Dockerfile {
    stages: Vec<Stage>,
    /// The numbers of the stages with each name, which is in lowercase.
    names: HashMap<String, Vec<usize>>,
}

/// The name of a stage or an image, in `FROM`, `COPY --from` or `RUN --mount`.
struct Reference<'a> {
    written: &'a str,
    word: &'a Word,
    is_from: bool,
}

pub(super) fn plan(
    text: &str,
    options: &BuildOptions,
    builder: Architecture,
) -> Result<BuildPlan, String> {
    let (dockerfile, mut arguments) = Dockerfile::parse(text, options, builder)
        .map_err(|cause| format!("the Dockerfile cannot be read: {cause}"))?;
    let target = dockerfile.target(options.target())?;
    let (mut bases, mut edits) = (BTreeSet::new(), BTreeMap::new());
    // The image is made of the target and the stages that it starts from. This is the earliest of them so far.
    let (mut ancestor, mut architecture) = (target, None);
    let (mut pending, mut seen) = (BTreeSet::from([target]), BTreeSet::from([target]));
    while let Some((number, stage)) =
        pending.pop_last().and_then(|it| Some((it, dockerfile.stages.get(it)?)))
    {
        let platform = stage.flags.iter().find_map(|flag| flag.text.strip_prefix("--platform="));
        let platform = platform.map(|it| arguments.expand(it)).filter(|it| it != "linux");
        let platform = platform.as_deref().map(Architecture::of_platform).transpose()?;
        let is_ancestor = number == ancestor;
        if is_ancestor {
            architecture = platform.or(architecture);
        }
        for reference @ Reference { written, is_from, .. } in stage.references() {
            let mut name = arguments.expand(written);
            let other = match is_from {
                true => dockerfile.stage_before(number, &name),
                false => name.parse().ok().or(dockerfile.stage_before(usize::MAX, &name)),
            };
            if let Some(other) = other {
                pending.extend(seen.insert(other).then_some(other));
                ancestor = if is_ancestor && is_from { other } else { ancestor };
            } else if name != "scratch" {
                let (image, mut context) = (without_tag_beside_digest(&name), familiar_name(&name));
                // BuildKit would replace the whole stage of that name by the image.
                if dockerfile.names.contains_key(&context) {
                    context = format!("{context}:{STAND_IN_TAG}");
                    name.clone_from(&context);
                }
                let architecture = platform.filter(|_| is_from).unwrap_or(builder);
                bases.insert(BaseImage { context, architecture, image });
            }
            // BuildKit expands variables only in FROM, so it gets every name ready to use.
            if name != written {
                let span = reference.word.span.clone();
                edits.insert(span.start, (span, reference.word_with(name)));
            }
        }
    }
    Ok(BuildPlan { dockerfile: edited(text, edits.into_values()), bases, architecture })
}

impl Dockerfile {
    fn parse(
        text: &str,
        options: &BuildOptions,
        builder: Architecture,
    ) -> Result<(Self, Arguments), String> {
        let (escape, given) =
            (instructions::escape_of(text), options.build_args.clone().unwrap_or_default());
        let (mut globals, mut stages) =
            (Arguments::automatic(builder, options.target(), escape), Vec::new());
        for Instruction { line, keyword, flags, arguments } in instructions::parse(text, escape)? {
            match (keyword, stages.last_mut()) {
                ("FROM", _) => stages.push(
                    Stage::new(flags, arguments)
                        .ok_or(format!("line {line} must be FROM IMAGE or FROM IMAGE AS NAME"))?,
                ),
                ("ARG", None) => {
                    arguments.iter().for_each(|word| globals.declare(&word.text, &given))
                }
                (_, None) => {
                    return Err(format!("line {line} has {keyword} before the first FROM"));
                }
                (_, Some(stage)) => stage.step_flags.extend(flags),
            }
        }
        if stages.is_empty() {
            return Err("it has no FROM".into());
        }
        let names = (stages.iter().enumerate())
            .filter_map(|(number, stage)| Some((stage.name.as_ref()?.to_lowercase(), number)));
        Ok((Self { names: names.into_group_map(), stages }, globals))
    }

    /// Returns the last stage of that name before stage `number`.
    fn stage_before(&self, number: usize, name: &str) -> Option<usize> {
        let numbers = self.names.get(&name.to_lowercase())?;
        numbers.get(numbers.partition_point(|it| *it < number).checked_sub(1)?).copied()
    }

    fn target(&self, name: Option<&str>) -> Result<usize, String> {
        let Some(name) = name else { return Ok(self.stages.len().saturating_sub(1)) };
        self.stage_before(usize::MAX, name).ok_or_else(|| {
            let known = self
                .stages
                .iter()
                .filter_map(|it| it.name.as_deref())
                .take(20)
                .map(Quoted)
                .join(", ");
            let known = if known.is_empty() { "none that is named" } else { &known };
            format!("the Dockerfile has no stage {} for the target; it has {known}", Quoted(name))
        })
    }
}

impl Stage {
    fn new(flags: Vec<Word>, arguments: Vec<Word>) -> Option<Self> {
        let name = match arguments.as_slice() {
            [_] => None,
            [_, keyword, name] if keyword.text.eq_ignore_ascii_case("as") => {
                Some(name.text.clone())
            }
            _ => return None,
        };
        Some(Self { name, base: arguments.into_iter().next()?, flags, step_flags: Vec::new() })
    }

    fn references(&self) -> impl Iterator<Item = Reference<'_>> {
        let of_steps = self.step_flags.iter().filter_map(|word| {
            let of_mount = || {
                let mut options =
                    word.text.strip_prefix("--mount=")?.trim_matches(['"', '\'']).split(',');
                options.find_map(|option| option.strip_prefix("from="))
            };
            let written = word.text.strip_prefix("--from=").or_else(of_mount)?;
            Some(Reference { written, word, is_from: false })
        });
        [Reference { written: &self.base.text, word: &self.base, is_from: true }]
            .into_iter()
            .chain(of_steps)
    }
}

impl Reference<'_> {
    fn word_with(&self, name: String) -> String {
        match self.is_from {
            true => name,
            false => self.word.text.replacen(
                &format!("from={}", self.written),
                &format!("from={name}"),
                1,
            ),
        }
    }
}

/// Shortens an image's name as Docker does: `docker.io/library/python:latest` is `python`.
fn familiar_name(image: &str) -> String {
    let on_hub =
        ["docker.io/", "index.docker.io/"].iter().find_map(|host| image.strip_prefix(host));
    let path = on_hub.unwrap_or(image);
    let official = path.strip_prefix("library/").filter(|name| !name.contains('/'));
    let name = official.unwrap_or(path);
    name.strip_suffix(":latest").unwrap_or(name).into()
}

fn without_tag_beside_digest(image: &str) -> String {
    let Some((name, digest)) = image.split_once('@') else { return image.into() };
    let untagged = name.rsplit_once(':').filter(|(_, tag)| !tag.contains('/'));
    format!("{}@{digest}", untagged.map_or(name, |(repository, _)| repository))
}

/// The edits must be in order.
fn edited(text: &str, edits: impl Iterator<Item = (Range<usize>, String)>) -> String {
    let (mut edited, mut copied) = (String::new(), 0);
    for (span, replacement) in edits {
        edited.extend([text.get(copied..span.start).unwrap_or_default(), &replacement]);
        copied = span.end;
    }
    edited + text.get(copied..).unwrap_or_default()
}
