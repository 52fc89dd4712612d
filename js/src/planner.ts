/** Loads the WebAssembly. It lies in a module, so that no bundler has to find a file. */

import compressed from "../planner/compressed.js";
import init from "../planner/prismfft_js.js";

let loading: Promise<unknown> | undefined;

export async function loadPlanner(): Promise<void> {
  await (loading ??= load());
}

async function load(): Promise<unknown> {
  const bytes = Uint8Array.from(atob(compressed), (letter) => letter.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return init({ module_or_path: await new Response(stream).arrayBuffer() });
}
