import init, { Gpu } from "./prismfft_web.js";

// Larger images are scaled down, so that dragging stays smooth.
const LONGEST_SIDE = 1024;

const element = (id) => document.getElementById(id);
const [low, high] = [element("low"), element("high")];
let gpu, picture;

function say(text, failed = false) {
  element("status").textContent = text;
  element("status").className = failed ? "failed" : "";
}

// One step at a time, so that a picture is never replaced while it is being filtered.
let steps = Promise.resolve();
function enqueue(step) {
  steps = steps.then(step).catch((error) => say(error.message, true));
}

function paint(id, rgba) {
  const { width, height } = element("image");
  const context = Object.assign(element(id), { width, height }).getContext("2d");
  context.putImageData(new ImageData(new Uint8ClampedArray(rgba), width, height), 0, 0);
}

async function show(source, name) {
  const scale = Math.min(1, LONGEST_SIDE / Math.max(source.width, source.height));
  const scaled = (side) => Math.max(1, Math.round(side * scale));
  const [width, height] = [scaled(source.width), scaled(source.height)];
  say(`Transforming ${name}…`);
  const context = new OffscreenCanvas(width, height).getContext("2d");
  context.fillStyle = "white";
  context.fillRect(0, 0, width, height);
  context.drawImage(source, 0, 0, width, height);
  const rgba = context.getImageData(0, 0, width, height).data;
  const analysed = await gpu.analyse(rgba, width, height);
  picture?.free();
  picture = analysed;

  Object.assign(element("image"), { width, height });
  paint("image", rgba);
  paint("spectrum", glow(picture.decibels()));
  await filter();
  say(`${name}, ${width} × ${height}`);
}

// From black through orange to white, over the 90 dB below the strongest frequency.
function glow(decibels) {
  const peak = decibels.reduce((a, b) => Math.max(a, b));
  const rgba = new Uint8ClampedArray(4 * decibels.length);
  decibels.forEach((level, at) => {
    const heat = 255 * (1 + (level - peak) / 90);
    rgba.set([2.2 * heat, 2.2 * heat - 150, Math.max(0.6 * heat, 3 * heat - 450), 255], 4 * at);
  });
  return rgba;
}

async function filter() {
  const band = [low.valueAsNumber, high.valueAsNumber].sort((a, b) => a - b);
  const ring = (r) => `M${-r} 0a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;
  element("shade").setAttribute("d", `M-1 -1H1V1H-1Z${band.map(ring).join("")}`);
  element("low-ring").setAttribute("r", Math.max(low.valueAsNumber, 0.006));
  element("high-ring").setAttribute("r", high.valueAsNumber);
  paint("result", await picture.filtered(...band));
}

// However fast the pointer moves, at most one filtering waits.
let isWaiting = false;
function refilter() {
  if (isWaiting) return;
  isWaiting = true;
  enqueue(() => {
    isWaiting = false;
    return filter();
  });
}

function open(file) {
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
  element("file").onchange = (event) => open(event.target.files[0]);
  document.ondragover = (event) => event.preventDefault();
  document.ondrop = (event) => {
    event.preventDefault();
    open(event.dataTransfer.files[0]);
  };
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

enqueue(async () => {
  await init();
  gpu = await Gpu.open().catch((cause) => {
    console.warn(cause);
    throw new Error("This page needs WebGPU, which this browser lacks or has switched off.");
  });
  await show(sample(), "A sample");
  listen();
  document.querySelector("main").hidden = false;
});
