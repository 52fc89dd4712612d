//! Shows the scene until its window is closed.

use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context, Result, anyhow, bail};
use wgpu::CurrentSurfaceTexture;
use winit::application::ApplicationHandler;
use winit::event::{KeyEvent, WindowEvent};
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::keyboard::{Key, NamedKey};
use winit::window::{Window, WindowId};

use crate::gpu::{self, Gpu};
use crate::scene::Scene;

pub fn run() -> Result<()> {
    // winit's own message is mostly a place in its source.
    let events = EventLoop::new()
        .map_err(|_| anyhow!("there is no display to open a window on; `--png FILE` needs none"))?;
    let mut application = Application { view: None, outcome: Ok(()) };
    events.run_app(&mut application)?;
    application.outcome
}

struct Application {
    view: Option<View>,
    outcome: Result<()>,
}

struct View {
    scene: Scene,
    surface: wgpu::Surface<'static>,
    configuration: wgpu::SurfaceConfiguration,
    gpu: Gpu,
    window: Arc<Window>,
    start: Instant,
}

impl View {
    fn new(events: &ActiveEventLoop) -> Result<Self> {
        let attributes = Window::default_attributes()
            .with_title("prismfft ocean")
            .with_inner_size(winit::dpi::LogicalSize::new(1280, 720));
        let (window, instance) = (Arc::new(events.create_window(attributes)?), gpu::instance());
        let surface = instance.create_surface(window.clone())?;
        let gpu = crate::open(&instance, Some(&surface))?;
        let formats = surface.get_capabilities(&gpu.adapter).formats;
        let configuration = wgpu::SurfaceConfiguration {
            format: formats
                .into_iter()
                .find(|format| format.has_srgb_suffix())
                .context("the window takes no sRGB")?,
            present_mode: wgpu::PresentMode::AutoVsync,
            ..surface
                .get_default_config(&gpu.adapter, 0, 0)
                .context("the GPU cannot draw to the window")?
        };
        let scene = Scene::new(&gpu, crate::SIDE, configuration.format)?;
        window.request_redraw();
        Ok(Self { scene, surface, configuration, gpu, window, start: Instant::now() })
    }

    fn draw(&mut self) -> Result<()> {
        let (size, configuration) = (self.window.inner_size(), &mut self.configuration);
        if size.width == 0 || size.height == 0 {
            return Ok(());
        }
        self.window.request_redraw();
        if (size.width, size.height) != (configuration.width, configuration.height) {
            (configuration.width, configuration.height) = size.into();
            self.surface.configure(&self.gpu.device, configuration);
        }
        match self.surface.get_current_texture() {
            CurrentSurfaceTexture::Success(frame) | CurrentSurfaceTexture::Suboptimal(frame) => {
                self.scene.draw(
                    &self.gpu,
                    &frame.texture,
                    crate::START + self.start.elapsed().as_secs_f64(),
                );
                self.gpu.queue.present(frame);
            }
            CurrentSurfaceTexture::Outdated => {
                self.surface.configure(&self.gpu.device, configuration)
            }
            CurrentSurfaceTexture::Timeout | CurrentSurfaceTexture::Occluded => {}
            failure => bail!("the window has no frame to draw to: {failure:?}"),
        }
        Ok(())
    }
}

impl Application {
    fn stop(&mut self, events: &ActiveEventLoop, outcome: Result<()>) {
        (self.view, self.outcome) = (None, outcome);
        events.exit();
    }
}

impl ApplicationHandler for Application {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        match View::new(events) {
            Ok(view) => self.view = Some(view),
            Err(error) => self.stop(events, Err(error)),
        }
    }

    fn window_event(&mut self, events: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        let Some(view) = &mut self.view else { return };
        match event {
            WindowEvent::CloseRequested
            | WindowEvent::KeyboardInput {
                event: KeyEvent { logical_key: Key::Named(NamedKey::Escape), .. },
                ..
            } => self.stop(events, Ok(())),
            WindowEvent::Resized(_) => view.window.request_redraw(),
            WindowEvent::RedrawRequested => {
                if let Err(error) = view.draw() {
                    self.stop(events, Err(error));
                }
            }
            _ => {}
        }
    }
}
