//! An application's textures as inputs and outputs.

use approx::abs_diff_eq;
use prismfft::TexelFormat::{R32Float, Rg32Float, Rgba16Float, Rgba32Float};
use prismfft::{Callbacks, Complex32, Convolution, Error, Layout, Mode, Pipeline, Transform, f16};
use wgpu::util::DeviceExt;
use wgpu::{TextureDescriptor, TextureDimension, TextureFormat, TextureUsages};

use super::super::api::{Operand, Requirements};
use super::{Application, wgpu};
use crate::{assert_close, expected, signal};

fn described(
    format: TextureFormat,
    [layers, height, width]: [u32; 3],
) -> TextureDescriptor<'static> {
    TextureDescriptor {
        size: wgpu::Extent3d { width, height, depth_or_array_layers: layers },
        format,
        usage: TextureUsages::TEXTURE_BINDING
            | TextureUsages::STORAGE_BINDING
            | TextureUsages::COPY_SRC,
        ..super::super::TEXTURE
    }
}

impl Application {
    fn blank(&self, format: TextureFormat, shape: [u32; 3]) -> wgpu::Texture {
        self.device.create_texture(&described(format, shape))
    }

    /// A texture that can only be read.
    fn texture<T: bytemuck::Pod>(
        &self,
        format: TextureFormat,
        shape: [u32; 3],
        data: &[T],
    ) -> wgpu::Texture {
        let descriptor =
            TextureDescriptor { usage: TextureUsages::TEXTURE_BINDING, ..described(format, shape) };
        self.device.create_texture_with_data(
            &self.queue,
            &descriptor,
            Default::default(),
            bytemuck::cast_slice(data),
        )
    }

    /// Every layer of one mip level.
    fn texels<T: bytemuck::Pod>(&self, texture: &wgpu::Texture, mip_level: u32) -> Vec<T> {
        let size = texture.size().mip_level_size(mip_level, TextureDimension::D2);
        let row = size.width * texture.format().block_copy_size(None).unwrap();
        let pitch = row.next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
        let bytes = vec![0u8; (pitch * size.height * size.depth_or_array_layers) as usize];
        let buffer =
            &self.buffer_for(wgpu::BufferUsages::COPY_SRC | wgpu::BufferUsages::COPY_DST, &bytes);
        let layout = wgpu::TexelCopyBufferLayout {
            offset: 0,
            bytes_per_row: Some(pitch),
            rows_per_image: Some(size.height),
        };
        let from = wgpu::TexelCopyTextureInfo { mip_level, ..texture.as_image_copy() };
        let mut encoder = self.device.create_command_encoder(&Default::default());
        encoder.copy_texture_to_buffer(from, wgpu::TexelCopyBufferInfo { buffer, layout }, size);
        self.queue.submit([encoder.finish()]);
        let rows = self.read::<u8>(buffer);
        rows.chunks(pitch as usize)
            .flat_map(|each| bytemuck::pod_collect_to_vec(&each[..row as usize]))
            .collect()
    }
}

#[test]
fn textures_and_buffers_feed_one_another_in_one_pass() {
    let (app, shape, input) = (Application::new(), [3, 37, 120], signal(3 * 37 * 120 * 2));
    let plain = Transform::fft([3, 37, 120, 2]).axes([1, 2]);
    let forward =
        app.fft.plan(&plain.clone().input_layout(Layout::texture_array(Rgba32Float))).unwrap();
    let inverse = forward.inverse().unwrap();
    assert_eq!((forward.input_bytes(), inverse.output_bytes()), (0, 0));
    assert!(inverse.scratch_bytes() > 0, "{inverse}");

    let (image, spectrum) =
        (app.texture(TextureFormat::Rgba32Float, shape, &input), app.buffer(&input));
    let [whole, shifted] = [(); 2].map(|()| app.blank(TextureFormat::Rgba32Float, shape));
    let in_pieces =
        inverse.with_batch(2).unwrap().with_scratch_limit(inverse.scratch_bytes() / 3).unwrap();
    app.frame(&[
        &forward.bind(&image, spectrum.slice(..)).unwrap(),
        &inverse.bind(spectrum.slice(..), &whole).unwrap(),
        &in_pieces.bind(spectrum.slice(..), Operand::subtexture(&shifted, 0, 1)).unwrap(),
    ]);
    assert_close(&app.read(&spectrum), &expected(&plain, &input));
    assert_close(&app.texels(&whole, 0), &input);
    let (shifted, layer) = (app.texels::<Complex32>(&shifted, 0), input.len() / 3);
    assert!(shifted[..layer].iter().all(|&x| x == Complex32::ZERO));
    assert_close(&shifted[layer..], &input[..2 * layer]);
}

