//! Internals of prismfft: the wgpu backend.
