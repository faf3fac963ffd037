//! Which server the client calls, and with which key.

use std::{
    env, fs,
    io::{self, IsTerminal, Write},
    path::PathBuf,
};

use berth_model::{
    decode::parse_text,
    identity::{
        AccountInfo, IssuedApiKey,
        session::{SIGN_IN_PATH, challenge_for},
    },
};
use reqwest::{Method, StatusCode};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{Api, Result, api, failure::Exit, output::note};

#[derive(clap::Args)]
pub struct Login {
    /// The server's address. The command asks for your API key, or for the code from a sign-in in your browser. It
    /// also reads either from standard input.
    url: String,
    /// The name or id of the organization to sign in to, if your identity provider puts you in several.
    #[arg(long)]
    organization: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct SavedLogin {
    url: String,
    key: String,
}

fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

fn folder() -> Option<PathBuf> {
    let all = variable("XDG_CONFIG_HOME")
        .map(PathBuf::from)
        .or_else(|| Some(env::home_dir()?.join(".config")));
    Some(all?.join("berth"))
}

const FILE: &str = "login.json";

/// The saved key is sent only to the server that it was saved for.
pub fn connect() -> Result<Api> {
    let saved = || serde_json::from_slice::<SavedLogin>(&fs::read(folder()?.join(FILE)).ok()?).ok();
    let url = variable("BERTH_URL").or_else(|| Some(saved()?.url));
    let is_for_this_server = |saved: &SavedLogin| {
        url.as_deref().map(|url| url.trim_end_matches('/')) == Some(&saved.url)
    };
    let key = variable("BERTH_TOKEN").or_else(|| Some(saved().filter(is_for_this_server)?.key));
    match url.zip(key) {
        Some((url, key)) => Api::new(&url, &key),
        None => {
            Err(Exit::Forbidden.because("Run `berth login URL`, or set BERTH_URL and BERTH_TOKEN."))
        }
    }
}

/// Sends the person to the sign-in page, if the server has an identity provider. Returns the secret that the
/// page's code will need.
async fn begin_sign_in(server: &Api, organization: Option<&str>) -> Option<String> {
    let has_provider =
        server.page(Method::GET, &format!("{SIGN_IN_PATH}/provider")).send().await.ok()?;
    let mut page =
        (has_provider.status() == StatusCode::NO_CONTENT).then(|| has_provider.url().clone())?;
    let verifier = uuid::Uuid::new_v4().to_string();
    page.set_path(SIGN_IN_PATH);
    page.set_query(Some(&format!("return=terminal&challenge={}", challenge_for(&verifier))));
    page.query_pairs_mut().extend_pairs(organization.map(|chosen| ("organization", chosen)));
    note(format_args!("Sign in at {page}"));
    if io::stdin().is_terminal() {
        ::open::that_detached(page.as_str()).ok();
    }
    Some(verifier)
}

/// Asks for a key, a token or a code, and trades a code for a new key, which can be listed and revoked.
async fn ask_for_key(url: &str, organization: Option<&str>) -> Result<String> {
    #[derive(Deserialize)]
    struct Redeemed {
        token: String,
    }
    let server = Api::new(url, "")?;
    let verifier = begin_sign_in(&server, organization).await;
    let answer = match io::stdin().is_terminal() {
        true => rpassword::prompt_password(if verifier.is_some() {
            "Code or API key: "
        } else {
            "API key: "
        })?,
        false => io::stdin().lines().next().transpose()?.unwrap_or_default(),
    };
    let answer = parse_text(answer.as_bytes())?.trim().to_owned();
    let Some(verifier) = verifier.filter(|_| answer.bytes().all(|byte| byte.is_ascii_hexdigit()))
    else {
        // Only an identity provider's token has dots, and only that takes a choice.
        let chosen = organization.filter(|_| answer.contains('.'));
        return Ok(chosen.map(|chosen| format!("{chosen}:")).unwrap_or_default() + &answer);
    };
    let request = server.page(Method::POST, &format!("{SIGN_IN_PATH}/token"));
    let Redeemed { token } =
        api::json(request.json(&json!({"code": answer, "verifier": verifier}))).await?;
    let issued: IssuedApiKey =
        Api::new(url, &token)?.post("account/apiKeys", &json!({"name": "berth login"})).await?;
    Ok(issued.key)
}

impl Login {
    pub async fn run(self) -> Result {
        let key = ask_for_key(&self.url, self.organization.as_deref()).await?;
        let saved = SavedLogin { url: self.url.trim_end_matches('/').into(), key };
        let account: AccountInfo = Api::new(&saved.url, &saved.key)?.get("account/info").await?;
        let (username, organization) = (account.username.as_str(), account.org_name.as_str());
        let is_own = |chosen: &String| chosen == organization || chosen == account.org_id.as_str();
        if let Some(chosen) = self.organization.filter(|chosen| !is_own(chosen)) {
            return Err(Exit::Forbidden.because(format_args!(
                "This key belongs to the organization {organization:?}, not to {chosen:?}."
            )));
        }

        let folder = folder()
            .ok_or_else(|| Exit::Failed.because("There is no home folder to save the key in."))?;
        let save = || -> io::Result<()> {
            fs::create_dir_all(&folder)?;
            // A temporary file is readable only by its owner, and replaces the old file atomically.
            let mut file = tempfile::NamedTempFile::new_in(&folder)?;
            file.write_all(&serde_json::to_vec(&saved)?)?;
            Ok(file.persist(folder.join(FILE)).map(drop)?)
        };
        save()
            .map_err(|error| Exit::Failed.because(format_args!("{}: {error}", folder.display())))?;
        note(format_args!(
            "Logged in to {} as {username}, in the organization {organization}.",
            saved.url
        ));
        if variable("BERTH_URL").or(variable("BERTH_TOKEN")).is_some() {
            note("BERTH_URL or BERTH_TOKEN is set, and overrides this login.");
        }
        Ok(())
    }
}
