//! JSON Schemas, and what each provider demands of them.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use json_shape::Document;

use super::json::{Members, Out, on_one_line, written};
use crate::lookup::{Lookup, Value};

pub(super) enum Schema<'a> {
    Given(Value<'a>),
    /// JSON that was written here.
    Made(Cow<'static, str>),
}

pub(super) const NO_ARGUMENTS: &str = r#"{"type":"object","properties":{}}"#;

const UNIONS: [&str; 3] = ["anyOf", "oneOf", "allOf"];
/// The most branches of a union that are looked up by reference, since each look-up is a search.
const MAX_REFERENCES: usize = 64;

impl Schema<'_> {
    pub fn json(&self) -> Cow<'_, str> {
        match self {
            Self::Given(value) => on_one_line(*value),
            Self::Made(json) => Cow::Borrowed(json),
        }
    }

    pub fn read<R: Default>(&self, read: impl FnOnce(Value<'_>) -> R) -> R {
        match self {
            Self::Given(value) => read(*value),
            Self::Made(json) => Document::parse(json.as_bytes(), usize::MAX)
                .map(|document| read(document.untraced_root()))
                .unwrap_or_default(),
        }
    }

    /// Replaces the schema if `change` gives another, and tells whether it did.
    pub fn change(&mut self, change: impl FnOnce(Value<'_>) -> Option<String>) -> bool {
        self.read(change).map(|json| *self = Self::Made(json.into())).is_some()
    }
}

/// How a keyword holds other schemas.
enum Holds {
    Nothing,
    /// One, or a list of them.
    Schemas,
    NamedSchemas,
}

fn holds(keyword: &str) -> Holds {
    match keyword {
        "properties" | "$defs" | "definitions" | "patternProperties" => Holds::NamedSchemas,
        "items"
        | "prefixItems"
        | "additionalProperties"
        | "anyOf"
        | "oneOf"
        | "allOf"
        | "not"
        | "if"
        | "then"
        | "else"
        | "contains"
        | "propertyNames" => Holds::Schemas,
        _ => Holds::Nothing,
    }
}

/// Whether `test` holds for `schema` and for every schema in it.
fn all(schema: Value<'_>, test: &mut impl FnMut(Value<'_>) -> bool) -> bool {
    test(schema)
        && schema.members().filter(|it| it.has_children()).all(|it| match holds(&it.name()) {
            Holds::Nothing => true,
            Holds::Schemas => it.one_or_many().all(|inner| all(inner, test)),
            Holds::NamedSchemas => it.members().all(|inner| all(inner, test)),
        })
}

fn is_object(schema: Value<'_>) -> bool {
    schema.get("type").one_or_many().any(|kind| kind.is("object"))
        || schema.get("properties").is_object()
}

fn is_open(schema: Value<'_>) -> bool {
    let others = schema.get("additionalProperties");
    is_object(schema) && (!others.is_bool() || others.is_true())
}

pub(super) fn is_union(schema: Value<'_>) -> bool {
    UNIONS.iter().any(|key| schema.member(key).is_some())
}

fn optional_properties(schema: Value<'_>) -> usize {
    let (properties, required) = (schema.get("properties").members(), schema.get("required"));
    let mut in_order = required.items();
    let mut others = properties.skip_while(|it| in_order.next().is_some_and(|n| n.is(&it.name())));
    let Some(first) = others.next() else { return 0 };
    let required: HashSet<_> = required.items().map(Value::tag).collect();
    [first].into_iter().chain(others).filter(|it| !required.contains(&it.name())).count()
}

/// Whether OpenAI's strict mode takes the schema.
pub(super) fn is_strict_for_openai(schema: Value<'_>) -> bool {
    let is_refused = |member: Value<'_>| {
        matches!(
            &*member.name(),
            "oneOf" | "allOf" | "not" | "if" | "contains" | "uniqueItems" | "patternProperties"
        ) || matches!(&*member.name(), "propertyNames" | "minProperties" | "maxProperties")
    };
    schema.get("type").is("object")
        && !is_union(schema)
        && all(schema, &mut |it| {
            !is_open(it) && optional_properties(it) == 0 && !it.members().any(is_refused)
        })
}

/// What the strict tools of one request may still use of Claude's limits.
pub(super) struct Allowance {
    tools: usize,
    optional_properties: usize,
    unions: usize,
}

impl Allowance {
    pub const CLAUDE: Self = Self { tools: 20, optional_properties: 24, unions: 16 };

    /// Whether Claude's strict mode takes this schema too.
    pub fn admit(&mut self, schema: Value<'_>) -> bool {
        let (mut optional, mut unions) = (0, 0);
        let is_taken = all(schema, &mut |it| {
            optional += optional_properties(it);
            unions += usize::from(it.get("anyOf").is_present() || it.get("type").is_array());
            suits_claude(it)
        });
        let fits = self.tools > 0 && optional <= self.optional_properties && unions <= self.unions;
        if is_taken && fits {
            self.tools -= 1;
            self.optional_properties -= optional;
            self.unions -= unions;
        }
        is_taken && fits
    }
}

