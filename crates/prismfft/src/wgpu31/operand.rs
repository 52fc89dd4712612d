//! What an application binds as an input or an output.

use backend::{BoundTexture, Subtexture, Wgpu, wgpu};
use prismfft_exec::Job;
use prismfft_plan::{Error, Operands, Result, Slot};

use super::backend;

/// An input or output: a `wgpu::BufferSlice`, a `&wgpu::Texture`, or a [part](Self::subtexture) of one.
///
/// It is a texture where the [layout](crate::Layout::texture) says so. That needs the usage
/// `TEXTURE_BINDING` as an input and `STORAGE_BINDING` as an output.
#[derive(Clone, Copy, Debug)]
pub struct Operand<'a>(Resource<'a>);

#[derive(Clone, Copy, Debug)]
enum Resource<'a> {
    Buffer(wgpu::BufferSlice<'a>),
    Texture(Subtexture<'a>),
}

impl<'a> Operand<'a> {
    /// One mip level of a texture, from one of its layers on. A whole texture stands for 0 and 0.
    pub fn subtexture(texture: &'a wgpu::Texture, mip_level: u32, first_layer: u32) -> Self {
        Self(Resource::Texture(Subtexture { texture, mip_level, first_layer, origin: None }))
    }

    /// The rectangle of a texture that starts at the column `x` and the row `y`, and has the array's
    /// size. The texels around it are neither read nor written.
    pub fn rectangle(texture: &'a wgpu::Texture, x: u32, y: u32) -> Self {
        Self::rectangle_of(texture, 0, 0, [x, y])
    }

    /// The same in a [part](Self::subtexture) of a texture.
    pub fn rectangle_of(
        texture: &'a wgpu::Texture,
        mip_level: u32,
        first_layer: u32,
        origin: [u32; 2],
    ) -> Self {
        Self(Resource::Texture(Subtexture {
            texture,
            mip_level,
            first_layer,
            origin: Some(origin),
        }))
    }

    pub(super) fn buffer(self) -> Option<wgpu::BufferSlice<'a>> {
        if let Resource::Buffer(slice) = self.0 { Some(slice) } else { None }
    }

    fn texture(self) -> Option<Subtexture<'a>> {
        if let Resource::Texture(texture) = self.0 { Some(texture) } else { None }
    }
}

impl<'a> From<wgpu::BufferSlice<'a>> for Operand<'a> {
    fn from(slice: wgpu::BufferSlice<'a>) -> Self {
        Self(Resource::Buffer(slice))
    }
}

impl<'a> From<&'a wgpu::Texture> for Operand<'a> {
    fn from(texture: &'a wgpu::Texture) -> Self {
        Self::subtexture(texture, 0, 0)
    }
}

/// Checks the operands that are textures, or should be, and makes a view of each.
pub(super) fn texture_views(
    backend: &Wgpu,
    job: &Job,
    operands: &Operands<Operand<'_>>,
) -> Result<Operands<BoundTexture>> {
    let textures = operands.filter_map(|_, operand| operand.texture());
    job.check_unaliased(&textures, |a, b| a.texture == b.texture)?;
    let mut views = Operands::default();
    for slot in job.slots().chain([Slot::SCRATCH]) {
        views[slot] = job.about(slot, |operand| match (textures[slot], job.texture(slot)) {
            (Some(given), Some(planned)) => {
                backend.texture_view(given, slot, operand, planned).map(Some)
            }
            (Some(_), None) => {
                let reason = "the plan has no layout of a texture for it".into();
                Err(Error::InvalidTexture { operand, reason })
            }
            (None, Some(_)) if operands[slot].is_some() => Err(Error::ElementType {
                operand,
                expected: "a texture",
                found: "a buffer's bytes",
            }),
            (None, Some(_)) if !job.is_unused(slot) => Err(Error::MissingOperand { operand }),
            (None, _) => Ok(None),
        })?;
    }
    Ok(views)
}
