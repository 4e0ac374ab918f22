//! Why a request got no page, as a status and JSON.

use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};

use super::FetchError;
use crate::gateway::http::Refusal;

#[derive(Clone, Debug, thiserror::Error)]
pub(super) enum Failure {
    #[error("{0}")]
    BadRequest(String),
    #[error("this server converts only its UPSTREAM")]
    OtherSite,
    #[error("use GET, or POST on /convert")]
    /// It holds the methods that the path allows.
    Method(&'static str),
    #[error(transparent)]
    Fetch(#[from] FetchError),
    #[error("the origin did not answer within {0:?}")]
    SlowOrigin(std::time::Duration),
    #[error("the request's body did not arrive in time")]
    SlowClient,
    #[error("{1}")]
    Refused(u16, String),
    #[error("the conversion failed")]
    Conversion,
    #[error("the page was not rendered")]
    NotRendered,
    #[error("too many pages are being converted; try again shortly")]
    Overloaded,
}

impl From<Refusal> for Failure {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(refusal.status, refusal.body().trim_end().to_owned())
    }
}

impl Failure {
    pub(super) fn status(&self) -> u16 {
        match *self {
            Self::BadRequest(_) | Self::Fetch(FetchError::Scheme(_)) => 400,
            Self::OtherSite | Self::Fetch(FetchError::Forbidden(_)) => 403,
            Self::Method(_) => 405,
            Self::Fetch(FetchError::Timeout(_)) | Self::SlowClient => 408,
            Self::SlowOrigin(_) => 504,
            Self::Fetch(FetchError::TooLarge(_)) => 413,
            Self::Fetch(FetchError::MediaType(_)) => 415,
            Self::Refused(status, _) => status,
            Self::Conversion => 500,
            Self::Overloaded | Self::Fetch(FetchError::NoRoom) => 503,
            Self::Fetch(_) | Self::NotRendered => 502,
        }
    }

    /// The metric that counts it, unless it is a request for no page at all.
    pub(super) fn counter(&self) -> Option<&'static str> {
        match self {
            Self::BadRequest(_) | Self::OtherSite | Self::Method(_) | Self::SlowClient => None,
            Self::Refused(..) => Some("refused"),
            _ => Some(if self.status() == 503 { "overloaded" } else { "failures" }),
        }
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let status = self.status();
        let mut response = json(&serde_json::json!({"error": self.to_string()}));
        *response.status_mut() = StatusCode::from_u16(status).unwrap_or(StatusCode::BAD_REQUEST);
        if status == 503 {
            response.headers_mut().insert(header::RETRY_AFTER, 1.into());
        } else if let Self::Method(allowed) = self {
            response.headers_mut().insert(header::ALLOW, HeaderValue::from_static(allowed));
        }
        response
    }
}

pub(super) fn json(value: &serde_json::Value) -> Response {
    ([(header::CONTENT_TYPE, "application/json"), (header::CACHE_CONTROL, "no-store")], value.to_string())
        .into_response()
}
