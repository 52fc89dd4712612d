//! The prismfft command.
