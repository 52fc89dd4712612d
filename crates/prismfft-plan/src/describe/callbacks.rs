//! The caller's own code at the two ends of a transform.

use std::fmt;
use std::sync::Arc;

/// Source text, and which of its functions a transform calls for each element.
///
/// Below, `T` is the type of an element in the precision of the arithmetic, and `N` is the rank of
/// the transform's shape. `at` holds the element's coordinates in the array as it is stored.
///
/// | | WGSL | HIP C++ |
/// |---|---|---|
/// | `T` | `f32`, `vec2<f32>`, `f64`, `vec2<f64>` | `float`, `float2`, `double`, `double2` |
/// | `after_load`, `before_store` | `fn f(at: array<u32, N>, value: T) -> T` | `T f(const unsigned* at, T value, void* const* data)` |
/// | `instead_of_load` | `fn f(at: array<u32, N>) -> T` | `T f(const unsigned* at, void* const* data)` |
/// | `instead_of_store` | `fn f(at: array<u32, N>, value: T)` | `void f(const unsigned* at, T value, void* const* data)` |
///
/// The text may use any names. Calls come in no particular order, and cannot use barriers.
///
#[cfg_attr(feature = "full-tests", doc = "```")]
#[cfg_attr(not(feature = "full-tests"), doc = "```no_run")]
/// use prismfft::{Callbacks, Complex32, Device, Transform};
///
/// let text = "fn ramp(at: array<u32, 1>, value: f32) -> f32 { return value * f32(at[0]); }";
/// let transform = Transform::rfft([4]).callbacks(Callbacks::wgsl(text).after_load("ramp"));
///
/// let mut bins = [Complex32::ZERO; 3];
/// Device::open("wgpu")?.plan(&transform)?.run(&[1.0f32; 4], &mut bins)?;
/// assert_eq!(bins[0].re.round(), 1.0 + 2.0 + 3.0);
/// # Ok::<(), prismfft::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[must_use]
pub struct Callbacks {
    pub(crate) source: Source,
    /// The function's name, and whether it takes the place of the access.
    pub(crate) load: Option<(String, bool)>,
    pub(crate) store: Option<(String, bool)>,
    pub(crate) exactly_once: bool,
}

/// The caller's text.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Source {
    /// What it is written in.
    pub language: Language,
    /// All of it.
    pub text: Arc<str>,
}

/// A language in which kernels are printed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Language {
    /// WGSL.
    Wgsl,
    /// HIP C++.
    Hip,
}

impl Callbacks {
    /// WGSL, for wgpu devices. Whatever it binds is in `@group(1)`.
    pub fn wgsl(text: &str) -> Self {
        Self::new(Language::Wgsl, text)
    }

    /// HIP C++ that includes no headers, for `hip` devices. Its functions are `__device__`.
    ///
    /// # Safety
    ///
    /// Whenever a plan with these callbacks runs, they must access only valid memory.
    #[expect(unsafe_code, reason = "its caller makes a promise, and it does nothing unsafe itself")]
    pub unsafe fn hip(text: &str) -> Self {
        Self::new(Language::Hip, text)
    }

    fn new(language: Language, text: &str) -> Self {
        let source = Source { language, text: text.into() };
        Self { source, load: None, store: None, exactly_once: false }
    }

    /// Passes each input element through a function, before it is multiplied, padded or shifted.
    pub fn after_load(self, function: &str) -> Self {
        Self { load: Some((function.into(), false)), ..self }
    }

    /// Gets each input element from a function. The plan then takes no input.
    pub fn instead_of_load(self, function: &str) -> Self {
        Self { load: Some((function.into(), true)), ..self }
    }

    /// Passes each output element through a function, exactly once and after every other step.
    pub fn before_store(self, function: &str) -> Self {
        Self { store: Some((function.into(), false)), ..self }
    }

    /// Hands each output element to a function, exactly once. The plan then takes no output.
    pub fn instead_of_store(self, function: &str) -> Self {
        Self { store: Some((function.into(), true)), ..self }
    }

    /// Calls the load function exactly once for each element, even where that takes another pass.
    ///
    /// Otherwise some elements are loaded twice by a DCT or DST of type I or III, and by a
    /// complex-to-real transform whose real axis is odd or takes several passes.
    pub fn exactly_once(self, exactly_once: bool) -> Self {
        Self { exactly_once, ..self }
    }
}

impl Source {
    /// Why this cannot run on a device that takes another language, or none.
    pub fn unsupported(&self) -> crate::Error {
        let (language, device) = match self.language {
            Language::Wgsl => ("WGSL", "wgpu"),
            Language::Hip => ("HIP C++", "hip"),
        };
        crate::Error::CallbackLanguage { language, device }
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}
