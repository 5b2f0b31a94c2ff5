//! A tape's request in the shape of its file.

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::value::RawValue;

use crate::body::{self, Body, Kind};
use crate::json::{Json, MAX_DEPTH, Node, Rewrite, Shape};
use crate::{Error, Request};

/// A larger body is written on one line, since indenting can make it a hundred times as long.
const MAX_INDENTED: usize = 1 << 20;

#[derive(Serialize, Deserialize)]
pub struct StoredRequest<'a> {
    method: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    host: Option<String>,
    path: String,
    #[serde(borrow, skip_serializing_if = "Option::is_none")]
    query: Option<Document<'a>>,
    #[serde(default)]
    pub rank: u64,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    redacted: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    digest_masks: Option<Vec<String>>,
    #[serde(default, skip_serializing_if = "Kind::is_json")]
    body_kind: Kind,
    #[serde(borrow, skip_serializing_if = "Option::is_none")]
    body: Option<Document<'a>>,
}

struct Document<'a>(Node<'a>);

impl<'a> StoredRequest<'a> {
    pub fn of(request: &'a Request, rank: u64) -> Self {
        let unless = |json: &'a Json, empty| Some(json.root()).filter(|root| root.text() != empty);
        Self {
            method: request.method.to_string(),
            host: request.host.clone(),
            path: request.path.clone(),
            query: unless(&request.query, "{}").map(Document),
            rank,
            redacted: texts(&request.redacted),
            digest_masks: request.digest_masks.as_deref().map(texts),
            body_kind: request.body.kind,
            body: unless(&request.body.value, "null").map(Document),
        }
    }

    pub fn into_request(self) -> Result<Request, String> {
        let read = |Document(node)| {
            Json::new(node, MAX_DEPTH).map_err(|why| format!("in the request, {why}"))
        };
        let query = self.query.map_or_else(|| Ok(body::form(b"")), read)?;
        if query.root().shape() != Shape::Object {
            return Err("the query is not an object".into());
        }
        let request = Request {
            method: self.method.parse().map_err(|_| format!("{:?} is no method", self.method))?,
            host: self.host,
            path: self.path,
            query,
            body: Body { kind: self.body_kind, value: self.body.map_or(Ok(Json::null()), read)? },
            redacted: parse_all(&self.redacted)?,
            digest_masks: self.digest_masks.as_deref().map(parse_all).transpose()?,
            secrets: Default::default(),
            masking: Default::default(),
        };
        // The release that wrote the file may have known fewer credentials than this one removes.
        Ok(request.cleaned(&[]))
    }
}

impl Serialize for Document<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match self.0.text().len() {
            ..=MAX_INDENTED => Rewrite::again(self.0, ()).serialize(out),
            _ => self.0.raw().serialize(out),
        }
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for Document<'a> {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        <&RawValue>::deserialize(input).map(|raw| Self(Node::trusted(raw.get())))
    }
}

fn texts<T: ToString>(items: &[T]) -> Vec<String> {
    items.iter().map(ToString::to_string).collect()
}

fn parse_all<T: std::str::FromStr<Err = Error>>(texts: &[String]) -> Result<Vec<T>, String> {
    texts.iter().map(|text| text.parse().map_err(|why: Error| why.to_string())).collect()
}