#[test]
fn real_channels_go_through_a_callback_to_a_mip_level() {
    let app = Application::new();
    let wgsl = "fn load(at: array<u32, 2>, x: f32) -> f32 { return x * f32(at[0] + 1); }";
    let transform = (Transform::rfft([2, 4]).callbacks(Callbacks::wgsl(wgsl).after_load("load")))
        .input_layout(Layout::texture(R32Float))
        .output_layout(Layout::texture(Rg32Float));
    let image = app.texture(
        TextureFormat::R32Float,
        [1, 2, 4],
        &[1.0f32, 2.0, 3.0, 4.0, 1.0, 0.0, 0.0, 0.0],
    );
    let descriptor =
        TextureDescriptor { mip_level_count: 2, ..described(TextureFormat::Rg32Float, [1, 5, 6]) };
    let spectrum = app.device.create_texture(&descriptor);
    let plan = app.fft.plan(&transform).unwrap();
    app.frame(&[&plan.bind(&image, Operand::subtexture(&spectrum, 1, 0)).unwrap()]);
    let bins = [(12.0, 0.0), (0.0, 2.0), (0.0, 0.0), (8.0, 0.0), (-4.0, 2.0), (-4.0, 0.0)];
    assert_close(&app.texels(&spectrum, 1), &bins.map(|(re, im)| Complex32::new(re, im)));
}

#[test]
fn a_half_precision_image_is_convolved_with_a_filter_in_a_texture() {
    let (app, half) = (Application::new(), Layout::texture(Rgba16Float));
    let convolution = (Convolution::real([1, 3, 3], [1, 2, 1]).axes([0, 1]).mode(Mode::Same))
        .input_layout(half.clone())
        .filter_layout(Layout::texture(R32Float))
        .output_layout(half);
    let pixels = [1, 2, 3, 9, 4, 5, 6, 9, 7, 8, 9, 9].map(|x: u8| f16::from(x));
    let image = app.texture(TextureFormat::Rgba16Float, [1, 1, 3], &pixels);
    let filter = app.texture(TextureFormat::R32Float, [1, 1, 2], &[1.0f32, 10.0]);
    let result = app.blank(TextureFormat::Rgba16Float, [1, 1, 3]);
    let plan = app.fft.plan_convolution(&convolution).unwrap();
    app.frame(&[&plan.bind_filter(&filter).unwrap(), &plan.bind(&image, &result).unwrap()]);
    let sums = app.texels::<f16>(&result, 0).into_iter().map(|x| x.to_f32().round() as u8);
    assert_eq!(Vec::from_iter(sums), [1, 2, 3, 1, 14, 25, 36, 1, 47, 58, 69, 1]);
    let error = plan.bind_filter(&image).unwrap_err();
    assert_eq!(
        error.to_string(),
        "the filter is a texture of rgba16float, but the plan needs r32float"
    );
}

#[test]
fn a_convolution_of_textures_keeps_its_kernels_through_a_resize() {
    let (app, single) = (Application::new(), Layout::texture(R32Float));
    let filter = app.texture(TextureFormat::R32Float, [1, 2, 2], &[0.0f32, 0.0, 0.0, 2.0]);
    for [height, width] in [[21, 141], [22, 143]] {
        let shifted = Convolution::real([height, width], [2, 2])
            .mode(Mode::Same)
            .filter_layout(single.clone());
        let plan = app
            .fft
            .plan_convolution(&shifted.input_layout(single.clone()).output_layout(single.clone()))
            .unwrap();
        assert!(plan.is_shared());
        let (size, pixels) = (
            [1, height as u32, width as u32],
            Vec::from_iter((0..height * width).map(|n| n as f32)),
        );
        let (image, result) = (
            app.texture(TextureFormat::R32Float, size, &pixels),
            app.blank(TextureFormat::R32Float, size),
        );
        app.frame(&[&plan.bind_filter(&filter).unwrap(), &plan.bind(&image, &result).unwrap()]);
        let moved = |n: usize| {
            if n < width || n.is_multiple_of(width) { 0.0 } else { 2.0 * pixels[n - width - 1] }
        };
        let rounded = app.texels::<f32>(&result, 0).into_iter().map(f32::round);
        assert_eq!(Vec::from_iter(rounded), Vec::from_iter((0..pixels.len()).map(moved)));
        let larger = app.blank(TextureFormat::R32Float, [1, size[1], size[2] + 1]);
        assert!(matches!(plan.bind(&image, &larger), Err(Error::TextureSize { .. })));
    }
}

