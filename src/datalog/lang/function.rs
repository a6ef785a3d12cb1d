//! The built-in functions, by name and type. Their meaning is in `datalog::evaluate`.

use super::program::Kind::{self, Number, Symbol};

/// An operator, a function or a comparison. A comparison gives 1 if it holds, and 0 if not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "each is Soufflé's function of that name")]
pub enum Function {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Power,
    Negate,
    BitAnd,
    BitOr,
    BitXor,
    BitNot,
    ShiftLeft,
    ShiftRight,
    ShiftRightUnsigned,
    And,
    Or,
    Xor,
    Not,
    Min,
    Max,
    MinSymbol,
    MaxSymbol,
    Cat,
    Strlen,
    Substr,
    ToString,
    ToNumber,
    Contains,
    Equal,
    Less,
    LessSymbol,
}

/// How the values of a group become one. `count` is the sum of 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Aggregator {
    /// Their sum, which is 0 for no values.
    Sum,
    /// The least, if there is one.
    Min,
    /// The greatest, if there is one.
    Max,
}

impl Function {
    /// The function that is called as `name(…)`, with the least and the most arguments that it takes.
    pub(super) fn named(name: &str) -> Option<(Self, usize, usize)> {
        Some(match name {
            "min" => (Self::Min, 2, usize::MAX),
            "max" => (Self::Max, 2, usize::MAX),
            "cat" => (Self::Cat, 1, usize::MAX),
            "strlen" => (Self::Strlen, 1, 1),
            "substr" => (Self::Substr, 3, 3),
            "to_string" => (Self::ToString, 1, 1),
            "to_number" => (Self::ToNumber, 1, 1),
            "contains" => (Self::Contains, 2, 2),
            _ => return None,
        })
    }

    /// The function that is written the same way, for operands of `kind`.
    pub(super) fn overloaded(self, kind: Kind) -> Self {
        match (self, kind) {
            (Self::Min, Symbol) => Self::MinSymbol,
            (Self::Max, Symbol) => Self::MaxSymbol,
            (Self::Less, Symbol) => Self::LessSymbol,
            _ => self,
        }
    }

    /// The kind of the operand at `position`, when the first is of kind `first`.
    pub(super) fn operand(self, position: usize, first: Kind) -> Kind {
        match self {
            Self::Equal => first,
            Self::Substr if position > 0 => Number,
            Self::ToString => Number,
            _ if self.touches_text() => Symbol,
            _ => Number,
        }
    }

    /// The kind of its result.
    pub fn result(self) -> Kind {
        match self {
            Self::MinSymbol | Self::MaxSymbol | Self::Cat | Self::Substr | Self::ToString => Symbol,
            _ => Number,
        }
    }

    /// Whether it reads or makes the text of a symbol.
    pub fn touches_text(self) -> bool {
        self.result() == Symbol || matches!(self, Self::Strlen | Self::ToNumber | Self::Contains | Self::LessSymbol)
    }

    /// Whether some operands are an error, so that the rest of a body should get to rule them out first.
    pub(super) fn is_partial(self) -> bool {
        matches!(self, Self::Divide | Self::Remainder | Self::ToNumber)
    }
}
