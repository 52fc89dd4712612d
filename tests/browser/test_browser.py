"""Drives the page of examples/web, and the tests of lib.rs, in headless Chromium."""

import base64
import io

import numpy as np
import pytest
import scipy.io.wavfile
from playwright.sync_api import Error, expect


@pytest.fixture
def call(page, address):
    """Calls a function of lib.rs. A panic there would leave its promise open for ever."""
    page.goto(f"{address}/tests/")
    script = """async ([name, ...values]) => {
        const tests = await import("./prismfft_browser_tests.js");
        await tests.default({ module_or_path: "prismfft_browser_tests_bg.wasm" });
        const panic = new Promise((_, fail) => addEventListener("error", (e) => fail(e.error)));
        const result = await Promise.race([tests[name](...values), panic]);
        return ArrayBuffer.isView(result) ? [...result] : result;
    }"""
    return lambda *name_and_arguments: page.evaluate(script, list(name_and_arguments))


def pixels(page, canvas):
    script = """(canvas) => {
        const { width, height } = canvas;
        const { data } = canvas.getContext("2d").getImageData(0, 0, width, height);
        return [height, width, btoa(Array.from(data, (b) => String.fromCharCode(b)).join(""))];
    }"""
    height, width, data = page.locator(canvas).evaluate(script)
    return np.frombuffer(base64.b64decode(data), np.uint8).reshape(height, width, 4)[..., :3]


def drop(page, name, rgb):
    script = """async ([name, height, width, rgba]) => {
        const canvas = new OffscreenCanvas(width, height);
        const image = new ImageData(new Uint8ClampedArray(rgba), width, height);
        canvas.getContext("2d").putImageData(image, 0, 0);
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([await canvas.convertToBlob()], name));
        document.dispatchEvent(new DragEvent("drop", { dataTransfer }));
    }"""
    rgba = np.dstack([rgb, np.full(rgb.shape[:2], 255)])
    page.evaluate(script, [name, *rgb.shape[:2], rgba.ravel().tolist()])


def low_pass(rgb, limit):
    height, width, _ = rgb.shape
    kept = np.hypot(*np.ix_(np.fft.fftfreq(height), np.fft.fftfreq(width))) <= limit
    spectrum = np.fft.fft2(rgb, axes=(0, 1)) * kept[..., None]
    return np.fft.ifft2(spectrum, axes=(0, 1)).real.clip(0, 255)


def test_the_page_shows_a_dropped_image_its_spectrum_and_the_dragged_filter(page, address):
    page.goto(address)
    expect(page.locator("#status")).to_contain_text("A sample,")
    wave = 60 * np.cos(2 * np.pi * 11 * np.arange(74) / 74)[:, None]
    rgb = (np.random.default_rng(1).uniform(70, 180, (45, 74, 3)) + wave).astype(int)
    drop(page, "<b>wave.png", rgb)
    expect(page.locator("#status")).to_contain_text("<b>wave.png, 74")
    assert (pixels(page, "#image") == rgb).all()
    brightest = np.argsort(pixels(page, "#spectrum").sum(axis=2), axis=None)[-3:]
    assert sorted(brightest) == [22 * 74 + 37 + offset for offset in (-11, 0, 11)]
    assert np.abs(pixels(page, "#result") - low_pass(rgb, 0.08)).max() < 0.51

    box = page.locator("#rings").bounding_box()
    page.mouse.move(box["x"] + 0.58 * box["width"], box["y"] + 0.5 * box["height"])
    page.mouse.down()
    page.mouse.move(box["x"] + 0.8 * box["width"], box["y"] + 0.5 * box["height"], steps=5)
    page.mouse.up()
    # The page works in order, so this message comes after the last filtering.
    page.set_input_files("#file", {"name": "notes.txt", "mimeType": "text/plain", "buffer": b"no"})
    expect(page.locator("#status")).to_contain_text("notes.txt is not an image")
    limit = float(page.input_value("#high"))
    assert limit == pytest.approx(0.3, abs=0.01)
    assert np.abs(pixels(page, "#result") - low_pass(rgb, limit)).max() < 0.51


def test_the_page_draws_a_tone_in_its_mel_band_and_hears_the_microphone(page, address):
    page.goto(address)
    expect(page.locator("#status")).to_contain_text("A sample,")
    wav = io.BytesIO()
    scipy.io.wavfile.write(wav, 16000, 0.1 * np.sin(2 * np.pi * np.arange(64000, dtype="f4") / 16))
    page.set_input_files(
        "#audio", {"name": "tone.wav", "mimeType": "audio/wav", "buffer": wav.getvalue()}
    )
    expect(page.locator("#sound-status")).to_have_text("tone.wav has ended")
    # On Slaney's scale 1 kHz is 15 of the 45.25 up to 8 kHz, which 128 bands divide into 129 steps.
    assert 127 - pixels(page, "#mel").sum(axis=(1, 2)).argmax() == round(15 / 45.25 * 129 - 1)

    before = pixels(page, "#mel")
    page.click("#microphone")
    expect(page.locator("#sound-status")).to_have_text("The microphone")
    for _ in range(100):
        if (pixels(page, "#mel") != before).any():
            break
        page.wait_for_timeout(200)
    assert (pixels(page, "#mel") != before).any()
    page.click("#stop")
    expect(page.locator("#sound-status")).to_have_text("The microphone has ended")
    page.set_input_files("#audio", {"name": "x.wav", "mimeType": "audio/wav", "buffer": b"no"})
    expect(page.locator("#sound-status")).to_have_class("failed")


@pytest.mark.parametrize(
    "removal", ["delete Navigator.prototype.gpu", "navigator.gpu.requestAdapter = async () => null"]
)
def test_a_browser_without_webgpu_gets_a_message(page, address, removal):
    page.add_init_script(removal)
    page.goto(address)
    expect(page.locator("#status")).to_contain_text("needs WebGPU")
    expect(page.locator("main")).to_be_hidden()


def test_every_algorithm_compiles_and_is_accurate(call):
    assert call("every_algorithm") > 30


def test_kernels_with_textures_compile(call):
    assert call("texture_kernels") >= 6


def test_built_in_steps_and_convolution(call):
    signal = [3, 1, 4, 1, 5, 9, 2]
    expected = [*np.abs(np.fft.rfft(signal)) ** 2, *np.convolve(signal, [1, 1, 1])]
    assert call("fused", signal) == pytest.approx(expected, rel=1e-5)


def test_a_call_that_would_block_is_an_error(call):
    assert call("blocking") == ["Err(WouldBlock)"] * 3 + ["4+0i"]


def test_an_application_records_a_plan_with_a_callback(call):
    wgsl = "fn load(at: array<u32, 1>, value: f32) -> f32 { return 2.0 * value; }"
    assert call("in_an_application", wgsl) == pytest.approx([20, 0, -4, 4, -4, 0], abs=1e-5)
    with pytest.raises(Error, match="nonsense"):
        call("in_an_application", wgsl.replace("2.0", "nonsense"))


def test_an_error_that_comes_late_still_fails_the_run(call):
    with pytest.raises(Error, match="the device reported an error"):
        call("refused_kernel")