#[test]
fn each_bad_texture_has_its_own_error() {
    let (app, other, layout) =
        (Application::new(), Application::new(), Layout::texture_array(Rgba16Float));
    let transform =
        Transform::fft([2, 4, 8]).axes([2]).input_layout(layout.clone()).output_layout(layout);
    let (plan, good) =
        (app.fft.plan(&transform).unwrap(), described(TextureFormat::Rgba16Float, [2, 4, 8]));
    let [input, output, destroyed] = [(); 3].map(|()| app.device.create_texture(&good));
    let refusal = |output: Operand| plan.bind(&input, output).unwrap_err();
    let of = |descriptor| refusal((&app.device.create_texture(&descriptor)).into());
    let (operand, format) = ("output", good.format);

    let found = "rgba8unorm".into();
    assert_eq!(
        of(described(TextureFormat::Rgba8Unorm, [2, 4, 8])),
        Error::TextureFormat { operand, expected: Rgba16Float, found }
    );
    assert_eq!(
        of(described(format, [2, 8, 4])),
        Error::TextureSize { operand, expected: [8, 4], found: [4, 8] }
    );
    let range = |what, needed, available| Error::TextureRange { operand, what, needed, available };
    assert_eq!(of(described(format, [1, 4, 8])), range("layers", 2, 1));
    assert_eq!(
        refusal(Operand::subtexture(&output, 0, u32::MAX)),
        range("layers", (1 << 32) + 1, 2)
    );
    assert_eq!(refusal(Operand::subtexture(&output, 40, 0)), range("mip levels", 41, 1));
    let solid = TextureDescriptor { dimension: TextureDimension::D3, ..good };
    assert_eq!(of(solid), Error::TextureKind { operand, found: "3-D" });
    let usage = TextureUsages::RENDER_ATTACHMENT;
    let multisampled = TextureDescriptor { sample_count: 4, usage, ..described(format, [1, 4, 8]) };
    assert_eq!(of(multisampled), Error::TextureKind { operand, found: "multisampled" });
    let unusable = app.device.create_texture(&TextureDescriptor { usage, ..good });
    assert_eq!(
        refusal((&unusable).into()),
        Error::MissingUsage { operand, usage: "STORAGE_BINDING" }
    );
    let unreadable = Error::MissingUsage { operand: "input", usage: "TEXTURE_BINDING" };
    assert_eq!(plan.bind(&unusable, &output).unwrap_err(), unreadable);

    assert_eq!(refusal((&input).into()), Error::Aliased { first: "input", second: operand });
    assert_eq!(
        refusal((&other.device.create_texture(&good)).into()),
        Error::ForeignBuffer { operand }
    );
    destroyed.destroy();
    assert!(refusal((&destroyed).into()).to_string().contains("destroyed"));
    assert_eq!(plan.binder().input(&input).bind().unwrap_err(), Error::MissingOperand { operand });
    let buffer = app.buffer(&signal(64));
    assert!(matches!(
        refusal(buffer.slice(..).into()),
        Error::ElementType { operand: "output", .. }
    ));
    let on_buffers = app.fft.plan(&Transform::fft([8])).unwrap().bind(buffer.slice(..), &output);
    assert!(matches!(on_buffers, Err(Error::InvalidTexture { operand: "output", .. })));
    app.frame(&[&plan.with_batch(0).unwrap().bind(&input, &output).unwrap()]);
}

#[test]
fn requirements_cover_textures_and_convolutions() {
    let wide =
        Transform::fft([300, 2, 9000]).axes([2]).input_layout(Layout::texture_array(Rg32Float));
    let limits = Requirements::new(&wide).unwrap().required_limits();
    assert_eq!((limits.max_texture_dimension_2d, limits.max_texture_array_layers), (9000, 300));

    let small = Requirements::for_convolution(&Convolution::real([100], [9])).unwrap();
    assert_eq!(small.required_limits(), wgpu::Limits::default());
    let long = Requirements::for_convolution(&Convolution::real([1 << 27], [9])).unwrap();
    assert_eq!(long.required_limits().max_buffer_size, (4 << 27) + 32);
}

