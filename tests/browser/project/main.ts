import { dropped, results } from "./jobs";

function inWorker() {
  const worker = new Worker(new URL("./worker.ts", import.meta.url), { type: "module" });
  return new Promise((resolve) => (worker.onmessage = worker.onerror = resolve as () => void)).then(
    (event) => (event as MessageEvent).data,
  );
}

Object.assign(window, { inPage: results, inWorker, dropped });
