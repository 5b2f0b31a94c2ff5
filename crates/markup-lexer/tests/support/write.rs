//! Writes calls as each family's chat template does, without the parser's table.

use markup_lexer::Family::{self, *};
use serde_json::{Map, Value};

use super::build::BEFORE_PROSE;

type Arguments = Map<String, Value>;

pub struct Style {
    pub family: Family,
    /// The whitespace between tags.
    pub gap: &'static str,
    /// Picks the second way of writing, in a family that has two.
    pub is_other_spelling: bool,
}

const M3: &str = "]<]minimax[>[";

impl Style {
    pub fn prose_and_calls(&self, prose: &str, calls: &[(String, Arguments)]) -> String {
        let (gap, dsml) = (self.gap, self.dsml());
        let calls: Vec<_> =
            calls.iter().map(|(name, arguments)| self.call(name, arguments)).collect();
        let wrap = |open: &str, close: &str| format!("{open}{gap}{}{gap}{close}", calls.join(gap));
        let calls = match (self.family, self.is_other_spelling) {
            (DeepSeekDsml, _) => wrap(&format!("<{dsml}calls>"), &format!("</{dsml}calls>")),
            (DeepSeekV3, _) => wrap("<｜tool▁calls▁begin｜>", "<｜tool▁calls▁end｜>"),
            (KimiK2, _) => wrap("<|tool_calls_section_begin|>", "<|tool_calls_section_end|>"),
            (KimiK3, false) => wrap("<|open|>tools<|sep|>", "<|close|>tools<|sep|>"),
            (KimiK3, true) => {
                let calls = wrap("<|open|>tools<|sep|>", "<|close|>tools<|sep|>");
                return format!(
                    "{BEFORE_PROSE}{prose}<|close|>response<|sep|>{calls}<|close|>message<|sep|>"
                );
            }
            (MiniMaxM2, _) => wrap("<minimax:tool_call>", "</minimax:tool_call>"),
            (MiniMaxM3, _) => wrap(&format!("{M3}<tool_call>"), &format!("{M3}</tool_call>")),
            (Mistral, true) => format!("[TOOL_CALLS]{gap}[{}]", calls.join(",")),
            (Lfm2, _) => {
                format!("<|tool_call_start|>[{}]{gap}<|tool_call_end|>", calls.join(", "))
            }
            _ => calls.join(gap),
        };
        format!("{prose}{gap}{calls}{gap}")
    }

    pub fn id(&self, name: &str) -> Option<String> {
        match self.family {
            KimiK2 => Some(format!("functions.{name}:0")),
            Mistral => Some("a1b2c3d4e".to_owned()),
            _ => None,
        }
    }

