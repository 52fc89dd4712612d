//! Benchmarks of prismfft against the vendors' libraries.
