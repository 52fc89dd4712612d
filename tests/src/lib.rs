//! Tests of prismfft as a whole, over every backend.
