//! Every tag that the crate knows. A new model's spelling is a row here.

use crate::Family::{self, *};
use crate::pattern::Step::*;
use crate::pattern::{LAST_COMMA, Pattern};
use crate::syntax::{Body, Form, List, Parameters, Syntax, Values};

/// The tags that open and close reasoning.
pub(crate) const REASONING: &[[&str; 2]] = &[
    ["<think>", "</think>"],
    ["<mm:think>", "</mm:think>"],
    ["<longcat_think>", "</longcat_think>"],
    ["[THINK]", "[/THINK]"],
    ["<|channel>thought", "<channel|>"],
    ["<|open|>think<|sep|>", "<|close|>think<|sep|>"],
];

/// Kimi K3's tags around the prose and after the turn. Each is optional, and is dropped.
pub(crate) const BEFORE_PROSE: &str = "<|open|>response<|sep|>";
pub(crate) const AFTER_PROSE: &str = "<|close|>response<|sep|>";
pub(crate) const AFTER_TURN: &str = "<|close|>message<|sep|>";
pub(crate) const WRAPPED: Family = KimiK3;

/// In prose, these show that a call has lost its start.
pub(crate) const REMAINS: &[&str] = &[
    "</tool_call>",
    "</longcat_tool_call>",
    "</minimax:tool_call>",
    "]<]minimax[>[",
    "｜DSML｜",
    "<｜tool▁",
    "<|tool_call",
    "<tool_call|>",
    "<|sep|>",
];

/// `$prefix` stands before each tag's name, here and in `glm!`.
macro_rules! hermes {
    ($family:ident, $prefix:literal) => {
        Syntax::new(
            $family,
            concat!("<", $prefix, "tool_call>"),
            &[Form {
                head: &[],
                body: Body::Envelope,
                // Servers swallow the last closing tag as their stop token.
                foot: &[OneOf(&[&[Tag(concat!("</", $prefix, "tool_call>"))], &[EndOfText]])],
            }],
        )
        .only_before(&[Tag("{")])
    };
}

macro_rules! glm {
    ($family:ident, $prefix:literal) => {{
        const KEY: &str = concat!("<", $prefix, "arg_key>");
        const END: Pattern = &[Tag(concat!("</", $prefix, "tool_call>"))];
        const BODY: Body = Body::Parameters(Parameters {
            tag: KEY,
            head: &[
                Key,
                Then(concat!("</", $prefix, "arg_key>")),
                Tag(concat!("<", $prefix, "arg_value>")),
            ],
            closing: concat!("</", $prefix, "arg_value>"),
            values: Values::Untyped,
        });
        let forms = &[Form { head: &[Gap, Name], body: BODY, foot: END }];
        let syntax = Syntax::new($family, concat!("<", $prefix, "tool_call>"), forms);
        syntax.only_before(&[Gap, Name, OneOf(&[&[Tag(KEY)], END])])
    }};
}

macro_rules! dsml {
    ($marker:literal, $outer:literal) => {
        Syntax::new(
            DeepSeekDsml,
            concat!("<", $marker, $outer, ">"),
            &[Form {
                head: &[Tag(concat!("<", $marker, "invoke name=\"")), Name, Then("\">")],
                body: Body::Parameters(Parameters {
                    tag: concat!("<", $marker, "parameter name=\""),
                    head: &[Key, Then("\" string=\""), Mark, Then("\">")],
                    closing: concat!("</", $marker, "parameter>"),
                    values: Values::Marked("true"),
                }),
                foot: &[Tag(concat!("</", $marker, "invoke>"))],
            }],
        )
        .until(&[Tag(concat!("</", $marker, $outer, ">"))])
    };
}

pub(crate) static CALLS: &[Syntax] = &[
    hermes!(Hermes, ""),
    Syntax::new(QwenXml, "<tool_call>", &[qwen(&[Tag("<function="), Name, Then(">")])])
        .only_before(&[Tag("<function=")]),
    Syntax {
        needs: &[Name, Then(">"), OneOf(&[&[Tag("<parameter=")], &[Tag("</function>")]])],
        may_be_cut: false,
        ..Syntax::new(QwenXml, "<function=", &[qwen(&[Name, Then(">")])])
    },
    glm!(Glm, ""),
    dsml!("｜DSML｜", "function_calls"),
    dsml!("｜DSML｜", "tool_calls"),
    dsml!("｜DSML｜", "calls"),
    dsml!("｜DSML｜ ", "function_calls"),
    dsml!("｜DSML｜ ", "tool_calls"),
    dsml!("｜DSML｜ ", "calls"),
    dsml!("｜｜DSML｜｜", "function_calls"),
    dsml!("｜｜DSML｜｜", "tool_calls"),
    dsml!("｜｜DSML｜｜", "calls"),
    dsml!("｜｜DSML｜｜ ", "function_calls"),
    dsml!("｜｜DSML｜｜ ", "tool_calls"),
    dsml!("｜｜DSML｜｜ ", "calls"),
    Syntax::new(DeepSeekV3, "<｜tool▁calls▁begin｜>", DEEPSEEK_V3)
        .until(&[Tag("<｜tool▁calls▁end｜>")]),
    Syntax::new(KimiK2, "<|tool_calls_section_begin|>", KIMI_K2)
        .until(&[Tag("<|tool_calls_section_end|>")]),
    Syntax::new(KimiK3, "<|open|>tools<|sep|>", KIMI_K3).until(&[Tag("<|close|>tools<|sep|>")]),
    Syntax::new(MiniMaxM2, "<minimax:tool_call>", MINIMAX_M2).until(&[Tag("</minimax:tool_call>")]),
    Syntax::new(MiniMaxM3, "]<]minimax[>[<tool_call>", MINIMAX_M3)
        .until(&[Tag("]<]minimax[>[</tool_call>")]),
    Syntax::new(Mistral, "[TOOL_CALLS]", MISTRAL).only_before(&[
        Gap,
        Name,
        OneOf(&[&[Tag("[ARGS]")], &[Tag("[CALL_ID]")]]),
    ]),
    Syntax {
        needs: &[Tag("["), Tag("{")],
        list: Some(List { open: &[Tag("[")], separator: &[Tag(",")], close: &[Tag("]")] }),
        ..Syntax::new(Mistral, "[TOOL_CALLS]", MISTRAL_LIST)
    },
    Syntax::new(Gemma4, "<|tool_call>", GEMMA_4),
    Syntax {
        list: Some(List {
            open: &[Tag("[")],
            separator: &[Tag(",")],
            close: &[LAST_COMMA, Tag("]"), Tag("<|tool_call_end|>")],
        }),
        ..Syntax::new(Lfm2, "<|tool_call_start|>", LFM_2)
    },
    hermes!(LongCat, "longcat_"),
    glm!(LongCat, "longcat_"),
    Syntax {
        needs: &[Name, Then("\">"), OneOf(&[&[Tag("<parameter")], &[Tag("</invoke>")]])],
        may_be_cut: false,
        ..Syntax::new(Invoke, "<invoke name=\"", &[invoke(&[Name, Then("\">")])])
    },
];

