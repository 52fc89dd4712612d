//! Names the library by the version of its binary interface, so that it can be installed.

fn main() {
    match std::env::var("CARGO_CFG_TARGET_OS").as_deref() {
        Ok("linux") => println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,libprismfft.so.0"),
        Ok("macos") => {
            println!("cargo::rustc-cdylib-link-arg=-Wl,-install_name,@rpath/libprismfft.0.dylib");
        }
        _ => {}
    }
    println!("cargo::rerun-if-changed=build.rs");
}
