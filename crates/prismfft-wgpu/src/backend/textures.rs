//! Checking and binding an application's textures.

use prismfft_plan::{Error, Result, Role, Slot, TexelFormat, Texture};
use wgpu::{TextureDimension, TextureFormat, TextureUsages, TextureViewDimension};

use super::{Wgpu, errors, kernels, wgpu};

/// One mip level of a texture, from one of its layers on.
#[derive(Clone, Copy, Debug)]
pub struct Subtexture<'a> {
    /// The whole texture.
    pub texture: &'a wgpu::Texture,
    /// The level.
    pub mip_level: u32,
    /// The first layer.
    pub first_layer: u32,
    /// Where the array starts, if it is only a rectangle of the level.
    pub origin: Option<[u32; 2]>,
}

/// A texture as a launch binds it.
#[derive(Clone, Debug)]
pub struct BoundTexture {
    pub(super) view: wgpu::TextureView,
    pub(super) origin: [u32; 2],
}

fn format(format: TexelFormat) -> TextureFormat {
    match format {
        TexelFormat::R32Float => TextureFormat::R32Float,
        TexelFormat::Rg32Float => TextureFormat::Rg32Float,
        TexelFormat::Rgba16Float => TextureFormat::Rgba16Float,
        TexelFormat::Rgba32Float => TextureFormat::Rgba32Float,
        TexelFormat::Rgba8Unorm => TextureFormat::Rgba8Unorm,
        TexelFormat::Rgba8UnormSrgb => TextureFormat::Rgba8UnormSrgb,
        TexelFormat::Bgra8Unorm => TextureFormat::Bgra8Unorm,
        TexelFormat::Bgra8UnormSrgb => TextureFormat::Bgra8UnormSrgb,
        _ => unreachable!("{format} has no counterpart in wgpu"),
    }
}

fn view_dimension(texture: Texture) -> TextureViewDimension {
    if texture.layered { TextureViewDimension::D2Array } else { TextureViewDimension::D2 }
}

/// Inputs are read without a sampler, so they need neither filtering nor the usage of storage.
pub(super) fn binding_type(slot: Slot, texture: Texture) -> wgpu::BindingType {
    let view_dimension = view_dimension(texture);
    if slot.role == Role::Input {
        let sample_type = wgpu::TextureSampleType::Float { filterable: false };
        return wgpu::BindingType::Texture { sample_type, view_dimension, multisampled: false };
    }
    let (access, format) = (wgpu::StorageTextureAccess::WriteOnly, format(texture.format));
    wgpu::BindingType::StorageTexture { access, format, view_dimension }
}

impl Subtexture<'_> {
    fn check(self, slot: Slot, operand: &'static str, planned: Texture, layers: u32) -> Result<()> {
        let texture = self.texture;
        let kind = match texture.dimension() {
            TextureDimension::D1 => Some("1-D"),
            TextureDimension::D2 => (texture.sample_count() > 1).then_some("multisampled"),
            TextureDimension::D3 => Some("3-D"),
        };
        if let Some(found) = kind {
            return Err(Error::TextureKind { operand, found });
        }
        if texture.format() != format(planned.format) {
            let found = format!("{:?}", texture.format()).to_lowercase().replace("srgb", "-srgb");
            return Err(Error::TextureFormat { operand, expected: planned.format, found });
        }
        let (flag, usage) = match slot.role == Role::Input {
            true => (TextureUsages::TEXTURE_BINDING, "TEXTURE_BINDING"),
            false => (TextureUsages::STORAGE_BINDING, "STORAGE_BINDING"),
        };
        if !texture.usage().contains(flag) {
            return Err(Error::MissingUsage { operand, usage });
        }
        for (what, first, count, available) in [
            ("mip levels", self.mip_level, 1, texture.mip_level_count()),
            ("layers", self.first_layer, layers, texture.depth_or_array_layers()),
        ] {
            let needed = u64::from(first) + u64::from(count);
            if needed > available.into() {
                return Err(Error::TextureRange { operand, what, needed, available });
            }
        }
        let size = texture.size().mip_level_size(self.mip_level, TextureDimension::D2);
        planned.check_size(operand, [size.width, size.height], self.origin)
    }
}

impl Wgpu {
    /// A view of `layers` of an application's texture, if that is what was planned for the slot.
    pub fn texture_view(
        &self,
        given: Subtexture<'_>,
        slot: Slot,
        operand: &'static str,
        (planned, layers): (Texture, u32),
    ) -> Result<BoundTexture> {
        // A view cannot be empty, though a batch can.
        let (layers, label) = (layers.max(1), format!("prismfft {operand}"));
        given.check(slot, operand, planned, layers)?;
        let created = self.scoped(|| {
            let view = given.texture.create_view(&wgpu::TextureViewDescriptor {
                label: Some(&label),
                dimension: Some(view_dimension(planned)),
                base_mip_level: given.mip_level,
                mip_level_count: Some(1),
                base_array_layer: given.first_layer,
                array_layer_count: Some(layers),
                ..Default::default()
            });
            // wgpu tells whether a texture is another device's only when it is bound.
            let layout =
                kernels::create_layout(&self.device, &label, [binding_type(slot, planned)]);
            let resource = wgpu::BindingResource::TextureView(&view);
            kernels::create_group(&self.device, &label, &layout, [resource]);
            Ok(BoundTexture { view, origin: given.origin.unwrap_or_default() })
        });
        created.map_err(|error| match errors::is_foreign(&error) {
            true => Error::ForeignBuffer { operand },
            false => error,
        })
    }
}