const fn qwen(head: Pattern) -> Form {
    let body = Body::Parameters(Parameters {
        tag: "<parameter=",
        head: &[Key, Then(">")],
        closing: "</parameter>",
        values: Values::Python,
    });
    Form { head, body, foot: &[Tag("</function>"), OneOf(&[&[Tag("</tool_call>")], &[]])] }
}

const DEEPSEEK_V3: &[Form] = &[
    Form {
        head: &[
            Tag("<｜tool▁call▁begin｜>"),
            Tag("function"),
            Tag("<｜tool▁sep｜>"),
            Gap,
            Name,
            Tag("```json"),
        ],
        body: Body::Json,
        foot: &[Tag("```"), Tag("<｜tool▁call▁end｜>")],
    },
    Form {
        head: &[Tag("<｜tool▁call▁begin｜>"), Gap, Name, Tag("<｜tool▁sep｜>")],
        body: Body::Json,
        foot: &[Tag("<｜tool▁call▁end｜>")],
    },
];

const KIMI_K2: &[Form] = &[Form {
    head: &[Tag("<|tool_call_begin|>"), Gap, NameInId, Tag("<|tool_call_argument_begin|>")],
    body: Body::Json,
    foot: &[Tag("<|tool_call_end|>")],
}];

const KIMI_K3_HEAD: Pattern =
    &[Tag("<|open|>call tool=\""), Name, Then("\" index=\""), Digits, Then("\"<|sep|>")];

const KIMI_K3: &[Form] = &[
    // The template writes this for arguments that it was given as a string.
    Form {
        head: &[OneOf(&[KIMI_K3_HEAD]), Tag("<|open|>json type=\"object\"<|sep|>")],
        body: Body::Json,
        foot: &[Tag("<|close|>json<|sep|>"), Tag("<|close|>call<|sep|>")],
    },
    Form {
        head: KIMI_K3_HEAD,
        body: Body::Parameters(Parameters {
            tag: "<|open|>argument key=\"",
            head: &[EscapedKey, Then("\" type=\""), Mark, Then("\"<|sep|>")],
            closing: "<|close|>argument<|sep|>",
            values: Values::Marked("string"),
        }),
        foot: &[Tag("<|close|>call<|sep|>")],
    },
];

const fn invoke(head: Pattern) -> Form {
    let body = Body::Parameters(Parameters {
        tag: "<parameter name=\"",
        head: &[Key, Then("\">")],
        closing: "</parameter>",
        values: Values::Untyped,
    });
    Form { head, body, foot: &[Tag("</invoke>")] }
}

const MINIMAX_M2: &[Form] = &[invoke(&[Tag("<invoke name=\""), Name, Then("\">")])];

const MINIMAX_M3: &[Form] = &[Form {
    head: &[Tag("]<]minimax[>[<invoke name=\""), Name, Then("\">")],
    body: Body::Elements("]<]minimax[>[<"),
    foot: &[Tag("]<]minimax[>[</invoke>")],
}];

const MISTRAL: &[Form] = &[Form {
    head: &[Gap, Name, OneOf(&[&[Tag("[CALL_ID]"), Gap, Id], &[]]), Tag("[ARGS]")],
    body: Body::Json,
    foot: &[],
}];

const MISTRAL_LIST: &[Form] = &[Form { head: &[], body: Body::Envelope, foot: &[] }];

const GEMMA_4: &[Form] = &[Form {
    head: &[Tag("call:"), Gap, Name],
    body: Body::Unescaped("<|\"|>"),
    foot: &[Tag("<tool_call|>")],
}];

const LFM_2: &[Form] = &[
    Form { head: &[Gap, Name, Tag("(")], body: Body::Python, foot: &[] },
    // The model writes this when its prompt asks for JSON.
    Form { head: &[Gap, Before("{")], body: Body::Envelope, foot: &[] },
];
