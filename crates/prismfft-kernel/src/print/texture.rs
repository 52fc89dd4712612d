//! Textures, which only WGSL has.

use prismfft_plan::{Precision, Texture};

use crate::ir::Memory;

/// The type by which a texture is bound.
pub(super) fn type_name(memory: &Memory, Texture { format, layered, .. }: Texture) -> String {
    let array = if layered { "_array" } else { "" };
    match memory.writable {
        true => format!("texture_storage_2d{array}<{format}, write>"),
        false => format!("texture_2d{array}<f32>"),
    }
}

/// The function through which a kernel's body reaches a texture.
pub(super) fn accessor(name: &str, offset: &str, memory: &Memory, texture: Texture) -> String {
    let coordinates = "x: u32, y: u32, layer: u32";
    let origin = format!("vec2(parameters.{offset} & 0xffffu, parameters.{offset} >> 16u)");
    let place =
        format!("{name}, {origin} + vec2(x, y){}", if texture.layered { ", layer" } else { "" });
    if memory.writable {
        let channels = match texture.format.precision() == Precision::F16 {
            true => "nearest_f16(r), nearest_f16(g), nearest_f16(b), nearest_f16(a)",
            false => "r, g, b, a",
        };
        return format!(
            "\nfn store_{name}({coordinates}, r: f32, g: f32, b: f32, a: f32) {{\n    \
             textureStore({place}, vec4({channels}));\n}}\n"
        );
    }
    let (value, element) = match memory.pairs {
        true => ("vec2<f32>", "select(texel.xy, texel.zw, element == 1u)"),
        false => ("f32", "texel[element]"),
    };
    format!(
        "\nfn load_{name}({coordinates}, element: u32) -> {value} {{\n    \
         let texel = textureLoad({place}, 0);\n    return {element};\n}}\n"
    )
}
