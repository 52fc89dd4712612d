//! Internals of prismfft: the executor and the backend trait.
