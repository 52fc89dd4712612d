//! HIP C++ that needs no headers, for hiprtc and NVRTC alike.
//!
//! A kernel takes its parameters by value and then one pointer for each global memory. On NVIDIA it
//! must be launched with [`Kernel::workgroup_bytes`] of dynamic shared memory; on AMD, with none.
//! A kernel with callbacks takes their [`CallbackData`] before the pointers.

use prismfft_plan::schedule::Side;
use prismfft_plan::{Number, Precision};

use super::body::body;
use super::callbacks;
use super::dialect::{Dialect, Location, has_non_finite, own_point, uses_any};
use super::expression::{Expression, Precedence};
use super::hip_types::{element_type, float_type, number_type};
use super::interface::{bindings, fields, memory_name, parameter_bytes};
use crate::ir::{Function, Kernel, Memory, Parameters, Scalar, Space, Type};

const PRELUDE: &str = include_str!("prelude.hip");
const HALF_PRELUDE: &str = include_str!("prelude_f16.hip");
const NUMBERS_PRELUDE: &str = include_str!("prelude_numbers.hip");
const WAIT_PRELUDE: &str = include_str!("prelude_wait.hip");

/// The addresses that the callbacks of one launch are given.
pub type CallbackData = [u64; 8];

/// Longer lists of variables go over several lines.
const VARIABLES_PER_LINE: usize = 6;

/// One file that defines each kernel as an `extern "C"` function of the kernel's name.
pub fn source<'a>(kernels: impl IntoIterator<Item = &'a Kernel>) -> String {
    let kernels: Vec<&Kernel> = kernels.into_iter().collect();
    let mut text = PRELUDE.to_owned();
    if kernels.iter().any(|kernel| needs_numbers(kernel)) {
        text += &format!("\n{NUMBERS_PRELUDE}");
    }
    let has_f16 = |kernel: &&Kernel| {
        kernel.memories.iter().any(|memory| memory.scalar == Scalar::Number(Number::F16))
            || uses_any(kernel, &[Function::Nearest(Number::F16)])
    };
    if kernels.iter().any(has_f16) {
        text += &format!("\n{HALF_PRELUDE}");
    }
    if kernels.iter().any(|kernel| !kernel.routines.is_empty()) {
        text += &format!("\n{WAIT_PRELUDE}");
    }

    let called = kernels.iter().flat_map(|k| k.callbacks.iter().map(|each| (each, k.precision)));
    let called: Vec<_> = called.collect();
    if !called.is_empty() {
        let count = CallbackData::default().len();
        text += &format!("\nstruct CallbackData {{\n    void* pointers[{count}];\n}};\n");
    }
    for &(callback, precision) in &called {
        text += &format!("{};\n", callbacks::hip::prototype(callback, precision));
    }
    text.extend(
        kernels
            .into_iter()
            .map(|kernel| Hip { kernel, streamed: &[], is_function: false }.entry_point()),
    );
    text + &callbacks::hip::definitions(&called)
}

/// Whether a kernel takes numbers apart, or converts others than f16 to f32.
fn needs_numbers(kernel: &Kernel) -> bool {
    let converts = |memory: &Memory| match memory.scalar {
        Scalar::Number(Number::F16) => kernel.precision == Precision::F64,
        Scalar::Number(number) => number != kernel.precision.into(),
        Scalar::U32 => false,
    };
    kernel.memories.iter().any(converts)
        || has_non_finite(kernel)
        || uses_any(
            kernel,
            &[Function::PowerOfTwo, Function::Exponent, Function::Nearest(Number::Bf16)],
        )
}

/// A kernel's arguments as one packed buffer, from the device address of each of its
/// [`bindings`]. A pointer reaches any distance, so a memory's segments must be contiguous.
/// The [`CallbackData`] is left null.
pub fn arguments(kernel: &Kernel, parameters: &Parameters, addresses: &[u64]) -> Vec<u8> {
    let mut bytes = parameter_bytes(kernel, parameters);
    bytes.resize(bytes.len().next_multiple_of(size_of::<u64>()), 0);
    if !kernel.callbacks.is_empty() {
        bytes.extend([0; size_of::<CallbackData>()]);
    }
    let pairs = bindings(kernel).into_iter().zip(addresses);
    let starts = pairs.filter(|(binding, _)| binding.segment == 0);
    bytes.extend(starts.flat_map(|(_, address)| address.to_le_bytes()));
    bytes
}

/// Fills in the [`CallbackData`] among a kernel's [`arguments`], if it takes any.
pub fn set_callback_data(kernel: &Kernel, arguments: &mut [u8], data: &CallbackData) {
    if !kernel.callbacks.is_empty() {
        let pointers = bindings(kernel).iter().filter(|binding| binding.segment == 0).count();
        let end = arguments.len() - pointers * size_of::<u64>();
        arguments[end - size_of_val(data)..end].copy_from_slice(bytemuck::bytes_of(data));
    }
}

