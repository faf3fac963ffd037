//! An HTTP server on loopback that mocks an identity provider, a trace collector or the receiver of a webhook.

use actix_web::{App, HttpRequest, HttpResponse, HttpServer, dev::ServerHandle, web};

pub struct MockServer {
    pub origin: String,
    server: ServerHandle,
}

impl MockServer {
    /// `answer` gets the server's own origin, the path and the body.
    pub fn new(
        answer: impl Fn(&str, &str, &[u8]) -> HttpResponse + Clone + Send + 'static,
    ) -> Self {
        Self::with_requests(move |request, body| {
            answer(&format!("http://{}", request.app_config().local_addr()), request.path(), body)
        })
    }

    pub fn with_requests(
        answer: impl Fn(&HttpRequest, &[u8]) -> HttpResponse + Clone + Send + 'static,
    ) -> Self {
        let handle = move |request: HttpRequest, body: web::Bytes| {
            std::future::ready(answer(&request, &body))
        };
        let server = HttpServer::new(move || App::new().default_service(web::to(handle.clone())));
        let server = server.workers(1).disable_signals().bind("127.0.0.1:0").unwrap();
        let (origin, running) = (format!("http://{}", server.addrs()[0]), server.run());
        let server = running.handle();
        tokio::spawn(running);
        Self { origin, server }
    }

    pub async fn stop(&self) {
        self.server.stop(false).await;
    }
}
