//! Source text that knows when it needs parentheses.

use std::fmt;

/// How tightly an expression holds together, from loosest to tightest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Precedence {
    /// Comparisons, logic and conditionals, which the languages rank differently.
    Loose,
    Sum,
    Product,
    Prefix,
    /// Names, constants and calls.
    Atom,
}

#[derive(Clone, Debug)]
pub(super) struct Expression {
    pub text: String,
    precedence: Precedence,
}

impl Expression {
    pub fn new(text: String, precedence: Precedence) -> Self {
        Self { text, precedence }
    }

    pub fn atom(text: impl Into<String>) -> Self {
        Self::new(text.into(), Precedence::Atom)
    }

    pub fn prefix(operator: char, operand: Self) -> Self {
        Self::new(format!("{operator}{}", operand.at_least(Precedence::Atom)), Precedence::Prefix)
    }

    /// Groups from the left, and never lets a compiler regroup the operands.
    pub fn infix(left: Self, operator: &str, right: Self) -> Self {
        use Precedence::{Loose, Prefix, Product, Sum};
        let (result, for_left, for_right) = match operator {
            "*" | "/" | "%" => (Product, Product, Prefix),
            "+" | "-" => (Sum, Sum, Product),
            "<" | "==" => (Loose, Sum, Sum),
            _ => (Loose, Prefix, Prefix),
        };
        let (left, right) = (left.at_least(for_left), right.at_least(for_right));
        Self::new(format!("{left} {operator} {right}"), result)
    }

    /// The text, in parentheses if it holds together more loosely than this.
    pub fn at_least(self, precedence: Precedence) -> String {
        if self.precedence < precedence { format!("({})", self.text) } else { self.text }
    }
}

impl fmt::Display for Expression {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}
