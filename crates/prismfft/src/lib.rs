//! A portable GPU FFT engine.