#[test]
fn bytes_are_loaded_as_linear_light_and_stored_rounded_and_clamped() {
    use prismfft::TexelFormat::{Bgra8Unorm, Bgra8UnormSrgb, Rgba8Unorm, Rgba8UnormSrgb};
    let (app, bytes) = (Application::new(), Vec::from_iter(0..=255u8));
    let linear = |v: f32| if v <= 0.04045 { v / 12.92 } else { ((v + 0.055) / 1.055).powf(2.4) };
    let output = app.buffer(&[0f32; 256]);
    for (format, native) in [
        (Rgba8Unorm, TextureFormat::Rgba8Unorm),
        (Rgba8UnormSrgb, TextureFormat::Rgba8UnormSrgb),
        (Bgra8Unorm, TextureFormat::Bgra8Unorm),
        (Bgra8UnormSrgb, TextureFormat::Bgra8UnormSrgb),
    ] {
        let job = Pipeline::new();
        job.output(
            "y",
            job.input_with::<f32>("x", [8, 8, 4], Layout::texture(format))
                .fft([0, 1])
                .ifft([0, 1])
                .re(),
        );
        let (plan, texture) =
            (app.fft.plan_pipeline(&job).unwrap(), app.texture(native, [1, 8, 8], &bytes));
        app.frame(&[&plan
            .binder()
            .input("x", &texture)
            .output("y", output.slice(..))
            .bind()
            .unwrap()]);
        for (n, loaded) in app.read::<f32>(&output).into_iter().enumerate() {
            let is_swapped = matches!(format, Bgra8Unorm | Bgra8UnormSrgb) && n % 2 == 0;
            let stored = (if is_swapped { n ^ 2 } else { n }) as f32 / 255.0;
            // Drivers decode sRGB to within half a step.
            let (wanted, within) = if matches!(format, Rgba8UnormSrgb | Bgra8UnormSrgb) && n % 4 < 3
            {
                (linear(stored), 0.5 / 255.0)
            } else {
                (stored, 1e-6)
            };
            assert!(abs_diff_eq!(loaded, wanted, epsilon = within), "{format}, byte {n}: {loaded}");
        }
    }

    let job = Pipeline::new();
    job.output_with("y", job.input::<f32>("x", [1, 2, 3]), Layout::texture(Rgba8Unorm));
    let (plan, texture) =
        (app.fft.plan_pipeline(&job).unwrap(), app.blank(TextureFormat::Rgba8Unorm, [1, 1, 2]));
    let values = app.buffer(&[-3.0f32, 0.3 / 255.0, 0.7 / 255.0, 0.2, 1.0, 1e9]);
    app.frame(&[&plan.binder().input("x", values.slice(..)).output("y", &texture).bind().unwrap()]);
    assert_eq!(app.texels::<u8>(&texture, 0), [0, 0, 1, 255, 51, 255, 255, 255]);

    let stored = Transform::irfft([8, 8]).output_layout(Layout::texture(Rgba8UnormSrgb));
    assert!(matches!(app.fft.plan(&stored), Err(Error::InvalidTexture { operand: "output", .. })));
}

#[test]
fn a_rectangle_leaves_the_texels_around_it_alone() {
    let (app, contents, layout) = (Application::new(), signal(20 * 30), Layout::texture(Rg32Float));
    let (from, to) = (
        app.texture(TextureFormat::Rg32Float, [1, 20, 30], &contents),
        app.blank(TextureFormat::Rg32Float, [1, 9, 16]),
    );
    let plain = Transform::fft([6, 10]);
    let plan =
        app.fft.plan(&plain.clone().input_layout(layout.clone()).output_layout(layout)).unwrap();
    app.frame(&[&plan
        .bind(Operand::rectangle(&from, 20, 3), Operand::rectangle(&to, 1, 2))
        .unwrap()]);

    let window = contents.chunks(30).skip(3).take(6).flat_map(|row| &row[20..]);
    let is_inside = |n: usize| (2..8).contains(&(n / 16)) && (1..11).contains(&(n % 16));
    let texels = app.texels::<Complex32>(&to, 0);
    let part = |inside| {
        Vec::from_iter((0..texels.len()).filter(|&n| is_inside(n) == inside).map(|n| texels[n]))
    };
    assert_close(&part(true), &expected(&plain, &Vec::from_iter(window.copied())));
    assert_eq!(part(false), [Complex32::ZERO; 9 * 16 - 60]);

    for (x, needed) in [(21, 31), (u32::MAX, u32::MAX)] {
        let refusal =
            plan.bind(Operand::rectangle(&from, x, 0), Operand::rectangle(&to, 0, 0)).unwrap_err();
        assert_eq!(
            refusal,
            Error::TextureSize { operand: "input", expected: [needed, 6], found: [30, 20] }
        );
    }
}
