//! The pages on which a browser signs in. The API itself accepts no cookie, so no page can ride on one there.

mod destination;
mod page;

use actix_web::{
    HttpRequest, HttpResponse,
    guard::{self, GuardContext},
    http::header,
    middleware::DefaultHeaders,
    web::{self, Data, Form, Json, Query},
};
use berth_auth::{Attempt, Denial, cookie::Cookie};
use berth_model::{
    identity::session::{SIGN_IN_PATH, SIGN_OUT_PATH},
    primitives::text::Quoted,
};
use berth_store::{Address, Audience, Caller, KeyHash};
use serde::{Deserialize, Serialize};
use serde_json::json;
use url::{Position, Url};

use self::{
    destination::{Destination, Request},
    page::Failure,
};
use crate::{Api, error::Error};

type Page = Result<HttpResponse, Failure>;

/// Berth's own address, under which alone these pages are served.
struct PublicUrl(Url);

/// What the browser keeps while it is at the identity provider.
#[derive(Serialize, Deserialize)]
struct Pending {
    attempt: Attempt,
    request: Request,
}

pub fn configure(config: &mut web::ServiceConfig, public_url: &Url) {
    let scope = |path| {
        let host = public_url[Position::BeforeHost..Position::AfterPort].to_owned();
        let is_own_host = move |request: &GuardContext| {
            request
                .head()
                .headers
                .get(header::HOST)
                .is_some_and(|named| named.as_bytes().eq_ignore_ascii_case(host.as_bytes()))
        };
        let headers = DefaultHeaders::new()
            .add((header::CACHE_CONTROL, "no-store"))
            .add((header::REFERRER_POLICY, "same-origin"))
            // A page that opened this one could otherwise read the code from its address.
            .add((header::CROSS_ORIGIN_OPENER_POLICY, "same-origin"));
        web::scope(path)
            .guard(guard::fn_guard(is_own_host))
            .app_data(Data::new(PublicUrl(public_url.clone())))
            .wrap(headers)
    };
    let sign_in = scope(SIGN_IN_PATH)
        .route("", web::get().to(show))
        .route("", web::post().to(with_key))
        .route("/provider", web::get().to(has_provider))
        .route("/provider", web::post().to(go_to_provider))
        .route("/callback", web::get().to(return_from_provider))
        .route("/token", web::post().to(redeem));
    let sign_out = scope(SIGN_OUT_PATH)
        .route(
            "",
            web::get().to(async |http: HttpRequest| {
                page::sign_out(cookie(&http, Cookie::SignIn).is_some())
            }),
        )
        .route("", web::post().to(sign_out));
    config.service(sign_in).service(sign_out);
}

impl PublicUrl {
    fn callback(&self) -> Url {
        let mut url = self.0.clone();
        url.set_path(&format!("{SIGN_IN_PATH}/callback"));
        url
    }

    /// Another page could otherwise sign the browser in under a name of its choice.
    fn require_own_form(&self, http: &HttpRequest) -> Result<(), Failure> {
        let is_own = http
            .headers()
            .get(header::ORIGIN)
            .is_some_and(|origin| origin == &self.0[..Position::BeforePath]);
        is_own
            .then_some(())
            .ok_or_else(|| Failure::bad_request("This form was sent from another site."))
    }
}

fn cookie(http: &HttpRequest, cookie: Cookie) -> Option<&str> {
    cookie.find(http.headers().get_all(header::COOKIE).map(|value| value.as_bytes()))
}

fn redirect(location: &str, cookies: impl IntoIterator<Item = String>) -> HttpResponse {
    let mut response = HttpResponse::SeeOther();
    cookies.into_iter().for_each(|cookie| _ = response.append_header((header::SET_COOKIE, cookie)));
    response.insert_header((header::LOCATION, location)).finish()
}

/// Gives the destination, and the name or id of the organization to sign in to: a workload's own, or else the
/// chosen one.
async fn resolve(api: &Api, request: &Request) -> Result<(Destination, Option<String>), Failure> {
    let foreign =
        || Failure::bad_request("This sign-in does not lead back to one of Berth's own hosts.");
    let destination =
        request.destination(api.settings.workload_domain.as_deref()).ok_or_else(foreign)?;
    let Destination::Workload { label, .. } = &destination else {
        return Ok((destination, request.organization.clone()));
    };
    let route = api.store.route(&Address::Host(label.clone())).await?.ok_or_else(foreign)?;
    Ok((destination, Some(route.organization.to_string())))
}

/// Separates a refusal, after which the person can try again, from a failure.
fn accepted(outcome: Result<Caller, berth_auth::Error>) -> Result<Result<Caller, Denial>, Failure> {
    match outcome {
        Ok(caller) => Ok(Ok(caller)),
        Err(berth_auth::Error::Denied(denial)) => Ok(Err(denial)),
        Err(error) => Err(error.into()),
    }
}

async fn show(api: Data<Api>, http: HttpRequest, Query(request): Query<Request>) -> Page {
    let _permit = api.requests.enter()?;
    let (destination, organization) = resolve(&api, &request).await?;
    let ask = |problem: Option<&str>| {
        Ok(page::sign_in(&request, &destination, api.authenticator.provider().is_some(), problem))
    };
    let Some(sign_in) = cookie(&http, Cookie::SignIn) else { return ask(None) };
    let Ok(caller) = accepted(api.authenticator.session(Audience::SignIn.hash(sign_in)).await)?
    else {
        return ask(None);
    };
    if let Some(wanted) = organization.filter(|wanted| wanted != caller.organization.as_str()) {
        let present = api.store.organization_name(&caller).await?;
        // A name cannot stand for a workload's organization, since it may look like another's id.
        if matches!(destination, Destination::Workload { .. }) || wanted != present.as_str() {
            let present = Quoted(present.as_str());
            return ask(Some(&format!(
                "You are signed in to {present}, and this sign-in is for another organization."
            )));
        }
    }
    // `berth login` trades its session for a new key, which a session that began with a key may not issue.
    if destination == Destination::Terminal && caller.key().is_some() {
        return ask(None);
    }
    let code = api.store.issue_code(sign_in, destination.audience(), &request.challenge).await?;
    Ok(destination
        .location(&code)
        .map_or_else(|| page::code(&code), |location| redirect(&location, [])))
}