fn suits_claude(schema: Value<'_>) -> bool {
    !is_open(schema) && schema.member("oneOf").is_none() && !schema.members().any(claude_refuses)
}

/// Whether this is a constraint that Claude cannot enforce.
fn claude_refuses(member: Value<'_>) -> bool {
    match &*member.name() {
        "minimum" | "maximum" | "exclusiveMinimum" | "exclusiveMaximum" | "multipleOf" | "not"
        | "minLength" | "maxLength" | "maxItems" | "uniqueItems" | "minProperties"
        | "maxProperties" => true,
        "minItems" => !matches!(member.source(), "0" | "1"),
        "format" => {
            !matches!(
                &*member.tag(),
                "date-time" | "time" | "date" | "duration" | "email" | "hostname" | "uri" | "uuid"
            ) && !member.tag().starts_with("ipv")
        }
        _ => false,
    }
}

/// The schema of an answer as Claude takes it, if that differs.
pub(super) fn closed_for_claude(schema: Value<'_>) -> Option<String> {
    (!all(schema, &mut suits_claude)).then(|| written(|out| close(schema, out)))
}

fn close(schema: Value<'_>, out: &mut Out<'_>) {
    if schema.is_array() {
        out.array(|out| schema.items().for_each(|inner| close(inner, out)));
        return;
    } else if !schema.is_object() {
        out.raw(schema.source());
        return;
    }
    let (is_object, has_any_of) = (is_object(schema), schema.member("anyOf").is_some());
    out.object(|out| {
        for member in schema.members().filter(|&member| !claude_refuses(member)) {
            let name = member.name();
            match (&*name, holds(&name)) {
                ("additionalProperties", _) if is_object => {}
                ("oneOf", _) if has_any_of => {}
                ("oneOf", _) => close(member, out.key("anyOf")),
                (_, Holds::Schemas) => close(member, out.key(&name)),
                (_, Holds::NamedSchemas) => {
                    out.nest(&name, |out| {
                        member.members().for_each(|inner| close(inner, out.key(&inner.name())));
                    });
                }
                (_, Holds::Nothing) => _ = out.key(&name).raw(&member.compact()),
            }
        }
        out.raw_if("additionalProperties", is_object.then_some("false"));
    });
}

/// Some servers refuse an object schema that does not say what it holds.
pub(super) fn with_properties(schema: Value<'_>) -> Option<String> {
    let is_bare = schema.get("type").is("object")
        && ["properties", "anyOf", "oneOf"].iter().all(|key| schema.member(key).is_none());
    let json = is_bare.then(|| schema.compact())?;
    Some(format!(r#"{},"properties":{{}}}}"#, &json[..json.len() - 1]))
}

/// The schema as one object, with the properties of all the branches of a union at its top.
pub(super) fn as_one_object(schema: Value<'_>) -> String {
    let branches = |key| {
        let resolve = move |(number, branch): (usize, Value<'_>)| {
            let reference = branch.get("$ref").tag();
            let steps = reference.strip_prefix("#/").filter(|_| number < MAX_REFERENCES);
            Some(steps?.split('/').fold(schema, Value::get))
        };
        schema.get(key).items().enumerate().map(move |it| resolve(it).unwrap_or(it.1))
    };
    let mut seen = HashSet::new();
    let sources = [schema].into_iter().chain(UNIONS.into_iter().flat_map(branches));
    let (mut properties, mut places) = (Vec::<(_, Vec<_>)>::new(), HashMap::new());
    for source in sources.filter(|source| seen.insert(source.index())) {
        for property in source.get("properties").members() {
            let place = *places.entry(property.name()).or_insert(properties.len());
            if place == properties.len() {
                properties.push((property.name(), Vec::new()));
            }
            properties[place].1.push(property.compact());
        }
    }
    let mut listed = HashSet::new();
    let required = [schema].into_iter().chain(branches("allOf"));
    let required = required.flat_map(|it| it.get("required").items());
    let required: Vec<_> =
        required.filter(|it| it.is_string() && listed.insert(it.tag())).collect();
    written(|out| {
        out.object(|out| {
            out.text("type", "object").nest("properties", |out| {
                for (name, mut forms) in properties {
                    forms.dedup();
                    match &forms[..] {
                        [form] => out.key(&name).raw(form),
                        _ => out.key(&name).raw(&format!(r#"{{"anyOf":[{}]}}"#, forms.join(","))),
                    };
                }
            });
            if !required.is_empty() {
                out.key("required")
                    .array(|out| required.iter().for_each(|it| _ = out.string(&it.tag())));
            }
            let is_written = |name: &str| {
                UNIONS.contains(&name) || ["type", "properties", "required"].contains(&name)
            };
            for member in schema.members().filter(|member| !is_written(&member.name())) {
                out.key(&member.name()).raw(&member.compact());
            }
        });
    })
}
