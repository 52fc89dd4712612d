//! The Rust samples of the README and the manual, as doctests.

macro_rules! pages {
    ($($(#[$condition:meta])* $name:ident: $path:literal),* $(,)?) => {$(
        $(#[$condition])*
        #[doc = include_str!(concat!("../../", $path))]
        mod $name {}
    )*};
}

pages! {
    readme: "README.md",
    applications: "docs/applications.md",
    browser: "docs/browser.md",
    distributed: "docs/distributed.md",
    functions: "docs/functions.md",
    // Its callbacks need a Vulkan driver.
    #[cfg(feature = "full-tests")]
    fusion: "docs/fusion.md",
    hip: "docs/hip.md",
    pipelines: "docs/pipelines.md",
    signals: "docs/signals.md",
    textures: "docs/textures.md",
    transforms: "docs/transforms.md",
    tuning: "docs/tuning.md",
}
