// A mel spectrogram that scrolls as a file plays, or as the microphone hears.

import { element, glow, say } from "./display.js";

const [FRAME, HOP] = [2048, 512];
// The most that an analyser keeps. Each step transforms them all, and draws the frames that are new.
const SAMPLES = 32768;
const [LOUDEST_DECIBELS, RANGE_DECIBELS] = [35, 85];
const HIGHEST_HERTZ = 8000;

let fft, playing;

// An image with a column for each frame, and the lowest band at the bottom.
function spectrogram(job, sampleRate) {
  const bank = {
    sampleRate,
    bands: element("mel").height,
    range: [0, Math.min(HIGHEST_HERTZ, sampleRate / 2)],
  };
  const power = job
    .input("samples", [SAMPLES])
    .melSpectrogram({ frameLength: FRAME, hop: HOP, center: "none" }, bank);
  job.output(
    "colours",
    glow(power.decibels(-100).permute([1, 0]).flip(0), LOUDEST_DECIBELS, RANGE_DECIBELS),
  );
}

async function draw(plan, audio, analyser) {
  const [[bands, frames], samples] = [plan.outputShape, new Float32Array(SAMPLES)];
  const canvas = element("mel");
  const context = canvas.getContext("2d");
  for (let drawn = 0; audio.state !== "closed"; await new Promise(requestAnimationFrame)) {
    const heard = Math.floor((audio.currentTime * audio.sampleRate) / HOP);
    const fresh = Math.min(heard - drawn, frames);
    if (fresh === 0) continue;
    analyser.getFloatTimeDomainData(samples);
    const image = new ImageData(new Uint8ClampedArray(await plan.run(samples)), frames, bands);
    context.drawImage(canvas, -fresh, 0);
    context.putImageData(image, canvas.width - frames, 0, frames - fresh, 0, fresh, bands);
    drawn = heard;
  }
}

function stop() {
  if (playing?.state !== "closed") playing?.close();
}

// Shows whatever `connect` leads to the analyser, until it ends or is stopped.
async function show(name, connect) {
  stop();
  const audio = (playing = new AudioContext());
  const analyser = new AnalyserNode(audio, { fftSize: SAMPLES });
  let plan, release;
  try {
    // Compiling takes a moment, in which the start of the sound would be missed.
    plan = await fft.pipeline((job) => spectrogram(job, audio.sampleRate));
    if (audio.state === "closed") return;
    release = await connect(audio, analyser);
    say("sound-status", name);
    await draw(plan, audio, analyser);
    if (playing === audio) say("sound-status", `${name} has ended`);
  } catch (error) {
    if (playing === audio) say("sound-status", `${name}: ${error.message}`, true);
  } finally {
    release?.();
    plan?.destroy();
    if (playing === audio) stop();
  }
}

export function openSound(file) {
  if (!file) return;
  show(file.name, async (audio, analyser) => {
    const buffer = await audio.decodeAudioData(await file.arrayBuffer());
    const source = new AudioBufferSourceNode(audio, { buffer });
    source.connect(analyser).connect(audio.destination);
    source.onended = () => playing === audio && stop();
    source.start();
    // A browser may hold sound back until the page has been clicked.
    document.addEventListener("click", () => audio.state === "suspended" && audio.resume(), {
      once: true,
    });
  });
}

function openMicrophone() {
  show("The microphone", async (audio, analyser) => {
    const mediaStream = await navigator.mediaDevices.getUserMedia({ audio: true });
    if (audio.state !== "closed")
      new MediaStreamAudioSourceNode(audio, { mediaStream }).connect(analyser);
    return () => mediaStream.getTracks().forEach((track) => track.stop());
  });
}

export function startSound(given) {
  fft = given;
  element("microphone").onclick = openMicrophone;
  element("stop").onclick = stop;
  element("audio").onchange = (event) => openSound(event.target.files[0]);
}
