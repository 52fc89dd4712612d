//! What a plan must obey.

use super::{GIB, KIB, MIB};

/// That of a complex f64.
const LARGEST_ELEMENT_BYTES: u64 = 16;

/// What a device allows.
#[derive(Clone, Debug, PartialEq)]
pub struct Limits {
    /// Workgroup memory of one workgroup.
    pub workgroup_bytes: usize,
    /// Threads in one workgroup.
    pub workgroup_threads: usize,
    /// Workgroups along each of the two dimensions of a dispatch.
    pub groups_per_dimension: u32,
    /// The size of one binding.
    pub binding_bytes: u64,
    /// The alignment of a binding's start.
    pub binding_alignment: u64,
    /// Storage bindings in one kernel.
    pub bindings: usize,
    /// The size of one buffer.
    pub buffer_bytes: u64,
    /// Whether there is f64 arithmetic.
    pub f64: bool,
    /// Whether one f16 can be stored without touching its neighbour.
    pub f16: bool,
    /// Whether indices can be 64 bits wide.
    pub wide_indices: bool,
    /// Whether its memory model lets a workgroup read what another of the same launch has written.
    pub coherent: bool,
}

impl Limits {
    /// Bindings end on whole words.
    pub const WORD_BYTES: u64 = 4;

    /// WGSL indexes a binding with 32 bits.
    pub const MAX_WGSL_BINDING_BYTES: u64 = (1 << 32) - Self::WORD_BYTES;

    /// How much WGSL can use of a device's largest binding and buffer.
    pub fn wgsl_binding_bytes(binding_bytes: u64, buffer_bytes: u64) -> u64 {
        let bytes = binding_bytes.min(buffer_bytes).min(Self::MAX_WGSL_BINDING_BYTES);
        bytes - bytes % Self::WORD_BYTES
    }

    /// The bytes of which a segment holds a whole number: the alignment, or the largest element.
    pub fn segment_unit(&self) -> u64 {
        self.binding_alignment.max(LARGEST_ELEMENT_BYTES)
    }

    /// A binding may have to start this far before an array, and end on a whole word.
    pub fn slack(&self) -> u64 {
        self.binding_alignment + Self::WORD_BYTES
    }

    /// The size of each binding of an array that takes several.
    pub fn segment_bytes(&self) -> u64 {
        self.binding_bytes / self.segment_unit() * self.segment_unit()
    }

    /// The bindings that an array of this size takes.
    pub fn segments(&self, bytes: u64) -> u64 {
        let reach = bytes.saturating_add(self.slack());
        if reach > self.binding_bytes { reach.div_ceil(self.segment_bytes()) } else { 1 }
    }
}

pub(super) const WEBGPU_LIMITS: Limits = Limits {
    workgroup_bytes: 16 * KIB,
    workgroup_threads: 256,
    groups_per_dimension: 65535,
    binding_bytes: 128 * MIB,
    binding_alignment: 256,
    bindings: 8,
    buffer_bytes: 256 * MIB,
    f64: false,
    f16: false,
    wide_indices: false,
    coherent: false,
};

pub(super) const HIP_LIMITS: Limits = Limits {
    workgroup_bytes: 64 * KIB,
    workgroup_threads: 1024,
    groups_per_dimension: 65535,
    binding_bytes: 64 * GIB,
    binding_alignment: 1,
    bindings: 32,
    buffer_bytes: 64 * GIB,
    f64: true,
    f16: true,
    wide_indices: true,
    coherent: true,
};
