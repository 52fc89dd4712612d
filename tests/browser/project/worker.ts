import { results } from "./jobs";

results().then(postMessage, (error) => postMessage({ failure: String(error) }));
