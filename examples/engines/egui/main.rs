//! Shows the diffraction pattern of a slit whose width is on a slider. A pipeline draws it into a
//! texture within egui's own frame. With `--check`, it prints some of the window's pixels and ends.

use std::error::Error;

use eframe::egui::{self, Color32, ColorImage, Pos2};
use eframe::egui_wgpu::{
    Callback, CallbackResources, CallbackTrait, RenderState, ScreenDescriptor,
};
use eframe::wgpu::{self, TextureUsages};
use prismfft::wgpu30::{BoundPlan, Context};
use prismfft::{Layout, Pipeline, TexelFormat};

const SIDE: usize = 512;
const SLIT_HEIGHT: f64 = 16.0;
/// From the central peak, which is white, down to black.
const RANGE_DECIBELS: f64 = 50.0;

fn diffraction() -> Pipeline {
    let job = Pipeline::new();
    let (x, y) = (job.arange(SIDE), job.arange(SIDE).expand_dims(1));
    let width = job.parameter("width");
    let slit = x.less(width) * y.less(SLIT_HEIGHT) / (width * SLIT_HEIGHT);
    let decibels = slit.fft([0, 1]).fftshift([0, 1]).squared_abs().decibels(-RANGE_DECIBELS);
    let grey = (decibels / RANGE_DECIBELS + 1.0).expand_dims(2).broadcast([SIDE, SIDE, 3]);
    job.output_with("image", grey, Layout::texture(TexelFormat::Rgba8Unorm));
    job
}

struct App {
    bound: BoundPlan,
    image: egui::TextureId,
    width: u32,
    check: bool,
}

impl App {
    fn new(gpu: &RenderState, check: bool) -> prismfft::Result<Self> {
        let side = SIDE as u32;
        let texture = gpu.device.create_texture(&wgpu::TextureDescriptor {
            label: Some("diffraction"),
            size: wgpu::Extent3d { width: side, height: side, depth_or_array_layers: 1 },
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format: wgpu::TextureFormat::Rgba8Unorm,
            usage: TextureUsages::STORAGE_BINDING | TextureUsages::TEXTURE_BINDING,
            view_formats: &[],
        });
        let (view, filter) = (texture.create_view(&Default::default()), wgpu::FilterMode::Nearest);
        let image = gpu.renderer.write().register_native_texture(&gpu.device, &view, filter);

        let width = 8;
        let plan = Context::new(&gpu.device, &gpu.queue)?.plan_pipeline(&diffraction())?;
        let bound =
            plan.binder().output("image", &texture).parameter("width", width.into()).bind()?;
        Ok(Self { bound, image, width, check })
    }
}

impl eframe::App for App {
    fn ui(&mut self, ui: &mut egui::Ui, _: &mut eframe::Frame) {
        ui.add(egui::Slider::new(&mut self.width, 1..=64).text("width of the slit"));
        let area = ui.image((self.image, egui::Vec2::splat(SIDE as f32))).rect;
        match self.bound.with_parameter("width", self.width.into()) {
            Ok(bound) => _ = ui.painter().add(Callback::new_paint_callback(area, Draw(bound))),
            Err(error) => _ = ui.colored_label(Color32::RED, error.to_string()),
        }
        if std::mem::take(&mut self.check) {
            let (context, centre) = (ui.ctx().clone(), area.center());
            ui.ctx().request_screenshot(move |window| {
                print_pixels(&window, centre * context.pixels_per_point());
                context.send_viewport_cmd(egui::ViewportCommand::Close);
            });
        }
    }
}

struct Draw(BoundPlan);

impl CallbackTrait for Draw {
    fn prepare(
        &self,
        _: &wgpu::Device,
        _: &wgpu::Queue,
        _: &ScreenDescriptor,
        egui_encoder: &mut wgpu::CommandEncoder,
        _: &mut CallbackResources,
    ) -> Vec<wgpu::CommandBuffer> {
        self.0.encode(egui_encoder);
        Vec::new()
    }

    // egui draws the texture itself.
    fn paint(
        &self,
        _: egui::PaintCallbackInfo,
        _: &mut wgpu::RenderPass<'static>,
        _: &CallbackResources,
    ) {
    }
}

/// At a width of 8 these are the central peak, the first zero and the first side lobe.
fn print_pixels(window: &ColorImage, centre: Pos2) {
    let grey = [0, 64, 96].map(|x| window[(centre.x as usize + x, centre.y as usize)].r());
    println!("{grey:?}");
}

fn main() -> Result<(), Box<dyn Error>> {
    let check = std::env::args().any(|argument| argument == "--check");
    let viewport =
        egui::ViewportBuilder::default().with_inner_size([SIDE as f32, SIDE as f32 + 32.0]);
    let options = eframe::NativeOptions { viewport, ..Default::default() };
    let create = |creation: &eframe::CreationContext| {
        let gpu = creation.wgpu_render_state.as_ref().ok_or("eframe is not drawing with wgpu")?;
        Ok(Box::new(App::new(gpu, check)?) as Box<dyn eframe::App>)
    };
    Ok(eframe::run_native("prismfft", options, Box::new(create))?)
}
