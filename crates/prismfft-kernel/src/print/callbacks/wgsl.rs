//! WGSL has no namespaces, so whatever the caller's text declares at its top level gets a prefix.

use std::collections::HashSet;
use std::iter::from_fn;

use prismfft_plan::schedule::Callback;
use prismfft_plan::{Error, Precision};

use super::{is_in_name, line_of, relay};

/// The caller's text, and the functions through which a kernel calls into it.
pub fn definitions(callbacks: &[Callback], precision: Precision) -> String {
    let Some(Callback { source, .. }) = callbacks.first() else { return String::new() };
    let mut prefix = "caller_".to_owned();
    while source.text.contains(&prefix) {
        prefix.push('_');
    }
    let mut text = renamed(&source.text, &prefix) + "\n";
    for callback in callbacks {
        let value = if callback.takes_value() { ", value" } else { "" };
        let call = format!("{prefix}{}(at{value})", callback.function);
        let statement = if callback.returns_value() { format!("return {call}") } else { call };
        let head = signature(relay(callback.side), callback, precision);
        text += &format!("\n{head} {{\n    {statement};\n}}\n");
    }
    text
}

/// The mistake in a text that is valid by itself, but lacks the function that a kernel calls.
pub fn mismatch(callback: &Callback, precision: Precision) -> Error {
    let message = format!("expected `{}`", signature(&callback.function, callback, precision));
    Error::Callback { line: line_of(callback), message }
}

fn signature(name: &str, callback: &Callback, precision: Precision) -> String {
    let value = if callback.complex { format!("vec2<{precision}>") } else { precision.to_string() };
    let argument = if callback.takes_value() { format!(", value: {value}") } else { String::new() };
    let result = if callback.returns_value() { format!(" -> {value}") } else { String::new() };
    format!("fn {name}(at: array<u32, {}>{argument}){result}", callback.rank)
}

/// Renames what the text declares, and any local of the same name, but no member or attribute.
fn renamed(text: &str, prefix: &str) -> String {
    let mut tokens: Vec<&str> = tokens(text).collect();
    let is_blank =
        |token: &str| token.starts_with("//") || token.starts_with("/*") || token.trim().is_empty();
    let code: Vec<usize> = (0..tokens.len()).filter(|&at| !is_blank(tokens[at])).collect();
    let word = |number: usize| code.get(number).map_or("", |&at| tokens[at]);

    let (mut declared, mut uses) = (HashSet::new(), Vec::new());
    let (mut depth, mut in_struct) = (0, false);
    for (number, &at) in code.iter().enumerate() {
        match (word(number), depth) {
            ("{", _) => depth += 1,
            ("}", _) => (depth, in_struct) = (depth - 1, false),
            (keyword @ ("fn" | "const" | "override" | "alias" | "struct" | "var"), 0) => {
                in_struct = keyword == "struct";
                let closes = |&later: &usize| [">", ""].contains(&word(later));
                let last = if word(number + 1) == "<" { (number..).find(closes) } else { None };
                declared.insert(word(last.unwrap_or(number) + 1));
            }
            _ if [".", "@"].contains(&word(number.wrapping_sub(1))) => {}
            _ if in_struct && word(number + 1) == ":" => {}
            _ => uses.push(at),
        }
    }
    uses.retain(|&at| declared.contains(tokens[at]));
    for at in uses.into_iter().rev() {
        tokens.insert(at, prefix);
    }
    tokens.concat()
}

/// Cuts a text into words, comments and single characters.
fn tokens(mut rest: &str) -> impl Iterator<Item = &str> {
    from_fn(move || {
        let len = match rest.chars().next()? {
            '/' if rest.starts_with("//") => rest.find(['\n', '\r']),
            '/' if rest.starts_with("/*") => block_comment_len(rest.as_bytes()),
            first if is_in_name(first) => rest.find(|letter| !is_in_name(letter)),
            first => Some(first.len_utf8()),
        };
        let token;
        (token, rest) = rest.split_at(len.unwrap_or(rest.len()));
        Some(token)
    })
}

/// These comments nest.
fn block_comment_len(text: &[u8]) -> Option<usize> {
    let (mut len, mut depth) = (2, 1);
    while depth > 0 {
        (len, depth) = match text.get(len..len + 2)? {
            b"/*" => (len + 2, depth + 1),
            b"*/" => (len + 2, depth - 1),
            _ => (len + 1, depth),
        };
    }
    Some(len)
}

#[cfg(test)]
mod tests {
    use super::renamed;

    #[test]
    fn only_what_the_top_level_declares_is_renamed() {
        let text =
            "struct x { x: f32, y: array<f32, size> } /* fn a /* } */ fn b */ const size = 2;
            @group(1) @binding(0) var<storage, read> group: x; // const c
            fn f(a: f32) -> f32 { var b = group.x; const c = 1.; return b + c; }";
        let expected =
            "struct _x { x: f32, y: array<f32, _size> } /* fn a /* } */ fn b */ const _size = 2;
            @group(1) @binding(0) var<storage, read> _group: _x; // const c
            fn _f(a: f32) -> f32 { var b = _group.x; const c = 1.; return b + c; }";
        assert_eq!(renamed(text, "_"), expected);
    }
}
