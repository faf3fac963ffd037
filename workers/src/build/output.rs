//! Reads what a build is doing, and why it failed, from its output.

use berth_model::{
    artifact::build::BuildStatus, observability::logs::LogLine, primitives::text::excerpt,
};
use itertools::Itertools;

const FAILURE_LINES: usize = 15;
/// BuildKit repeats the whole step before it gives the cause.
const FAILURE_LINE_CHARS: usize = 1_000;
const ACTIVITY_CHARS: usize = 200;

/// Signs in a failed build's output that its limits or its node are the cause, each with what to change.
const HINTS: [(&str, &str); 3] = [
    (
        "exit code: 137",
        "The step was killed, probably for taking more memory than builderResources allows.",
    ),
    ("no space left on device", "The build needs more disk than builderDisk allows."),
    (
        "exec format error",
        "A base image is for another processor than the build's; see imageBuildConfig.options.platform.",
    ),
];

/// Returns the build's status and what it is doing. BuildKit puts `#NUMBER` before all of its lines, so
/// a step cannot print one that passes for the script's.
pub fn activity(output: &[LogLine]) -> (BuildStatus, String) {
    let describe = |line: &str| match line.strip_prefix('#').and_then(|it| it.split_once(' ')) {
        None if line.starts_with("Pushing ") => Some((BuildStatus::Built, line.into())),
        None if line.starts_with("Pulling ") || line.starts_with("Running ") => {
            Some((BuildStatus::InProgress, line.into()))
        }
        None => None,
        Some((_, rest)) => {
            let is_step = rest.starts_with('[')
                && !rest.starts_with("[internal]")
                && !rest.starts_with("[context ");
            let doing = match rest.split(' ').next() {
                _ if is_step => rest,
                Some("extracting") => "unpacking the base image",
                Some("exporting") => "packing the image",
                _ => return None,
            };
            Some((BuildStatus::InProgress, format!("Running the Dockerfile: {doing}")))
        }
    };
    let (status, text): (_, String) =
        (output.iter().rev()).find_map(|line| describe(&line.message)).unwrap_or((
            BuildStatus::InProgress,
            if output.is_empty() { "Starting" } else { "Running the Dockerfile" }.into(),
        ));
    (status, format!("{}.", excerpt(&text, ACTIVITY_CHARS)))
}

/// Makes a failure message from `cause`, the step that failed and the end of its output.
pub fn explain(cause: &str, output: &[LogLine]) -> String {
    let lines = output.iter().map(|line| line.message.as_str()).collect_vec();
    // BuildKit ends with each failed step and its last lines, then an excerpt of the Dockerfile, then the error.
    let shown = match lines.iter().position(|line| line.starts_with(" > ")) {
        Some(first) => {
            let (error, steps) = lines.get(first..).and_then(<[_]>::split_last).unzip();
            let steps =
                steps.into_iter().flatten().take_while(|line| !line.starts_with("Dockerfile:"));
            steps.filter(|line| **line != "------").take(FAILURE_LINES).chain(error).collect_vec()
        }
        None => lines.iter().tail(FAILURE_LINES).collect_vec(),
    };
    let has = |sign: &str| shown.iter().any(|line| line.to_lowercase().contains(sign));
    let hints = HINTS.iter().filter(|(sign, _)| has(sign)).map(|(_, hint)| *hint);
    let headline = [cause].into_iter().chain(hints).join(" ");
    [headline]
        .into_iter()
        .chain(shown.iter().map(|line| excerpt(line.trim_start_matches(" > "), FAILURE_LINE_CHARS)))
        .join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn output(text: &str) -> Vec<LogLine> {
        text.lines()
            .map(|line| LogLine { timestamp: Default::default(), message: line.into() })
            .collect()
    }

    #[test]
    fn the_newest_line_that_names_an_activity_is_shown() {
        let cases = [
            ("", "Starting."),
            ("Pulling a:1\nPulling a:1: 120 MB so far\nwarning", "Pulling a:1: 120 MB so far."),
            ("Running the Dockerfile\n#1 [internal] load build context", "Running the Dockerfile."),
            (
                "#5 [context a] OCI load\n#5 extracting sha256:0",
                "Running the Dockerfile: unpacking the base image.",
            ),
            (
                "#6 [2/3] RUN make\n#6 0.1 Pushing it\n#6 0.2 [3/3] no",
                "Running the Dockerfile: [2/3] RUN make.",
            ),
            ("#6 0.1 noise", "Running the Dockerfile."),
        ];
        for (text, expected) in cases {
            assert_eq!(
                activity(&output(text)),
                (BuildStatus::InProgress, expected.into()),
                "{text}"
            );
        }
        assert_eq!(
            activity(&output("#9 exporting layers\nPushing the image")).0,
            BuildStatus::Built
        );
    }

    #[test]
    fn a_failure_names_its_step_and_what_to_change() {
        let of_step = "#6 0.1 a\n------\n > [2/2] RUN b:\n0.1 a\n------\nDockerfile:2\n   2 | >>> RUN b\nerror: exit code: 137";
        let explained = explain("Failed.", &output(of_step));
        assert!(explained.starts_with("Failed. The step was killed"), "{explained}");
        assert!(
            explained.ends_with("allows.\n[2/2] RUN b:\n0.1 a\nerror: exit code: 137"),
            "{explained}"
        );
        let of_two = "------\n > [2/3] COPY a:\n------\n------\n > [3/3] COPY b:\n------\nerror: a";
        assert_eq!(
            explain("Failed.", &output(of_two)),
            "Failed.\n[2/3] COPY a:\n[3/3] COPY b:\nerror: a"
        );
        assert_eq!(
            explain("Failed.", &output(&"x\n".repeat(99))),
            format!("Failed.{}", "\nx".repeat(FAILURE_LINES))
        );
    }
}