/// An earlier sign-in ends, since a sign-out could no longer reach its sessions.
async fn complete(
    api: &Api,
    http: &HttpRequest,
    request: &Request,
    outcome: Result<Caller, String>,
) -> Page {
    let (destination, _) = resolve(api, request).await?;
    let caller = match outcome {
        Ok(caller) => caller,
        Err(problem) => {
            return Ok(page::sign_in(
                request,
                &destination,
                api.authenticator.provider().is_some(),
                Some(&problem),
            ));
        }
    };
    if let Some(earlier) = cookie(http, Cookie::SignIn) {
        api.store.end_session(earlier).await?;
    }
    let cookies =
        [Cookie::SignIn.set(&api.store.begin_session(&caller).await?), Cookie::Pending.set("")];
    Ok(redirect(&format!("{SIGN_IN_PATH}?{}", request.query()), cookies))
}

#[derive(Deserialize)]
struct KeyForm {
    key: String,
}

async fn with_key(
    api: Data<Api>,
    own: Data<PublicUrl>,
    http: HttpRequest,
    request: Query<Request>,
    form: Form<KeyForm>,
) -> Page {
    let _permit = api.requests.enter()?;
    own.require_own_form(&http)?;
    let outcome = accepted(api.authenticator.key(KeyHash::of(form.key.trim())).await)?;
    let explain = |denial| match denial {
        Denial::NoKey | Denial::UnknownKey => "This is not a valid API key.".into(),
        other => other.to_string(),
    };
    complete(&api, &http, &request, outcome.map_err(explain)).await
}

async fn has_provider(api: Data<Api>) -> Result<HttpResponse, Error> {
    api.authenticator
        .provider()
        .map(|_| HttpResponse::NoContent().finish())
        .ok_or(Error::NoSuchPath)
}

async fn go_to_provider(
    api: Data<Api>,
    own: Data<PublicUrl>,
    http: HttpRequest,
    request: Query<Request>,
) -> Page {
    let _permit = api.requests.enter()?;
    own.require_own_form(&http)?;
    resolve(&api, &request).await?;
    let (location, attempt) =
        api.authenticator.provider().ok_or(Error::NoSuchPath)?.begin(own.callback()).await?;
    let pending = json!(Pending { attempt, request: request.into_inner().shortened() }).to_string();
    let value = String::from_iter(form_urlencoded::byte_serialize(pending.as_bytes()));
    Ok(redirect(location.as_str(), [Cookie::Pending.set(&value)]))
}

#[derive(Deserialize)]
struct ProviderAnswer {
    state: Option<String>,
    code: Option<String>,
    error: Option<String>,
}

async fn return_from_provider(
    api: Data<Api>,
    own: Data<PublicUrl>,
    http: HttpRequest,
    Query(answer): Query<ProviderAnswer>,
) -> Page {
    let _permit = api.requests.enter()?;
    let pending = cookie(&http, Cookie::Pending)
        .and_then(|value| form_urlencoded::parse(value.as_bytes()).next());
    let pending = pending.and_then(|(json, _)| serde_json::from_str::<Pending>(&json).ok());
    let Some(Pending { attempt, request }) =
        pending.filter(|it| Some(&it.attempt.state) == answer.state.as_ref())
    else {
        return Err(Failure::bad_request(
            "This sign-in is too old, or began in another tab. Open the address that you wanted again.",
        ));
    };
    let outcome = match answer.code {
        Some(code) => {
            let (_, organization) = resolve(&api, &request).await?;
            let finished = api.authenticator.finish_sign_in(
                (own.callback(), code),
                attempt,
                organization.as_deref(),
            );
            match accepted(finished.await)? {
                Err(denial) if !denial.choices().is_empty() => {
                    return Ok(page::choose(&request, denial.choices()));
                }
                outcome => outcome.map_err(|denial| denial.to_string()),
            }
        }
        None => Err(format!(
            "The identity provider refused the sign-in: {}",
            answer.error.unwrap_or_default()
        )),
    };
    complete(&api, &http, &request, outcome).await
}

#[derive(Deserialize)]
struct Redemption {
    code: String,
    verifier: String,
}

/// Gives the console or `berth login` a token for its code.
async fn redeem(
    api: Data<Api>,
    Json(Redemption { code, verifier }): Json<Redemption>,
) -> Result<HttpResponse, Error> {
    let _permit = api.requests.enter()?;
    let token = api.store.redeem_code(Audience::Bearer, &code, &verifier).await?;
    let token = token.ok_or_else(|| {
        Denial::Token("its code is wrong, used or older than five minutes".into())
    })?;
    Ok(HttpResponse::Ok().json(json!({"token": token})))
}

async fn sign_out(api: Data<Api>, own: Data<PublicUrl>, http: HttpRequest) -> Page {
    let _permit = api.requests.enter()?;
    own.require_own_form(&http)?;
    if let Some(sign_in) = cookie(&http, Cookie::SignIn) {
        api.store.end_session(sign_in).await?;
    }
    Ok(redirect(SIGN_OUT_PATH, [Cookie::SignIn.set("")]))
}
