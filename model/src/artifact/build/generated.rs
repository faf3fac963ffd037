//! Writes a Dockerfile for source that has none.

use crate::artifact::source::FileTree;

/// The first lock file that the source has decides how its dependencies are installed.
/// Debian and Ubuntu forbid pip to install beside their own packages, which in an image harms nobody.
const INSTALLERS: [(&str, &str); 3] = [
    (
        "uv.lock",
        "ENV UV_PYTHON_INSTALL_DIR=/opt/python PATH=/app/.venv/bin:$PATH\n\
         RUN (command -v uv || PIP_BREAK_SYSTEM_PACKAGES=1 pip install --no-cache-dir uv) && uv sync --frozen --no-dev --no-cache\n",
    ),
    (
        "requirements.txt",
        "RUN PIP_BREAK_SYSTEM_PACKAGES=1 pip install --no-cache-dir --requirement requirements.txt\n",
    ),
    ("package-lock.json", "RUN npm ci --omit=dev\n"),
];

pub(super) fn installer(source: &FileTree) -> Option<&'static str> {
    INSTALLERS.iter().find(|(file, _)| source.0.contains_key(*file)).map(|(_, steps)| *steps)
}

pub(super) fn generate(base: &str, source: &FileTree, entrypoint: &[String]) -> String {
    let install = installer(source).unwrap_or_default();
    // In JSON form, an argument can neither end the line nor be expanded by a shell.
    let entrypoint = serde_json::json!(entrypoint);
    format!(
        "FROM {base}\nUSER 0\nCOPY --chown=1000:1000 . /app\nWORKDIR /app\n{install}USER 1000:1000\nENTRYPOINT {entrypoint}\nCMD []\n"
    )
}
