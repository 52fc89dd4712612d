//! Internals of prismfft: the HIP backend.
