//! Takes credentials out of a query or a body.
//!
//! A tape is cleaned again when it is read, so these rules may come to remove more. They must never
//! remove less, or requests would stop matching the tapes that lack a field.

use std::borrow::Cow;
use std::cell::RefCell;

use super::names::Name;
use super::places::{clean_url, names_in_quotes, note_value};
use crate::body::Kind;
use crate::json::{Node, Rules, Shape};
use crate::large;
use crate::secrets::Secrets;

/// Members that hold what is said to a model, or words as their names.
const CONVERSATION: &[&str] = &[
    "chathistory",
    "contents",
    "documents",
    "inputexamples",
    "logitbias",
    "message",
    "messages",
    "system",
    "systeminstruction",
    "toolresults",
];

/// Members of a schema whose own members are named by the user.
const DEFINITIONS: &[&str] = &["definitions", "defs", "parameterdefinitions", "properties"];

/// No secret, but part of a signature, and new with each one.
const SIGNING_TIMES: &[&str] = &["xamzdate", "xgoogdate"];

/// The rules for one value.
#[derive(Clone, Copy)]
pub struct Cleaning<'a> {
    zone: Zone,
    /// Whether this is a tool or the list of them, whose own members count even in a conversation.
    is_tool: bool,
    /// Whether a string here may be a file or a body that could not be taken apart.
    has_files: bool,
    secrets: &'a RefCell<Secrets>,
}

#[derive(Clone, Copy, PartialEq)]
enum Zone {
    /// A query or a form.
    Parameters,
    /// Anything else that is meant for the server.
    Settings,
    /// A setting that names where to connect.
    Address,
    /// What describes another server, such as an MCP server. Nothing in it is spared.
    Server,
    /// What is a schema's list of names if its members are schemas.
    Definitions,
    /// The conversation or a schema, where `password` is just a word.
    Content,
}

impl<'a> Cleaning<'a> {
    pub fn of_query(secrets: &'a RefCell<Secrets>) -> Self {
        Self { zone: Zone::Parameters, is_tool: false, has_files: false, secrets }
    }

    pub fn of_body(kind: Kind, root: Node<'_>, secrets: &'a RefCell<Secrets>) -> Self {
        let zone = match kind {
            Kind::Form => Zone::Parameters,
            _ if matches!(type_of(root).as_deref(), Some("mcp" | "mcp_server")) => Zone::Server,
            _ => Zone::Settings,
        };
        let has_files = matches!(kind, Kind::Text | Kind::Multipart);
        Self { zone, is_tool: false, has_files, secrets }
    }

    fn is_credential(&self, name: &Name, value: Node<'_>) -> bool {
        let shape = value.shape();
        let is_likely = || !matches!(shape, Shape::Number | Shape::Bool) && name.is_likely();
        match self.zone {
            Zone::Parameters => name.is_parameter() || is_likely(),
            Zone::Content => self.is_tool && name.is_certain(),
            Zone::Definitions if matches!(shape, Shape::Object | Shape::Bool) => false,
            _ => name.is_certain() || is_likely(),
        }
    }

    fn zone_of_member(&self, name: &Name, value: Node<'_>) -> Zone {
        match (self.zone, value.shape()) {
            (Zone::Server | Zone::Content, _) => self.zone,
            (Zone::Definitions, Shape::Object) => Zone::Content,
            _ if name.is(CONVERSATION) || name.ends_in(&["schema"]) => Zone::Content,
            // As an object, some APIs' `input` is all the settings of a model.
            (_, Shape::Array) if name.is(&["input", "inputs", "prompt"]) => Zone::Content,
            (_, Shape::Object) if name.is(DEFINITIONS) => Zone::Definitions,
            (_, Shape::String) if name.ends_in(&["url", "uri", "base", "endpoint", "proxy"]) => {
                Zone::Address
            }
            _ => Zone::Settings,
        }
    }

    /// Some objects say what they are, wherever they stand.
    fn enter(self, value: Node<'_>) -> Self {
        let zone = match type_of(value).as_deref() {
            Some("mcp" | "mcp_server") => Zone::Server,
            Some("object" | "OBJECT") if self.zone == Zone::Settings => Zone::Content,
            _ => self.zone,
        };
        Self { zone, ..self }
    }
}

impl Rules for Cleaning<'_> {
    fn member(&self, key: &str, value: Node<'_>) -> Option<Self> {
        let name = Name::new(key);
        if self.zone == Zone::Parameters && name.is(SIGNING_TIMES) {
            return None;
        }
        if self.is_credential(&name, value) {
            let mut secrets = self.secrets.borrow_mut();
            note_value(value, &mut secrets);
            secrets.note_removal((key, value.text()));
            return None;
        }
        let zone = match key {
            "mcp_servers" | "mcpServers" | "data_sources" | "dataSources" => Zone::Server,
            _ => self.zone_of_member(&name, value),
        };
        let is_tool = key == "tools" && value.shape() == Shape::Array;
        let has_files = self.has_files && !matches!(key, "json" | "json_lines");
        Some(Self { zone, is_tool, has_files, ..*self }.enter(value))
    }

    fn item(&self, _: usize, value: Node<'_>) -> Option<Self> {
        let is_tool = self.is_tool && value.shape() == Shape::Object;
        Some(Self { is_tool, ..*self }.enter(value))
    }

    fn changes_strings(&self) -> bool {
        self.has_files || matches!(self.zone, Zone::Server | Zone::Address)
    }

    fn string<'t>(&self, text: Cow<'t, str>) -> Cow<'t, str> {
        let is_url = text.starts_with("http") && text.contains("://");
        if is_url && matches!(self.zone, Zone::Server | Zone::Address) {
            let mut secrets = self.secrets.borrow_mut();
            let clean = clean_url(&text, &mut secrets);
            if clean != text {
                secrets.note_removal(&text);
            }
            clean.into()
        } else if self.has_files && names_in_quotes(text.as_bytes()).any(|name| name.is_likely()) {
            large::digest(&text, &[]).into()
        } else {
            text
        }
    }
}

fn type_of(value: Node<'_>) -> Option<Cow<'_, str>> {
    value.members().find(|(name, _)| name == "type")?.1.as_str()
}
