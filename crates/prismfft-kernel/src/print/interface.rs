//! What a printed kernel takes, in both languages: its parameters and then its memories.

use prismfft_plan::{Slot, Texture};

use crate::ir::{Kernel, Memory, Parameters, Scalar, Space};
use crate::tables::push_floats;

/// One range of a buffer that a kernel is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Binding {
    /// The position in [`Kernel::memories`].
    pub memory: usize,
    /// Which of that memory's segments; 0 if it has none.
    pub segment: u32,
}

/// The bindings that follow the parameters, in order: one for each segment of each buffer.
pub fn bindings(kernel: &Kernel) -> Vec<Binding> {
    let mut bindings = Vec::new();
    for (memory, description) in kernel.memories.iter().enumerate() {
        if !matches!(description.space, Space::Texture(..) | Space::Workgroup { .. }) {
            let count = description.segments.map_or(1, |segments| segments.count);
            bindings.extend((0..count).map(|segment| Binding { memory, segment }));
        }
    }
    bindings
}

/// The textures that follow the [`bindings`], each after its position in [`Kernel::memories`].
pub fn textures(kernel: &Kernel) -> impl Iterator<Item = (usize, Slot, Texture)> {
    kernel.memories.iter().enumerate().filter_map(|(position, memory)| match memory.space {
        Space::Texture(slot, texture) => Some((position, slot, texture)),
        _ => None,
    })
}

/// What a memory is called in source text.
pub(crate) fn memory_name(kernel: &Kernel, memory: usize) -> String {
    let description = &kernel.memories[memory];
    match description.space {
        _ if description.holds_counters() => "counters".to_owned(),
        Space::Slot(slot) | Space::Texture(slot, _) => slot.to_string(),
        Space::Workgroup { .. } => "tile".to_owned(),
        Space::Tables(_) if description.scalar == Scalar::U32 => format!("positions{memory}"),
        Space::Tables(_) => format!("table{memory}"),
    }
}

/// The positions of the memories that have an offset.
fn slots(kernel: &Kernel) -> impl Iterator<Item = usize> {
    let has_one = |memory: &Memory| matches!(memory.space, Space::Slot(_) | Space::Texture(..));
    (0..kernel.memories.len()).filter(move |&memory| has_one(&kernel.memories[memory]))
}

pub(super) fn offset_field(kernel: &Kernel, memory: usize) -> String {
    format!("{}_offset", memory_name(kernel, memory))
}

/// A parameter's own name is the caller's text, and so stays out of the source.
pub(super) fn value_field(number: usize) -> String {
    format!("value{number}")
}

pub(super) fn length_field(number: usize) -> String {
    format!("length{number}")
}

/// The 32-bit fields of the parameters, and after them those at the kernel's precision.
pub(super) fn fields(kernel: &Kernel) -> [Vec<String>; 2] {
    let common = ["items", "first_item", "groups_per_row"].map(str::to_owned);
    let integers = common
        .into_iter()
        .chain(slots(kernel).map(|memory| offset_field(kernel, memory)))
        .chain(kernel.lengths.iter().copied().map(length_field));
    [integers.collect(), kernel.parameters.iter().copied().map(value_field).collect()]
}

/// The parameters as a structure, which C++ and WGSL lay out alike.
pub(super) fn parameter_bytes(kernel: &Kernel, parameters: &Parameters) -> Vec<u8> {
    let common = [parameters.items, parameters.first_item, parameters.groups_per_row];
    let integers = common
        .into_iter()
        .chain(slots(kernel).map(|memory| parameters.offsets[memory]))
        .chain(parameters.lengths.iter().copied());
    let mut bytes: Vec<u8> = integers.flat_map(u32::to_le_bytes).collect();
    bytes.resize(bytes.len().next_multiple_of(kernel.precision.bytes()), 0);
    push_floats(&mut bytes, &parameters.values, kernel.precision);
    bytes
}
