//! The places where the two languages differ inside a kernel's body.

use prismfft_plan::schedule::Side;
use prismfft_plan::{Precision, Slot};

use super::expression::Expression;
use crate::ir::{Function, Kernel, Op, Space, Type};

/// An element of a memory, in source text.
pub(super) struct Location {
    /// The position in `Kernel::memories`.
    pub memory: usize,
    pub index: Expression,
    pub offset: u64,
}

/// How one language spells the parts of one kernel. `thread`, `group` and `parameters` are in
/// scope.
pub(super) trait Dialect {
    fn integer(&self, constant: u64) -> String;
    /// What follows the digits of a float constant.
    fn float_suffix(&self) -> &'static str;
    /// A 32-bit integer, as an index.
    fn widen(&self, integer: String) -> String;
    /// The function that computes `a * b + c`.
    fn fused_multiply_add(&self) -> &'static str;
    fn minimum(&self) -> &'static str;
    fn function(&self, function: Function, argument: &str) -> String;
    /// An integer as a float.
    fn to_float(&self, integer: &str) -> String;
    /// An infinity or a NaN, from the bits of an f32.
    fn non_finite(&self, bits: u32) -> String;
    fn select(&self, test: Expression, if_true: Expression, if_false: Expression) -> Expression;

    /// An element, converted to the type in which the kernel computes.
    fn load(&self, location: Location) -> String;
    /// The statement that stores one float, or the two of a pair.
    fn store(&self, location: Location, parts: &[String]) -> String;
    /// A call to the caller's function, given its coordinates and the parts of its value.
    fn call(&self, side: Side, at: &str, parts: &[String]) -> String;
    /// The statement that names a value.
    fn define(&self, name: &str, of: Type, value: &str) -> String;
    /// The statements that declare variables which start as zero.
    fn declare_zeros(&self, names: &[String], of: Type) -> Vec<String>;
    /// The arguments that `wait_for` and `signal` take before their own.
    fn counting_arguments(&self) -> &'static str;
    /// A call to a routine.
    fn run(&self, routine: u32, group: &str) -> String;
    /// The statements of a barrier, which need order global memory only if asked to.
    fn barrier(&self, orders_global_memory: bool) -> &'static [&'static str];
}

/// The bits of a constant as an f32, if it is an infinity or a NaN in the precision.
pub(super) fn non_finite_bits(number: f64, precision: Precision) -> Option<u32> {
    let is_finite =
        if precision == Precision::F64 { number.is_finite() } else { (number as f32).is_finite() };
    (!is_finite).then(|| if number.is_nan() { f32::NAN } else { number as f32 }.to_bits())
}

/// Whether a kernel has such a constant.
pub(super) fn has_non_finite(kernel: &Kernel) -> bool {
    let bits = |op: &Op| if let Op::Float(bits) = *op { Some(f64::from_bits(bits)) } else { None };
    kernel
        .all_ops()
        .filter_map(bits)
        .any(|number| non_finite_bits(number, kernel.precision).is_some())
}

/// Whether a kernel uses any of these functions.
pub(super) fn uses_any(kernel: &Kernel, functions: &[Function]) -> bool {
    kernel.all_ops().any(|op| matches!(op, Op::Function(own, _) if functions.contains(own)))
}

/// The shortest digits that read back as this number, once it is rounded to the precision.
pub(super) fn float_digits(number: f64, precision: Precision) -> String {
    match precision {
        Precision::F64 => format!("{number:?}"),
        // The shortest digits of the largest f32 lie above it, and browsers refuse them.
        _ if (number as f32).abs() == f32::MAX => format!("{:?}", f64::from(number as f32)),
        _ => format!("{:?}", number as f32),
    }
}

/// In a function, a slot stands for the thread's own points. If a location is one of those: whether
/// it is a result, and its number.
pub(super) fn own_point(kernel: &Kernel, location: &Location) -> Option<(bool, u64)> {
    let Space::Slot(slot) = kernel.memories[location.memory].space else { return None };
    Some((slot == Slot::OUTPUT, location.offset / u64::from(kernel.threads)))
}
