//! What a printed kernel takes, in both languages: its parameters and then its memories.

use prismfft_plan::schedule::Role;
use prismfft_plan::{Slot, Texture};

use crate::ir::{Kernel, Parameters, Scalar, Space};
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
        Space::Slot(slot) | Space::Texture(slot, _) => slot_name(slot).to_owned(),
        Space::Factors { role: Role::Load, .. } => "input_factors".to_owned(),
        Space::Factors { role: Role::Store, .. } => "output_factors".to_owned(),
        Space::Factors { role: Role::Filter, .. } => "filter_bins".to_owned(),
        Space::Workgroup { .. } => "tile".to_owned(),
        Space::Tables(_) if description.scalar == Scalar::U32 => format!("positions{memory}"),
        Space::Tables(_) => format!("table{memory}"),
    }
}

fn slot_name(slot: Slot) -> &'static str {
    match slot {
        Slot::Input => "input",
        Slot::InputImaginary => "input_im",
        Slot::Output => "output",
        Slot::OutputImaginary => "output_im",
        Slot::Scratch => "scratch",
    }
}

pub(super) fn offset_field(slot: Slot) -> String {
    format!("{}_offset", slot_name(slot))
}

/// The 32-bit fields of the parameters. After them comes `scale`, at the kernel's precision.
pub(super) fn integer_fields() -> impl Iterator<Item = String> {
    ["items", "first_item", "groups_per_row"]
        .map(str::to_owned)
        .into_iter()
        .chain(Slot::ALL.map(offset_field))
}

/// The parameters as a structure, which C++ and WGSL lay out alike.
pub(super) fn parameter_bytes(kernel: &Kernel, parameters: &Parameters) -> Vec<u8> {
    let integers = [parameters.items, parameters.first_item, parameters.groups_per_row].into_iter();
    let mut bytes: Vec<u8> =
        integers.chain(parameters.offsets).flat_map(u32::to_le_bytes).collect();
    bytes.resize(bytes.len().next_multiple_of(kernel.precision.bytes()), 0);
    push_floats(&mut bytes, &[parameters.scale], kernel.precision);
    bytes
}
