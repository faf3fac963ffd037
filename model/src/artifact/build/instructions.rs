//! Splits a Dockerfile into instructions and words, by BuildKit's rules. The crates that do this
//! misread `RUN cat <<END`, and refuse files that Docker accepts.

use std::ops::Range;

use crate::primitives::text::Quoted;

const KEYWORDS: [&str; 18] = [
    "ADD",
    "ARG",
    "CMD",
    "COPY",
    "ENTRYPOINT",
    "ENV",
    "EXPOSE",
    "FROM",
    "HEALTHCHECK",
    "LABEL",
    "MAINTAINER",
    "ONBUILD",
    "RUN",
    "SHELL",
    "STOPSIGNAL",
    "USER",
    "VOLUME",
    "WORKDIR",
];

pub(super) struct Instruction {
    pub line: usize,
    pub keyword: &'static str,
    /// The words such as `--from=build` that come first.
    pub flags: Vec<Word>,
    pub arguments: Vec<Word>,
}

/// A word keeps its quotes and escapes, but not the line continuations inside it.
pub(super) struct Word {
    pub text: String,
    pub span: Range<usize>,
}

#[derive(Clone, Copy)]
struct Line<'a> {
    number: usize,
    offset: usize,
    text: &'a str,
}

/// Returns the character that a `# escape=` directive at the top chooses.
pub(super) fn escape_of(text: &str) -> char {
    let mut directives = text.lines().map_while(|line| {
        let (key, value) = line.trim().strip_prefix('#')?.split_once('=')?;
        let key = ["check", "escape", "syntax"]
            .into_iter()
            .find(|it| it.eq_ignore_ascii_case(key.trim()))?;
        Some((key, value.trim()))
    });
    if directives.any(|directive| directive == ("escape", "`")) { '`' } else { '\\' }
}

pub(super) fn parse(text: &str, escape: char) -> Result<Vec<Instruction>, String> {
    let mut lines = text.split('\n').zip(1..).scan(0, |next, (text, number)| {
        Some(Line { number, offset: std::mem::replace(next, *next + text.len() + 1), text })
    });
    let mut instructions = Vec::new();
    while let Some(first) = lines.find(has_content) {
        let mut flags = words(&continued(first, &mut lines, escape), escape);
        if flags.is_empty() {
            continue;
        }
        let (written, line) = (flags.remove(0).text, first.number);
        let keyword = (KEYWORDS.into_iter().find(|keyword| keyword.eq_ignore_ascii_case(&written)))
            .ok_or_else(|| {
                format!("line {line} has the unknown instruction {}", Quoted(&written))
            })?;
        let arguments =
            flags.split_off(flags.iter().take_while(|it| it.text.starts_with("--")).count());
        if ["ADD", "COPY", "ONBUILD", "RUN"].contains(&keyword) {
            skip_heredocs(&arguments, &mut lines).map_err(|end| {
                format!("the heredoc of line {line} has no line {}", Quoted(&end))
            })?;
        }
        instructions.push(Instruction { line, keyword, flags, arguments });
    }
    Ok(instructions)
}

fn has_content(line: &Line) -> bool {
    line.text.trim_start().chars().next().is_some_and(|first| first != '#')
}

/// Joins a line with those that continue it. Each character comes with its offset.
fn continued<'a>(
    first: Line<'a>,
    lines: &mut impl Iterator<Item = Line<'a>>,
    escape: char,
) -> Vec<(usize, char)> {
    let (mut joined, mut next) = (Vec::new(), Some(first));
    while let Some(Line { offset, text, .. }) = next {
        let unfinished =
            text.trim_end().strip_suffix(escape).filter(|rest| !rest.ends_with(escape));
        joined.extend(
            unfinished.unwrap_or(text).char_indices().map(|(index, c)| (offset + index, c)),
        );
        next = unfinished.and_then(|_| lines.find(has_content));
    }
    joined
}

/// Splits at whitespace that is neither quoted nor escaped.
fn words(line: &[(usize, char)], escape: char) -> Vec<Word> {
    let (mut quote, mut is_escaped) = (None, false);
    let is_gap = |&(_, c): &(usize, char)| {
        match (c, quote) {
            _ if std::mem::take(&mut is_escaped) => {}
            (_, Some(open)) if c == open => quote = None,
            (_, None | Some('"')) if c == escape => is_escaped = true,
            ('"' | '\'', None) => quote = Some(c),
            (_, None) => return c.is_whitespace(),
            _ => {}
        }
        false
    };
    let word = |word: &[(usize, char)]| {
        let (&(start, _), &(end, last)) = word.first().zip(word.last())?;
        Some(Word {
            text: word.iter().map(|(_, c)| c).collect(),
            span: start..end + last.len_utf8(),
        })
    };
    line.split(is_gap).filter_map(word).collect()
}

/// Fails with the last line of a heredoc that does not end.
fn skip_heredocs<'a>(
    words: &[Word],
    lines: &mut impl Iterator<Item = Line<'a>>,
) -> Result<(), String> {
    let mut words = words.iter().map(|word| word.text.as_str());
    while let Some(word) = words.next() {
        let Some(rest) = word.trim_start_matches(|c: char| c.is_ascii_digit()).strip_prefix("<<")
        else {
            continue;
        };
        let name = rest.strip_prefix('-').unwrap_or(rest);
        let indent: &[char] = if name == rest { &[] } else { &['\t'] };
        let name = Some(name).filter(|name| !name.is_empty()).or_else(|| words.next());
        if let Some(name) = name.filter(|name| !name.contains('<')) {
            let end = name.replace(['"', '\'', '\\'], "");
            lines.find(|line| line.text.trim_start_matches(indent) == end).ok_or(end)?;
        }
    }
    Ok(())
}