pub(super) struct Hip<'a> {
    pub kernel: &'a Kernel,
    /// See [`Routine::streamed`](crate::ir::Routine::streamed).
    pub streamed: &'a [(Side, u32)],
    /// Whether it is printed as a [`function`](super::function).
    pub is_function: bool,
}

impl Hip<'_> {
    fn entry_point(&self) -> String {
        let Kernel { name, threads, memories, .. } = self.kernel;
        let (float, index) = (self.type_name(Type::Float), self.type_name(Type::Integer));
        let (mut pointers, mut arrays) = (String::new(), String::new());
        if !self.kernel.callbacks.is_empty() {
            pointers += ",\n    const CallbackData data";
        }
        for (position, memory) in memories.iter().enumerate() {
            let (name, element) = (memory_name(self.kernel, position), element_type(memory));
            match memory.space {
                Space::Workgroup { len } => {
                    arrays += &format!("    WORKGROUP_ARRAY({element}, {name}, {len});\n");
                }
                // `__restrict__` here would let accesses move across barriers.
                _ if memory.writable => pointers += &format!(",\n    {element}* {name}"),
                _ => pointers += &format!(",\n    const {element}* __restrict__ {name}"),
            }
        }
        let row = self.widen("blockIdx.y".to_owned());
        let bounds = if self.kernel.waits() { "WAVEFRONT_BOUNDS" } else { "__launch_bounds__" };
        let [integers, floats] = fields(self.kernel);
        let mut members: String =
            integers.iter().map(|field| format!("    u32 {field};\n")).collect();
        members.extend(floats.iter().map(|field| format!("    {float} {field};\n")));
        format!(
            "\nstruct {name}_parameters {{\n{members}}};\n\
             \nextern \"C\" __global__ void {bounds}({threads}) {name}(\n    \
             const {name}_parameters parameters{pointers}\n) {{\n{arrays}    \
             const {index} thread = threadIdx.x;\n    \
             const {index} group = blockIdx.x + {row} * parameters.groups_per_row;\n{}{}}}\n",
            self.routines(),
            body(self.kernel, self)
        )
    }

    fn routines(&self) -> String {
        let (mut text, index) = (String::new(), self.type_name(Type::Integer));
        for (number, kernel) in self.kernel.routine_kernels().enumerate() {
            let dialect =
                Hip { kernel: &kernel, streamed: &self.kernel.routines[number].streamed, ..*self };
            let statements = body(&kernel, &dialect);
            text += &format!("    const auto routine{number} = [&](const {index} group) {{\n");
            text.extend(
                statements.lines().map(|line| format!("    {line}").trim_end().to_owned() + "\n"),
            );
            text += "    };\n";
        }
        text
    }

    /// The hint exists only for the device's own floats.
    fn is_streamed(&self, side: Side, memory: usize) -> bool {
        let is_float = matches!(
            self.kernel.memories[memory].scalar,
            Scalar::Number(Number::F32 | Number::F64)
        );
        is_float && self.streamed.contains(&(side, memory as u32))
    }

    fn type_name(&self, of: Type) -> String {
        match of {
            Type::Integer if self.kernel.wide_indices => "u64".to_owned(),
            Type::Integer => "u32".to_owned(),
            Type::Bool => "bool".to_owned(),
            _ => float_type(self.kernel.precision, of == Type::Pair),
        }
    }

    /// The offset is added to the pointer, where it cannot wrap and so becomes an immediate.
    fn element(&self, location: Location) -> String {
        if let Some((_, point)) = own_point(self.kernel, &location).filter(|_| self.is_function) {
            return format!("points[{point}]");
        }
        let Location { memory, index, offset } = location;
        let name = memory_name(self.kernel, memory);
        match offset {
            0 => format!("{name}[{index}]"),
            _ => format!("({name} + {})[{offset}]", index.at_least(Precedence::Product)),
        }
    }
}

