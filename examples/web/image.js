// An image, its spectrum, and the image again with only some of its frequencies.

import { element, glow, say } from "./display.js";

// Larger images are scaled down, so that dragging stays smooth.
const LONGEST_SIDE = 1024;

const [low, high] = [element("low"), element("high")];
let fft, picture;

// One step at a time, so that a picture is never replaced while it is being filtered.
let steps = Promise.resolve();
function enqueue(step) {
  steps = steps.then(step).catch((error) => say("status", error.message, true));
}

function paint(id, rgba) {
  const { width, height } = element("image");
  const context = Object.assign(element(id), { width, height }).getContext("2d");
  context.putImageData(new ImageData(new Uint8ClampedArray(rgba), width, height), 0, 0);
}

// The levels of the grey image, with zero in the middle.
function spectrum(job, shape) {
  const grey = job.input("rgba", shape, { type: "u8" }).slice(2, 0, 3).sum([2]);
  const levels = grey.fft([0, 1]).fftshift([0, 1]).squaredAbs().decibels(0);
  job.output("colours", glow(levels, levels.amax([0, 1]), 90));
}

// The mean stays, and the frequencies from `low` to `high` cycles a pixel.
function bandPass(job, shape) {
  const bins = job.input("rgba", shape, { type: "u8" }).rfft([0, 1]);
  const frequency = bins.frequency(0).complex(bins.frequency(1)).abs();
  const isBetween = frequency
    .greaterEqual(job.parameter("low"))
    .mul(frequency.lessEqual(job.parameter("high")));
  job.output(
    "filtered",
    bins
      .mul(isBetween.max(frequency.equal(0)))
      .irfft([0, 1], shape[1])
      .cast("u8"),
  );
}

async function show(source, name) {
  const scale = Math.min(1, LONGEST_SIDE / Math.max(source.width, source.height));
  const scaled = (side) => Math.max(1, Math.round(side * scale));
  const [width, height] = [scaled(source.width), scaled(source.height)];
  say("status", `Transforming ${name}…`);
  const context = new OffscreenCanvas(width, height).getContext("2d");
  context.fillStyle = "white";
  context.fillRect(0, 0, width, height);
  context.drawImage(source, 0, 0, width, height);
  const rgba = context.getImageData(0, 0, width, height).data;
  const plan = (build) => fft.pipeline((job) => build(job, [height, width, 4]));
  const [levels, filter] = await Promise.all([plan(spectrum), plan(bandPass)]);
  const colours = await levels.run(rgba);
  levels.destroy();
  picture?.filter.destroy();
  picture = { rgba, filter };

  Object.assign(element("image"), { width, height });
  paint("image", rgba);
  paint("spectrum", colours);
  await paintResult();
  say("status", `${name}, ${width} × ${height}`);
}

async function paintResult() {
  const band = [low.valueAsNumber, high.valueAsNumber].sort((a, b) => a - b);
  const ring = (r) => `M${-r} 0a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;
  element("shade").setAttribute("d", `M-1 -1H1V1H-1Z${band.map(ring).join("")}`);
  element("low-ring").setAttribute("r", Math.max(low.valueAsNumber, 0.006));
  element("high-ring").setAttribute("r", high.valueAsNumber);
  paint(
    "result",
    await picture.filter.run(picture.rgba, { parameters: { low: band[0], high: band[1] } }),
  );
}

// However fast the pointer moves, at most one filtering waits.
let isWaiting = false;
function refilter() {
  if (isWaiting) return;
  isWaiting = true;
  enqueue(() => {
    isWaiting = false;
    return paintResult();
  });
}

export function openImage(file) {
  if (!file) return;
  enqueue(async () => {
    const source = await createImageBitmap(file).catch(() => {
      throw new Error(`${file.name} is not an image that this browser can read.`);
    });
    await show(source, file.name);
  });
}

function listen() {
  const rings = element("rings");
  const frequency = (event) => {
    const { x, y, width, height } = rings.getBoundingClientRect();
    return Math.hypot((event.clientX - x) / width - 0.5, (event.clientY - y) / height - 0.5);
  };
  let held;
  rings.onpointerdown = (event) => {
    const distance = (ring) => Math.abs(ring.valueAsNumber - frequency(event));
    held = distance(low) < distance(high) ? low : high;
    rings.setPointerCapture(event.pointerId);
    rings.onpointermove(event);
  };
  rings.onpointermove = (event) => {
    if (!rings.hasPointerCapture(event.pointerId)) return;
    held.value = frequency(event);
    refilter();
  };
  low.oninput = high.oninput = refilter;
  element("file").onchange = (event) => openImage(event.target.files[0]);
}

// Something to look at before the first drop: spokes, which hold every direction and frequency.
function sample() {
  const canvas = new OffscreenCanvas(480, 360);
  const context = canvas.getContext("2d");
  context.fillStyle = "#1d2b45";
  context.fillRect(0, 0, 480, 360);
  for (let spoke = 0; spoke < 24; spoke++) {
    context.fillStyle = `hsl(${15 * spoke} 85% 65%)`;
    context.beginPath();
    context.moveTo(240, 180);
    context.arc(240, 180, 160, (spoke * Math.PI) / 12, ((spoke + 0.5) * Math.PI) / 12);
    context.fill();
  }
  return canvas;
}

export async function startImages(given) {
  fft = given;
  await show(sample(), "A sample");
  listen();
}
