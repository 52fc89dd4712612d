//! Internals of prismfft: the host fallback and the tests' reference.
