//! YAML events into a tree, under limits that count every alias as what it stands for.

use std::borrow::Cow;
use std::collections::HashMap;

use anyhow::{Context, bail, ensure};
use granit_parser::{Event, Parser, ScalarStyle, Tag};

use super::tree::{Count, Tree, decode_base64};

/// serde_json's limit too, so that a body written as YAML can be as deep as one in JSON.
const MAX_DEPTH: usize = 128;
/// What all aliases together may stand for. Real ones repeat a few headers or a body.
const MAX_ALIASED: usize = 64 << 20;
/// What a value counts towards that, beside its text.
const OVERHEAD: usize = 32;

/// YAML 1.1, which cassettes are in, takes these for line breaks and indents what follows them.
const SEPARATORS: [char; 2] = ['\u{2028}', '\u{2029}'];
/// Marks a line feed that was put after one of those. Unicode reserves it for such private uses.
const ADDED: char = '\u{fdd0}';

/// A value, and how large and deep it is with its aliases spelled out.
#[derive(Clone)]
struct Measured {
    tree: Tree,
    size: usize,
    depth: usize,
}

/// A list or a map that has not ended yet.
#[derive(Default)]
struct Open {
    anchor: usize,
    children: Vec<Tree>,
    size: usize,
    depth: usize,
}

#[derive(Default)]
struct Builder {
    open: Vec<Open>,
    anchors: HashMap<usize, Measured>,
    aliased: usize,
    count: Count,
    root: Option<Tree>,
}

pub fn parse(text: &str) -> anyhow::Result<Tree> {
    let mut builder = Builder::default();
    for event in Parser::new_from_str(&break_at_separators(text)) {
        let (event, span) = event.context("it is not valid YAML")?;
        builder.take(event).with_context(|| format!("line {}", span.start.line()))?;
    }
    Ok(builder.root.unwrap_or(Tree::Null))
}

impl Builder {
    fn take(&mut self, event: Event<'_>) -> anyhow::Result<()> {
        match event {
            Event::Scalar { value, style, anchor_id, tag, .. } => {
                let size = OVERHEAD + value.len();
                let tree = scalar(value, &style, tag.as_deref())?;
                self.add(anchor_id, Measured { tree, size, depth: 0 })
            }
            Event::Alias { anchor_id, .. } => {
                let value =
                    self.anchors.get(&anchor_id).context("an alias is inside its anchor")?;
                self.aliased += value.size;
                let most = MAX_ALIASED >> 20;
                ensure!(self.aliased <= MAX_ALIASED, "its aliases stand for over {most} MiB");
                self.add(0, value.clone())
            }
            Event::SequenceStart { anchor_id, .. } | Event::MappingStart { anchor_id, .. } => {
                self.check_depth(1)?;
                self.open.push(Open { anchor: anchor_id, ..Open::default() });
                Ok(())
            }
            Event::SequenceEnd { .. } => self.close(|items| Tree::List(items.into())),
            Event::MappingEnd { .. } => self.close(|children| {
                let member =
                    |[name, value]: &[Tree; 2]| (name.text().unwrap_or_default(), value.clone());
                Tree::Map(children.as_chunks().0.iter().map(member).collect())
            }),
            _ => Ok(()),
        }
    }

    fn close(&mut self, make: impl FnOnce(Vec<Tree>) -> Tree) -> anyhow::Result<()> {
        let Open { anchor, children, size, depth } = self.open.pop().unwrap_or_default();
        self.add(anchor, Measured { tree: make(children), size: size + OVERHEAD, depth: depth + 1 })
    }

    /// An anchor of 0 is none.
    fn add(&mut self, anchor: usize, value: Measured) -> anyhow::Result<()> {
        self.check_depth(value.depth)?;
        self.count.add_one()?;
        if anchor != 0 {
            self.anchors.insert(anchor, value.clone());
        }
        match self.open.last_mut() {
            Some(parent) => {
                parent.size += value.size;
                parent.depth = parent.depth.max(value.depth);
                parent.children.push(value.tree);
            }
            None if value.tree.is_null() => {}
            None if self.root.is_some() => bail!("it holds more than one YAML document"),
            None => self.root = Some(value.tree),
        }
        Ok(())
    }

    fn check_depth(&self, more: usize) -> anyhow::Result<()> {
        ensure!(self.open.len() + more <= MAX_DEPTH, "it is nested over {MAX_DEPTH} levels deep");
        Ok(())
    }
}

/// Tags only say how to read the text. None makes an object, as Python's and Ruby's can.
fn scalar(text: Cow<'_, str>, style: &ScalarStyle, tag: Option<&Tag>) -> anyhow::Result<Tree> {
    let may_be_typed = match tag.map(Tag::suffix) {
        // Ruby writes `!binary`, and the others `!!binary`.
        Some("binary") => return decode_base64(text.as_bytes()).map(Tree::Text),
        Some(suffix) => matches!(suffix, "null" | "bool" | "int" | "float"),
        None => matches!(style, ScalarStyle::Plain { .. }),
    };
    // In the YAML 1.1 of cassettes, `1e3` is a word: a float has a dot, and its exponent a sign.
    let is_word = || {
        text.split_once(['e', 'E']).is_some_and(|(digits, exponent)| {
            !digits.contains('.') || !exponent.starts_with(['+', '-'])
        })
    };
    let typed = match &*text {
        _ if !may_be_typed => None,
        "" | "~" | "null" => Some(Tree::Null),
        "true" | "false" => Some(Tree::Bool(text == "true")),
        number => number.parse().ok().filter(|_| !is_word()).map(Tree::Number),
    };
    Ok(typed.unwrap_or_else(|| Tree::Text(without_added_breaks(text, style).into())))
}

/// The parser reads YAML 1.2, and would take the indent after one of 1.1's breaks for text.
fn break_at_separators(text: &str) -> Cow<'_, str> {
    let mut changes = vec![("\u{85}".to_owned(), "\n".to_owned())];
    for (separator, next) in SEPARATORS.iter().flat_map(|one| [(one, "  "), (one, "\n")]) {
        changes.push((format!("{separator}{next}"), format!("{separator}{ADDED}\n{next}")));
    }
    let needed = changes.iter().filter(|(from, _)| text.contains(from));
    needed.fold(text.into(), |text, (from, to)| text.replace(from, to).into())
}

/// In a block the added line feed has stayed one. Elsewhere it has become a space, or nothing.
fn without_added_breaks(text: Cow<'_, str>, style: &ScalarStyle) -> String {
    let left = if matches!(style, ScalarStyle::Literal { .. }) { '\n' } else { ' ' };
    match text.contains(ADDED) {
        true => text.replace(&format!("{ADDED}{left}"), "").replace(ADDED, ""),
        false => text.into_owned(),
    }
}
