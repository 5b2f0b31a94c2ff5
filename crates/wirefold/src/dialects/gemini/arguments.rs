//! Builds a call's arguments from values that are placed by JSON path, as Gemini streams them.

use std::collections::BTreeMap;

use json_shape::Writer;
use stream_collapse::message::ENTRY;

#[derive(Debug)]
pub(super) struct Arguments {
    /// The root object first.
    nodes: Vec<Node>,
}

#[derive(Debug)]
enum Node {
    /// JSON text.
    Scalar(String),
    Array(Vec<usize>),
    /// Nodes are made in order, so sorting by node restores the order of the members.
    Object(BTreeMap<String, usize>),
}

#[derive(Debug, PartialEq)]
pub(super) enum Step {
    Member(String),
    Index(usize),
}

impl Arguments {
    pub fn new() -> Self {
        Self { nodes: vec![Node::Object(BTreeMap::new())] }
    }

    /// Places `json`, where a string continues a string, and gives the bytes that this took. Gives
    /// nothing, and changes nothing, if the path skips an array index or contradicts what is there.
    pub fn place(&mut self, path: &[Step], json: &str) -> Option<usize> {
        let (mut node, mut rest) = (0, path);
        while let [step, later @ ..] = rest
            && let Some(child) = self.child(node, step)?
        {
            (node, rest) = (child, later);
        }
        let Some((first, later)) = rest.split_first() else {
            let Node::Scalar(old) = &mut self.nodes[node] else { return None };
            if old.starts_with('"') && json.starts_with('"') {
                old.pop();
                old.push_str(&json[1..]);
                return Some(json.len() - 2);
            }
            let growth = json.len().saturating_sub(old.len());
            json.clone_into(old);
            return Some(growth);
        };
        if later.iter().any(|step| matches!(step, Step::Index(1..))) {
            return None;
        }
        self.link(node, first);
        for step in later {
            self.nodes.push(match step {
                Step::Member(_) => Node::Object(BTreeMap::new()),
                Step::Index(_) => Node::Array(Vec::new()),
            });
            self.link(self.nodes.len() - 1, step);
        }
        self.nodes.push(Node::Scalar(json.to_owned()));
        let name_len = |step: &Step| if let Step::Member(name) = step { name.len() } else { 0 };
        Some(json.len() + rest.iter().map(|step| 4 * ENTRY + name_len(step)).sum::<usize>())
    }

    pub fn to_json(&self) -> String {
        let mut json = String::new();
        self.write(0, &mut Writer::new(&mut json));
        json
    }

    /// The child at `step`, if it exists yet. Gives nothing at all if it cannot.
    fn child(&self, node: usize, step: &Step) -> Option<Option<usize>> {
        match (&self.nodes[node], step) {
            (Node::Object(members), Step::Member(name)) => Some(members.get(name).copied()),
            (Node::Array(items), &Step::Index(index)) if index <= items.len() => {
                Some(items.get(index).copied())
            }
            _ => None,
        }
    }

    /// Makes the next node a child of `parent`.
    fn link(&mut self, parent: usize, step: &Step) {
        let child = self.nodes.len();
        match (&mut self.nodes[parent], step) {
            (Node::Object(members), Step::Member(name)) => _ = members.insert(name.clone(), child),
            (Node::Array(items), _) => items.push(child),
            _ => {}
        }
    }

    fn write(&self, node: usize, out: &mut Writer<'_, String>) {
        match &self.nodes[node] {
            Node::Scalar(json) => out.raw(json),
            Node::Array(items) => {
                out.array(|out| items.iter().for_each(|&item| self.write(item, out)))
            }
            Node::Object(members) => {
                let mut members: Vec<_> = members.iter().collect();
                members.sort_unstable_by_key(|&(_, node)| node);
                out.object(|out| {
                    members.iter().for_each(|&(name, &node)| self.write(node, out.key(name)))
                })
            }
        };
    }
}

/// Writing recurses, so paths are no longer than this.
const MAX_STEPS: usize = 128;

/// Reads a path such as `$.a[0]['b c']`.
pub(super) fn parse_path(path: &str) -> Option<Vec<Step>> {
    let mut rest = path.strip_prefix('$').unwrap_or(path);
    let mut steps = Vec::new();
    while !rest.is_empty() && steps.len() < MAX_STEPS {
        let step;
        (step, rest) = match rest.strip_prefix('[') {
            Some(inside) => bracketed(inside)?,
            None => {
                let name = rest.strip_prefix('.').unwrap_or(rest);
                let (name, after) = name.split_at(name.find(['.', '[']).unwrap_or(name.len()));
                (Step::Member(name.to_owned()), after)
            }
        };
        steps.push(step);
    }
    rest.is_empty().then_some(steps)
}

fn bracketed(inside: &str) -> Option<(Step, &str)> {
    let mut chars = inside.chars();
    let Some(quote @ ('\'' | '"')) = chars.next() else {
        let (index, after) = inside.split_once(']')?;
        return Some((Step::Index(index.parse().ok()?), after));
    };
    let mut name = String::new();
    loop {
        match chars.next()? {
            '\\' => name.push(chars.next().filter(|c| matches!(c, '\\' | '\'' | '"' | '/'))?),
            c if c == quote => {
                return Some((Step::Member(name), chars.as_str().strip_prefix(']')?));
            }
            c => name.push(c),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn build(pieces: &[(&str, &str)]) -> (String, usize) {
        let mut arguments = Arguments::new();
        let refused = |(path, json): &&(&str, &str)| {
            parse_path(path).and_then(|path| arguments.place(&path, json)).is_none()
        };
        let refused = pieces.iter().filter(refused).count();
        (arguments.to_json(), refused)
    }

    #[test]
    fn members_keep_their_order_and_strings_continue() {
        let pieces =
            [("$.z", "\"a\""), ("$.l[0].k", "1"), ("$.z", "\"b\""), ("$['x.\"y']", "null")];
        assert_eq!(build(&pieces), (r#"{"z":"ab","l":[{"k":1}],"x.\"y":null}"#.to_owned(), 0));
    }

    #[test]
    fn a_path_that_skips_or_contradicts_changes_nothing() {
        let bad = [
            "$.l[2]",
            "$.new[1]",
            "$.l.k",
            "$.l[0].k",
            "$",
            "$.l[-1]",
            "$.l[",
            "$.l[99999999999999999999]",
        ];
        for path in bad {
            assert_eq!(
                build(&[("$.l[0]", "1"), (path, "2")]),
                (r#"{"l":[1]}"#.to_owned(), 1),
                "{path}"
            );
        }
    }
}