impl Dialect for Hip<'_> {
    fn integer(&self, constant: u64) -> String {
        match self.kernel.wide_indices {
            true => format!("{constant}ull"),
            false => format!("{}u", constant as u32),
        }
    }

    fn float_suffix(&self) -> &'static str {
        if self.kernel.precision == Precision::F64 { "" } else { "f" }
    }

    fn widen(&self, integer: String) -> String {
        if self.kernel.wide_indices { format!("u64({integer})") } else { integer }
    }

    fn fused_multiply_add(&self) -> &'static str {
        if self.kernel.precision == Precision::F64 { "fma" } else { "fmaf" }
    }

    fn minimum(&self) -> &'static str {
        if self.is_function { "min" } else { "least" }
    }

    fn function(&self, function: Function, x: &str) -> String {
        let (float, suffix) = (self.type_name(Type::Float), self.float_suffix());
        match function {
            Function::SquareRoot => format!("sqrt{suffix}({x})"),
            Function::Log2 => format!("log2{suffix}({x})"),
            Function::Abs => format!("fabs{suffix}({x})"),
            Function::Round => format!("rint{suffix}({x})"),
            Function::PowerOfTwo => format!("power_of_two({x})"),
            Function::Exponent => format!("exponent({x})"),
            Function::Nearest(Number::F16) => format!("{float}(from_f16(to_f16({x})))"),
            Function::Nearest(Number::Bf16) => format!("{float}(float(to_bf16({x})))"),
            Function::Nearest(_) => format!("{float}(float({x}))"),
        }
    }

    fn to_float(&self, integer: &str) -> String {
        format!("{}({integer})", self.type_name(Type::Float))
    }

    fn non_finite(&self, bits: u32) -> String {
        self.to_float(&format!("same_bits<float>({bits:#x}u)"))
    }

    fn select(&self, test: Expression, if_true: Expression, if_false: Expression) -> Expression {
        let [a, b] = [if_true, if_false].map(|operand| operand.at_least(Precedence::Sum));
        Expression::new(
            format!("{} ? {a} : {b}", test.at_least(Precedence::Sum)),
            Precedence::Loose,
        )
    }

    fn load(&self, location: Location) -> String {
        let Memory { scalar, pairs, .. } = self.kernel.memories[location.memory];
        let element = match self.is_streamed(Side::Load, location.memory) {
            true => format!("load_streamed({})", self.element(location)),
            false => self.element(location),
        };
        let value = float_type(self.kernel.precision, pairs);
        let (stored, number) = match scalar {
            Scalar::U32 => return element,
            Scalar::Number(Number::F16) => (format!("from_f16({element})"), Number::F32),
            Scalar::Number(number) => (element, number),
        };
        match (number == self.kernel.precision.into(), pairs) {
            (true, _) => stored,
            (false, true) => format!("converted<{value}>({stored})"),
            (false, false) => format!("{value}({stored})"),
        }
    }

    fn store(&self, location: Location, parts: &[String]) -> String {
        let memory = &self.kernel.memories[location.memory];
        let Scalar::Number(number) = memory.scalar else {
            return format!("{} = {};", self.element(location), parts[0]);
        };
        let narrowed = |part: &String| match number {
            Number::Bf16 => format!("to_bf16({part})"),
            Number::I32 => format!("to_i32({part})"),
            _ if number.range().is_some() => format!("({})({part})", number_type(number)),
            _ => part.clone(),
        };
        let (parts, element) =
            (Vec::from_iter(parts.iter().map(narrowed)).join(", "), element_type(memory));
        let value = match (number, memory.pairs) {
            (Number::F16, _) => format!("to_f16({parts})"),
            (Number::F32, true) if self.kernel.precision == Precision::F64 => {
                format!("converted<float2>(make_double2({parts}))")
            }
            (Number::F32 | Number::F64, true) => format!("make_{element}({parts})"),
            (_, true) => format!("{element}{{{parts}}}"),
            (_, false) => parts,
        };
        match self.is_streamed(Side::Store, location.memory) {
            true => format!("store_streamed<{element}>({}, {value});", self.element(location)),
            false => format!("{} = {value};", self.element(location)),
        }
    }

    fn call(&self, side: Side, at: &str, parts: &[String]) -> String {
        let value = match parts {
            [re, im] => format!(", make_{}({re}, {im})", self.type_name(Type::Pair)),
            _ => parts.iter().map(|part| format!(", {part}")).collect(),
        };
        format!("{}({at}{value}, data.pointers)", callbacks::relay(side))
    }

    fn define(&self, name: &str, of: Type, value: &str) -> String {
        format!("{} {name} = {value};", self.type_name(of))
    }

    fn declare_zeros(&self, names: &[String], of: Type) -> Vec<String> {
        let line = |names: &[String]| format!("{} {}{{}};", self.type_name(of), names.join("{}, "));
        names.chunks(VARIABLES_PER_LINE).map(line).collect()
    }

    fn counting_arguments(&self) -> &'static str {
        "counters"
    }

    fn run(&self, routine: u32, group: &str) -> String {
        format!("routine{routine}({group})")
    }

    fn barrier(&self, _: bool) -> &'static [&'static str] {
        &["__syncthreads();"]
    }
}
