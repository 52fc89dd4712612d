//! Arrays that lie in textures.

use std::fmt;

use crate::{Array, Error, Format, Layout, Precision, Result};

/// The format of a texture, by its name in WebGPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum TexelFormat {
    /// One f32.
    R32Float,
    /// Two f32.
    Rg32Float,
    /// Four f16.
    Rgba16Float,
    /// Four f32.
    Rgba32Float,
    /// Four bytes, which stand for 0 to 1. A store clamps to that range.
    Rgba8Unorm,
    /// The same with sRGB colours, which are loaded as linear light. It can only be an input.
    Rgba8UnormSrgb,
    /// Four bytes with blue first, which are still loaded as red, green, blue and alpha. It can
    /// only be an input.
    Bgra8Unorm,
    /// The same with sRGB colours.
    Bgra8UnormSrgb,
}

impl TexelFormat {
    /// Every format.
    #[doc(hidden)]
    pub const ALL: [Self; 8] = [
        Self::R32Float,
        Self::Rg32Float,
        Self::Rgba16Float,
        Self::Rgba32Float,
        Self::Rgba8Unorm,
        Self::Rgba8UnormSrgb,
        Self::Bgra8Unorm,
        Self::Bgra8UnormSrgb,
    ];

    /// The numbers in a texel.
    pub fn channels(self) -> usize {
        match self {
            Self::R32Float => 1,
            Self::Rg32Float => 2,
            _ => 4,
        }
    }

    /// Whether WebGPU lets a shader store to it.
    fn is_storable(self) -> bool {
        !matches!(self, Self::Rgba8UnormSrgb | Self::Bgra8Unorm | Self::Bgra8UnormSrgb)
    }

    /// The precision of each, or f32 for a byte.
    pub fn precision(self) -> Precision {
        if self == Self::Rgba16Float { Precision::F16 } else { Precision::F32 }
    }
}

impl fmt::Display for TexelFormat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::R32Float => "r32float",
            Self::Rg32Float => "rg32float",
            Self::Rgba16Float => "rgba16float",
            Self::Rgba32Float => "rgba32float",
            Self::Rgba8Unorm => "rgba8unorm",
            Self::Rgba8UnormSrgb => "rgba8unorm-srgb",
            Self::Bgra8Unorm => "bgra8unorm",
            Self::Bgra8UnormSrgb => "bgra8unorm-srgb",
        })
    }
}

/// What a kernel knows of a texture. It serves any number of layers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Texture {
    /// What a texel is.
    pub format: TexelFormat,
    /// Whether it is a 2-D array.
    pub layered: bool,
    /// The width and the height.
    pub size: [u32; 2],
}

impl Texture {
    /// Checks an array, if its layout is that of a texture.
    pub(crate) fn of(
        operand: &'static str,
        layout: &Layout,
        array: &Array,
    ) -> Result<Option<Self>> {
        let Some((format, layered)) = layout.texels() else { return Ok(None) };
        let refuse = |reason| Err(Error::InvalidTexture { operand, reason });
        let shape = &array.shape;
        let (layers, [height, width], elements) = match (layered, &shape[..]) {
            (false, &[height, width]) => (1, [height, width], 1),
            (false, &[height, width, elements]) => (1, [height, width], elements),
            (true, &[layers, height, width]) => (layers, [height, width], 1),
            (true, &[layers, height, width, elements]) => (layers, [height, width], elements),
            _ => {
                let axes = if layered { "layers, height, width" } else { "height, width" };
                return refuse(format!("{shape:?} is neither [{axes}] nor [{axes}, channels]"));
            }
        };
        let pairs = array.format == Format::Interleaved;
        if elements > format.channels() / if pairs { 2 } else { 1 } {
            let numbers = if pairs { "complex" } else { "real" };
            return refuse(format!("a texel of {format} cannot hold {elements} {numbers} numbers"));
        } else if operand == "output" && !format.is_storable() {
            return refuse(format!("no shader can store to {format}, but one can to rgba8unorm"));
        } else if array.offset > 0 {
            return refuse("its layout has an offset".into());
        }
        let longest = layers.max(height).max(width) as u128;
        Error::check_limit("texels along a side of a texture", longest, u32::MAX.into())?;
        Ok(Some(Self { format, layered, size: [width as u32, height as u32] }))
    }

    /// Fails unless a mip level has this size or, with an origin, room for it from there on.
    pub fn check_size(
        self,
        operand: &'static str,
        found: [u32; 2],
        origin: Option<[u32; 2]>,
    ) -> Result<()> {
        let start = origin.unwrap_or_default();
        let expected = [0, 1].map(|axis| self.size[axis].saturating_add(start[axis]));
        if found != expected
            && (origin.is_none() || found[0] < expected[0] || found[1] < expected[1])
        {
            return Err(Error::TextureSize { operand, expected, found });
        }
        Error::check_limit(
            "texels before a rectangle",
            start[0].max(start[1]).into(),
            u16::MAX.into(),
        )
    }

    /// The axes of the column, the row, the layer and the element within a texel, as far as an
    /// array of this rank has them.
    pub fn axes(self, rank: usize) -> [Option<usize>; 4] {
        let row = usize::from(self.layered);
        [Some(row + 1), Some(row), self.layered.then_some(0), (rank > row + 2).then_some(row + 2)]
    }
}
