//! The patterns of a `.dockerignore`. Unlike git's, they all start at the root, and the last match decides.

use std::path::Path;

use itertools::Itertools;
use regex_lite::Regex;

/// A history is large and few builds need it, so it is sent only after `!.git`.
const FIRST_RULE: &str = "**/.git";

#[derive(Clone)]
pub struct IgnoreRules(Vec<Rule>);

#[derive(Clone)]
struct Rule {
    /// It matches a path and everything below it.
    pattern: Regex,
    is_exception: bool,
}

impl IgnoreRules {
    /// Fails with the line that is no pattern.
    pub fn parse(text: &str) -> Result<Self, &str> {
        let lines = text
            .lines()
            .filter(|line| !line.starts_with('#'))
            .map(str::trim)
            .filter(|line| !line.is_empty());
        let rules = [FIRST_RULE].into_iter().chain(lines).map(|line| {
            let exception = line.strip_prefix('!');
            let pattern = regex_of(&cleaned(exception.unwrap_or(line).trim())).ok_or(line)?;
            Ok(Rule { pattern, is_exception: exception.is_some() })
        });
        rules.try_collect().map(Self)
    }

    pub fn ignore(&self, path: &Path) -> bool {
        let path = path.to_string_lossy();
        self.0
            .iter()
            .rfind(|rule| rule.pattern.is_match(&path))
            .is_some_and(|rule| !rule.is_exception)
    }

    pub fn have_exceptions(&self) -> bool {
        self.0.iter().any(|rule| rule.is_exception)
    }
}

/// Removes `.`, `..` and needless slashes.
fn cleaned(pattern: &str) -> String {
    let mut names = Vec::new();
    for name in pattern.split('/').filter(|name| !["", "."].contains(name)) {
        if name != ".." || names.pop().is_none() {
            names.push(name);
        }
    }
    names.join("/")
}

fn regex_of(pattern: &str) -> Option<Regex> {
    let (mut symbols, mut regex) = (pattern.chars().peekable(), String::new());
    while let Some(symbol) = symbols.next() {
        regex += &match symbol {
            '*' if symbols.next_if_eq(&'*').is_none() => "[^/]*".into(),
            '*' if symbols.next_if_eq(&'/').is_some() => "(.*/)?".into(),
            '*' => ".*".into(),
            '?' => "[^/]".into(),
            '[' => format!("[{}", symbols.by_ref().take_while_inclusive(|it| *it != ']').join("")),
            '\\' => regex_lite::escape(&symbols.next()?.to_string()),
            other => regex_lite::escape(&other.to_string()),
        };
    }
    Regex::new(&format!("(?s)^{regex}(/|$)")).ok()
}