    fn call(&self, name: &str, arguments: &Arguments) -> String {
        let (g, dsml, id) = (self.gap, self.dsml(), self.id(name).unwrap_or_default());
        let object = Value::Object(arguments.clone());
        let tagged: String =
            arguments.iter().map(|(key, value)| self.parameter(key, value) + g).collect();
        match (self.family, self.is_other_spelling) {
            (Hermes, as_string) => {
                let object = if as_string { object.to_string().into() } else { object };
                format!(r#"<tool_call>{g}{{"name":"{name}","arguments":{object}}}{g}</tool_call>"#)
            }
            (QwenXml, false) => {
                format!("<tool_call>{g}<function={name}>{g}{tagged}</function>{g}</tool_call>")
            }
            (QwenXml, true) => format!("<function={name}>{g}{tagged}</function>"),
            (Glm, _) => format!("<tool_call>{name}{g}{tagged}</tool_call>"),
            (DeepSeekDsml, _) => {
                format!(r#"<{dsml}invoke name="{name}">{g}{tagged}</{dsml}invoke>"#)
            }
            (DeepSeekV3, false) => {
                format!("<｜tool▁call▁begin｜>{name}<｜tool▁sep｜>{object}<｜tool▁call▁end｜>")
            }
            (DeepSeekV3, true) => format!(
                "<｜tool▁call▁begin｜>function<｜tool▁sep｜>{name}\n```json\n{object}\n```\
                 <｜tool▁call▁end｜>"
            ),
            (KimiK2, _) => {
                format!(
                    "<|tool_call_begin|>{id}<|tool_call_argument_begin|>{object}<|tool_call_end|>"
                )
            }
            (KimiK3, _) => {
                format!(
                    r#"<|open|>call tool="{name}" index="1"<|sep|>{tagged}<|close|>call<|sep|>"#
                )
            }
            (MiniMaxM2 | Invoke, _) => format!(r#"<invoke name="{name}">{g}{tagged}</invoke>"#),
            (MiniMaxM3, _) => format!(r#"{M3}<invoke name="{name}">{g}{tagged}{M3}</invoke>"#),
            (Mistral, false) => format!("[TOOL_CALLS]{name}[CALL_ID]{id}[ARGS]{g}{object}"),
            (Mistral, true) => format!(r#"{{"name":"{name}","arguments":{object},"id":"{id}"}}"#),
            (LongCat, false) => format!("<longcat_tool_call>{name}{g}{tagged}</longcat_tool_call>"),
            (LongCat, true) => format!(
                r#"<longcat_tool_call>{g}{{"name":"{name}","arguments":{object}}}</longcat_tool_call>"#
            ),
            (Lfm2, as_json) => {
                let write = if as_json { Value::to_string } else { python };
                let keywords =
                    arguments.iter().map(|(key, value)| format!("{key}={}", write(value)));
                format!("{name}({g}{})", keywords.collect::<Vec<_>>().join(", "))
            }
            _ => format!("<|tool_call>call:{name}{}<tool_call|>", unescaped(&object)),
        }
    }

    fn parameter(&self, key: &str, value: &Value) -> String {
        let (text, dsml, is_string) = (plain(value), self.dsml(), value.is_string());
        match self.family {
            QwenXml => format!("<parameter={key}>\n{text}\n</parameter>"),
            Glm => format!("<arg_key>{key}</arg_key>{}<arg_value>{text}</arg_value>", self.gap),
            DeepSeekDsml => format!(
                r#"<{dsml}parameter name="{key}" string="{is_string}">{text}</{dsml}parameter>"#
            ),
            KimiK3 => {
                let (key, kind) =
                    (key.replace('&', "&amp;"), if is_string { "string" } else { "object" });
                format!(
                    r#"<|open|>argument key="{key}" type="{kind}"<|sep|>{text}<|close|>argument<|sep|>"#
                )
            }
            LongCat => format!(
                "<longcat_arg_key>{key}</longcat_arg_key><longcat_arg_value>{text}</longcat_arg_value>"
            ),
            MiniMaxM2 | Invoke => format!(r#"<parameter name="{key}">{text}</parameter>"#),
            _ => element(key, value),
        }
    }

    fn dsml(&self) -> &'static str {
        if self.is_other_spelling { "｜｜DSML｜｜ " } else { "｜DSML｜" }
    }
}

fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

fn element(key: &str, value: &Value) -> String {
    let inside = match value {
        Value::Array(items) => items.iter().map(|item| element("item", item)).collect(),
        Value::Object(members) => members.iter().map(|(key, value)| element(key, value)).collect(),
        _ => plain(value),
    };
    format!("{M3}<{key}>{inside}{M3}</{key}>")
}

fn python(value: &Value) -> String {
    let join = |parts: Vec<String>| parts.join(", ");
    match value {
        Value::Null => "None".into(),
        Value::Bool(truth) => if *truth { "True" } else { "False" }.into(),
        Value::Number(number) => number.to_string(),
        Value::String(text) => format!("'{}'", text.replace('\\', r"\\").replace('\'', r"\'")),
        Value::Array(items) => format!("[{}]", join(items.iter().map(python).collect())),
        Value::Object(members) => {
            let members = members.iter().map(|(key, value)| format!("'{key}': {}", python(value)));
            format!("{{{}}}", join(members.collect()))
        }
    }
}

fn unescaped(value: &Value) -> String {
    let join = |parts: Vec<String>| parts.join(",");
    match value {
        Value::String(text) => format!(r#"<|"|>{text}<|"|>"#),
        Value::Array(items) => format!("[{}]", join(items.iter().map(unescaped).collect())),
        Value::Object(members) => {
            let members = members.iter().map(|(key, value)| format!("{key}:{}", unescaped(value)));
            format!("{{{}}}", join(members.collect()))
        }
        _ => value.to_string(),
    }
}
