//! Someone at a shell, with `berth` on their path and a home folder of their own.

use std::{fs, path::Path, process::Stdio};

use tempfile::TempDir;
use tokio::process::Command;

use super::{Client, PATIENCE, Value, provided};

pub struct Terminal {
    home: TempDir,
    client: Client,
}

#[derive(Debug)]
pub struct Printed {
    pub code: i32,
    pub out: String,
    pub err: String,
}

impl Client {
    pub fn terminal(&self) -> Terminal {
        Terminal { home: TempDir::new().unwrap(), client: self.clone() }
    }
}

impl Terminal {
    pub fn save(&self, name: &str, content: impl AsRef<[u8]>) {
        let path = self.home.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    /// It stops at the first command that fails.
    pub async fn run(&self, script: &str) -> Printed {
        let binaries = Path::new(env!("CARGO_BIN_EXE_berth")).parent().unwrap();
        let mut shell = Command::new("bash");
        shell
            .args(["-euo", "pipefail", "-c", script])
            .current_dir(&self.home)
            .env_clear()
            .stdin(Stdio::null())
            .kill_on_drop(true);
        shell
            .env("PATH", format!("{}:{}", binaries.display(), provided("PATH")))
            .env("HOME", self.home.path());
        shell.envs([
            ("BERTH_URL", &self.client.origin),
            ("BERTH_TOKEN", &self.client.key),
            ("BERTH_SAMPLE_IMAGE", &provided("BERTH_TEST_IMAGE")),
        ]);
        let output =
            tokio::time::timeout(PATIENCE * 2, shell.output()).await.expect(script).unwrap();
        let [out, err] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Printed { code: output.status.code().unwrap(), out, err }
    }

    pub async fn says(&self, script: &str) -> String {
        let printed = self.run(script).await;
        assert_eq!(printed.code, 0, "{script}: {printed:#?}");
        printed.out
    }

    pub async fn json(&self, command: &str) -> Value {
        serde_json::from_str(&self.says(&format!("{command} --output json")).await).unwrap()
    }

    /// What it wrote to standard error.
    pub async fn fails(&self, code: i32, script: &str) -> String {
        let printed = self.run(script).await;
        assert_eq!(printed.code, code, "{script}: {printed:#?}");
        printed.err
    }

    /// Runs the `sh` blocks of a page in docs/.
    pub async fn follow(&self, page: &str) -> String {
        let page =
            fs::read_to_string(format!("{}/../docs/{page}", env!("CARGO_MANIFEST_DIR"))).unwrap();
        let blocks = page.split("```sh\n").skip(1).map(|rest| rest.split_once("```").unwrap().0);
        self.says(&blocks.collect::<String>()).await
    }
}
