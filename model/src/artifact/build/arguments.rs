//! The `ARG`s before a Dockerfile's first `FROM`, which image names may use.

use std::{
    collections::{BTreeMap, HashMap},
    iter::Peekable,
    str::Chars,
};

use regex_lite::Regex;

use super::Architecture;

/// Arguments that refer to each other can grow exponentially, so their values are cut here.
const MAX_VALUE_BYTES: usize = 2_048;
const MAX_NESTING: usize = 16;
/// Matching takes time in proportion to these two limits and the one on values.
const MAX_PATTERNS: usize = 256;
const MAX_PATTERN_BYTES: usize = 128;

type Input<'a> = Peekable<Chars<'a>>;

pub(super) struct Arguments {
    values: HashMap<String, String>,
    escape: char,
    patterns_left: usize,
}

impl Arguments {
    /// Starts with the arguments that every Dockerfile has.
    pub fn automatic(architecture: Architecture, target: Option<&str>, escape: char) -> Self {
        let of_platform = [
            ("PLATFORM", format!("linux/{architecture}")),
            ("OS", "linux".into()),
            ("OSVERSION", String::new()),
            ("ARCH", architecture.to_string()),
            ("VARIANT", String::new()),
        ];
        let values = itertools::iproduct!(["BUILD", "TARGET"], of_platform)
            .map(|(side, (name, value))| (format!("{side}{name}"), value))
            .chain([("TARGETSTAGE".into(), target.unwrap_or("default").into())]);
        Self { values: values.collect(), escape, patterns_left: MAX_PATTERNS }
    }

    /// Reads one word of an `ARG`. A value in `given` takes the place of its default.
    pub fn declare(&mut self, word: &str, given: &BTreeMap<String, String>) {
        let (name, default) = word.split_once('=').map_or((word, None), |(a, b)| (a, Some(b)));
        let value = given.get(name).map(|value| clipped(value).into());
        if let Some(value) = value.or_else(|| default.map(|default| self.expand(default))) {
            self.values.insert(name.into(), value);
        }
    }

    /// Replaces variables and removes quotes, as Docker does.
    pub fn expand(&mut self, text: &str) -> String {
        self.read_until(&mut text.chars().peekable(), "", 0)
    }

    /// Expands the input up to the first unquoted character of `ends`, which it leaves unread.
    fn read_until(&mut self, input: &mut Input, ends: &str, depth: usize) -> String {
        let (mut text, mut quote) = (String::new(), None);
        while let Some(next) = input.next_if(|next| quote.is_some() || !ends.contains(*next)) {
            match (next, quote) {
                (_, Some(open)) if next == open => quote = None,
                (_, Some('\'')) => text.push(next),
                ('"' | '\'', None) => quote = Some(next),
                ('$', _) if depth < MAX_NESTING => text += &self.read_variable(input, depth + 1),
                _ if next == self.escape => text.extend(input.next()),
                _ => text.push(next),
            }
            text.truncate(clipped(&text).len());
        }
        text
    }

    /// Reads what follows a `$`.
    fn read_variable(&mut self, input: &mut Input, depth: usize) -> String {
        let is_braced = input.next_if_eq(&'{').is_some();
        let name: String =
            std::iter::from_fn(|| input.next_if(|c| c.is_alphanumeric() || *c == '_')).collect();
        let value = self.values.get(&name).cloned();
        if !is_braced {
            return if name.is_empty() { "$".into() } else { value.unwrap_or_default() };
        }
        let needs_text = input.next_if_eq(&':').is_some();
        let value = value.filter(|value| !needs_text || !value.is_empty());
        let Some(operator) = input.next().filter(|operator| *operator != '}') else {
            return value.unwrap_or_default();
        };
        let is_doubled = "#%/".contains(operator) && input.next_if_eq(&operator).is_some();
        let word = self.read_until(input, if operator == '/' { "/}" } else { "}" }, depth);
        let replacement = input.next_if_eq(&'/').map(|_| self.read_until(input, "}", depth));
        input.next();
        match (operator, value) {
            ('-', None) | ('+', Some(_)) => word,
            ('#' | '%' | '/', Some(value)) => self
                .replace(&value, (operator, is_doubled), &word, &replacement.unwrap_or_default())
                .unwrap_or(value),
            (_, value) => value.unwrap_or_default(),
        }
    }

    /// Carries out `#`, `##`, `%`, `%%`, `/` or `//`.
    fn replace(
        &mut self,
        value: &str,
        (operator, is_doubled): (char, bool),
        glob: &str,
        replacement: &str,
    ) -> Option<String> {
        self.patterns_left =
            self.patterns_left.checked_sub(1).filter(|_| glob.len() <= MAX_PATTERN_BYTES)?;
        let piece = |symbol| match symbol {
            '*' if operator == '#' && !is_doubled => ".*?".into(),
            '*' => ".*".into(),
            '?' => ".".into(),
            other => regex_lite::escape(&other.to_string()),
        };
        let pattern: String = glob.chars().map(piece).collect();
        let (pattern, replacement) = match (operator, is_doubled) {
            ('#', _) => (format!("^{pattern}"), String::new()),
            ('%', true) => (format!("{pattern}$"), String::new()),
            ('%', false) => (format!("^(.*){pattern}$"), "$1".into()),
            _ => (pattern, replacement.replace('$', "$$")),
        };
        let limit = if operator == '/' && is_doubled { MAX_PATTERNS } else { 1 };
        Some(clipped(&Regex::new(&pattern).ok()?.replacen(value, limit, replacement)).into())
    }
}

fn clipped(text: &str) -> &str {
    &text[..text.floor_char_boundary(MAX_VALUE_BYTES)]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn variables_expand_as_in_docker() {
        let mut arguments = Arguments::automatic(Architecture::Arm64, None, '\\');
        let given = [("G".into(), "given".into()), ("UNDECLARED".into(), "x".into())].into();
        for word in ["V=3.12.1", "E=", "S='a b'", "U", "G=default", "TARGETARCH", "W=${V}w"] {
            arguments.declare(word, &given);
        }
        let cases = [
            ("$V-${S}.$G$UNDECLARED.$W", "3.12.1-a b.given.3.12.1w"),
            (
                "$TARGETPLATFORM $TARGETARCH $BUILDOS $TARGETSTAGE",
                "linux/arm64 arm64 linux default",
            ),
            ("${E:-a}${E-b}${U-c}${V:+d}${E:+e}${E+f}${U+g}", "acdf"),
            ("${U:-${E:-$V}}/${V:?absent}", "3.12.1/3.12.1"),
            ("${V#*.} ${V##*.} ${V%.*} ${V%%.*} ${V#x}", "12.1 1 3.12 3 3.12.1"),
            ("${V/./_} ${V//./} ${V/1?/$G}", "3_12.1 3121 3.given.1"),
            (r#"'$V' "$V" \$V $"#, "$V 3.12.1 $V $"),
        ];
        for (text, expected) in cases {
            assert_eq!(arguments.expand(text), expected, "{text}");
        }
    }
}
