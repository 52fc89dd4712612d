import { prismfft } from "prismfft";

import { say } from "./display.js";
import { openImage, startImages } from "./image.js";
import { openSound, startSound } from "./sound.js";

async function start() {
  const adapter = await navigator.gpu?.requestAdapter();
  if (!adapter)
    throw new Error("This page needs WebGPU, which this browser lacks or has switched off.");
  const fft = await prismfft(await adapter.requestDevice());
  startSound(fft);
  await startImages(fft);
  document.ondragover = (event) => event.preventDefault();
  document.ondrop = (event) => {
    event.preventDefault();
    const [file] = event.dataTransfer.files;
    (/^(audio|video)\//.test(file?.type) ? openSound : openImage)(file);
  };
  document.querySelector("main").hidden = false;
}

start().catch((error) => say("status", error.message, true));
