//! Google's own form of a schema, read into JSON Schema.

use crate::lookup::{Lookup, Value};
use crate::report::Reports;
use crate::translate::json::{Members, Out, written};

/// In the order of their numbers in the protocol, from 1.
const TYPES: [&str; 7] = ["string", "number", "integer", "boolean", "array", "object", "null"];

pub(super) fn standard<'a>(schema: Value<'a>, reports: &mut Reports<'a>) -> String {
    written(|out| write(schema, out, reports))
}

fn write<'a>(schema: Value<'a>, out: &mut Out<'_>, reports: &mut Reports<'a>) {
    if !schema.is_object() {
        out.raw(&schema.compact());
        return;
    }
    let is_nullable = schema.get("nullable").is_true();
    out.object(|out| {
        for member in schema.members() {
            match &*camel_case(&member.name()) {
                "nullable" => {}
                "propertyOrdering" => {
                    reports.add(member, "dropped: JSON Schema has no counterpart")
                }
                "type" if !member.is_array() => match type_name(member) {
                    Some(name) if is_nullable && name != "null" => {
                        out.key("type").array(|out| _ = out.string(name).string("null"));
                    }
                    Some(name) => _ = out.text("type", name),
                    None => reports.add(member, "dropped: it is not a known type"),
                },
                key @ ("enum" | "anyOf") => {
                    out.key(key).array(|out| {
                        member.one_or_many().for_each(|inner| write(inner, out, reports));
                        if is_nullable {
                            out.raw(if key == "enum" { "null" } else { r#"{"type":"null"}"# });
                        }
                    });
                }
                key @ ("items" | "additionalProperties") => write(member, out.key(key), reports),
                key @ ("properties" | "defs" | "$defs") => {
                    out.nest(if key == "properties" { key } else { "$defs" }, |out| {
                        member.members().for_each(|it| write(it, out.key(&it.name()), reports));
                    });
                }
                "ref" => {
                    out.key("$ref").string(&member.tag().replacen("#/defs/", "#/$defs/", 1));
                    reports.add(member, "rewritten as $ref");
                }
                key => {
                    // The protocol writes its 64-bit integers as strings.
                    let is_bound = key.starts_with("min") || key.starts_with("max");
                    match member.raw().to_integer().filter(|_| is_bound && member.is_string()) {
                        Some(bound) => out.key(key).raw(&bound.to_string()),
                        None => out.key(key).raw(&member.compact()),
                    };
                }
            }
        }
    });
}

fn type_name(value: Value<'_>) -> Option<&'static str> {
    let by_number = || TYPES.get(usize::try_from(value.raw().to_integer()? - 1).ok()?).copied();
    let given = value.tag();
    TYPES.iter().copied().find(|name| name.eq_ignore_ascii_case(&given)).or_else(by_number)
}

/// `minItems` for `min_items`, and `type` for the `type_` of older SDKs.
fn camel_case(key: &str) -> std::borrow::Cow<'_, str> {
    let Some(end) = key.bytes().position(|byte| byte == b'_') else { return key.into() };
    let mut camel = key[..end].to_owned();
    for word in key[end..].split('_') {
        let mut letters = word.chars();
        camel.extend(letters.next().map(|letter| letter.to_ascii_uppercase()));
        camel.extend(letters);
    }
    camel.into()
}
