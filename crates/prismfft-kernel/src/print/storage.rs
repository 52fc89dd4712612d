//! How WGSL reads and writes the elements of a memory. It has no type narrower than 32 bits but
//! f16, so other such numbers share the words of an array of `u32`.

use prismfft_plan::{Number, Precision};

use crate::ir::{Memory, Scalar, Space};

const WORD_BYTES: u64 = 4;

/// How one of a kernel's memories is declared and accessed.
#[derive(Clone, Copy)]
pub(super) struct ArrayFormat<'m> {
    pub memory: &'m Memory,
    pub precision: Precision,
    pub native_f16: bool,
}

impl ArrayFormat<'_> {
    fn number(self) -> Option<Number> {
        if let Scalar::Number(number) = self.memory.scalar { Some(number) } else { None }
    }

    fn is_buffer(self) -> bool {
        !matches!(self.memory.space, Space::Texture(..))
    }

    pub fn is_native_f16(self) -> bool {
        self.number() == Some(Number::F16)
            && self.native_f16
            && !self.memory.pairs
            && self.is_buffer()
    }

    /// Its numbers, if they are parts of words.
    fn packed(self) -> Option<Number> {
        self.number().filter(|number| (number.bytes() as u64) < WORD_BYTES && !self.is_native_f16())
    }

    /// Whether neighbouring elements share a word, which stores must then change atomically.
    fn shares_words(self) -> bool {
        self.packed().is_some() && self.memory.element_bytes() < WORD_BYTES
    }

    /// Whether the text of an access has its index or its value more than once.
    pub fn repeats_its_operands(self) -> bool {
        let is_simple = match self.number() {
            Some(Number::F16) => !self.shares_words(),
            Some(Number::I32) => !self.memory.writable,
            _ => self.packed().is_none(),
        };
        self.is_buffer() && !is_simple
    }

    fn vector_of(self, part: impl ToString) -> String {
        if self.memory.pairs { format!("vec2<{}>", part.to_string()) } else { part.to_string() }
    }

    /// The type that a load gives.
    pub fn value_type(self) -> String {
        self.number().map_or("u32".to_owned(), |_| self.vector_of(self.precision))
    }

    /// The type of the array's entries.
    pub fn element_type(self) -> String {
        match self.number() {
            _ if self.memory.holds_counters() => "atomic<u32>".to_owned(),
            _ if self.shares_words() && self.memory.writable => "atomic<u32>".to_owned(),
            Some(number) if self.packed().is_none() => self.vector_of(number),
            _ => "u32".to_owned(),
        }
    }

    /// One part of a value, as [`write`](Self::write) takes it.
    pub fn rounded(self, part: &str) -> String {
        let single =
            if self.precision == Precision::F64 { format!("f32({part})") } else { part.to_owned() };
        match self.number() {
            Some(number @ (Number::F16 | Number::Bf16)) => format!("nearest_{number}({single})"),
            Some(Number::F32) => single,
            _ => part.to_owned(),
        }
    }

    /// The type of a value whose parts are [`rounded`](Self::rounded).
    pub fn rounded_type(self) -> String {
        match self.number() {
            Some(Number::F16 | Number::Bf16 | Number::F32) => self.vector_of("f32"),
            _ => self.value_type(),
        }
    }

    /// The word that holds an element, and the element's first bit there.
    fn place(self, array: &str, index: &str) -> (String, String) {
        match WORD_BYTES / self.memory.element_bytes() {
            1 => (format!("{array}[{index}]"), "0u".to_owned()),
            count => (
                format!("{array}[{index} / {count}u]"),
                format!("({index} % {count}u * {}u)", u64::from(u32::BITS) / count),
            ),
        }
    }

    pub fn read(self, array: &str, index: &str) -> String {
        let (stored, is_converted) = match self.packed() {
            _ if self.memory.holds_counters() => (format!("atomicLoad(&{array}[{index}])"), false),
            Some(number) => (
                self.unpacked(number, array, index),
                number != Number::F16 || self.precision == Precision::F64,
            ),
            None => (format!("{array}[{index}]"), self.element_type() != self.value_type()),
        };
        if is_converted { format!("{}({stored})", self.value_type()) } else { stored }
    }

    fn unpacked(self, number: Number, array: &str, index: &str) -> String {
        let ((word, first), bits) = (self.place(array, index), 8 * number.bytes());
        let word = if self.shares_words() && self.memory.writable {
            format!("atomicLoad(&{word})")
        } else {
            word
        };
        let field = |integer, part| {
            format!("extractBits({integer}({word}), {first} + {}u, {bits}u)", part * bits)
        };
        let part = |part: usize| match number {
            Number::F16 => format!("unpack2x16float({word} >> {first}).x"),
            Number::Bf16 => format!("bitcast<f32>({} << 16u)", field("u32", part)),
            Number::U8 | Number::U16 => field("u32", part),
            _ => field("i32", part),
        };
        match (self.memory.pairs, number) {
            (true, Number::F16) => format!("unpack2x16float({word})"),
            (true, _) => format!("vec2({}, {})", part(0), part(1)),
            (false, _) => part(0),
        }
    }

    pub fn write(self, array: &str, index: &str, value: &str) -> String {
        let Some(number) = self.packed() else {
            let stored = match self.number() {
                None => return format!("atomicStore(&{array}[{index}], {value});"),
                Some(Number::F16) => format!("f16({value})"),
                // The largest i32 is no f32, and a conversion would stop short of it.
                Some(Number::I32) => {
                    let (integer, float) = (self.element_type(), self.value_type());
                    format!(
                        "select({integer}({value}), {integer}(2147483647), {value} >= {float}(2147483648.0))"
                    )
                }
                _ => value.to_owned(),
            };
            return format!("{array}[{index}] = {stored};");
        };
        let ((word, first), bits) = (self.place(array, index), 8 * number.bytes() as u64);
        let part = |x: String| match number {
            Number::F16 => format!("pack2x16float(vec2({x}, 0.0f))"),
            Number::Bf16 => format!("(bitcast<u32>({x}) >> 16u)"),
            _ => format!("extractBits(u32(i32({x})), 0u, {bits}u)"),
        };
        let packed = match (self.memory.pairs, number) {
            (true, Number::F16) => format!("pack2x16float({value})"),
            (true, _) => format!(
                "({} | ({} << {bits}u))",
                part(format!("{value}.x")),
                part(format!("{value}.y"))
            ),
            (false, _) => part(value.to_owned()),
        };
        if !self.shares_words() {
            return format!("{word} = {packed};");
        }
        let mask = (1u32 << (8 * self.memory.element_bytes())) - 1;
        format!(
            "atomicAnd(&{word}, ~({mask:#x}u << {first}));\n    atomicOr(&{word}, {packed} << {first});"
        )
    }
}
