// Downloads a worker's wasm, with progress, and starts it in the role that the page names.
import init, { start } from "./gazeprint-worker.js";

/** @typedef {{script: string, wasm: string}} ModuleUrls */

// For the site's benchmark. Only here can the calls that Burn makes to WebGPU be counted.
const gpuCalls = { shaders: 0, dispatches: 0, reads: 0 };
Object.assign(globalThis, { gpuCalls, loadModule });
for (const [kind, owner, method] of /** @type {const} */ ([
  ["shaders", "GPUDevice", "createShaderModule"],
  ["dispatches", "GPUComputePassEncoder", "dispatchWorkgroups"],
  ["reads", "GPUBuffer", "mapAsync"],
])) {
  /** @type {Partial<Record<typeof method, Function>> | undefined} */
  const prototype = Reflect.get(globalThis, owner)?.prototype;
  if (!prototype?.[method]) continue;
  prototype[method] = new Proxy(prototype[method], {
    apply(original, target, values) {
      gpuCalls[kind] += 1;
      return Reflect.apply(original, target, values);
    },
  });
}

/**
 * @param {string | URL} url
 * @param {boolean} isShown Whether the visitor is waiting for it.
 */
async function download(url, isShown) {
  const stop = new AbortController();
  const waitAgain = () => setTimeout(() => stop.abort(new Error("it has stalled")), 30_000);
  let timer = waitAgain();
  const response = await fetch(url, { signal: stop.signal });
  if (!response.ok || !response.body) throw new Error(`the server answered ${response.status}`);
  // A compressed response gives its length before unpacking.
  const length = response.headers.has("content-encoding") ? 0 : Number(response.headers.get("content-length"));
  let done = 0;
  /** @type {TransformStream<Uint8Array, Uint8Array>} */
  const counter = new TransformStream({
    transform(chunk, stream) {
      clearTimeout(timer);
      timer = waitAgain();
      done += chunk.length;
      const doing = `Downloading the engine (${Math.floor(done / 1e6)} MB)`;
      if (isShown) postMessage({ progress: { doing, share: done <= length ? done / length : null } });
      stream.enqueue(chunk);
    },
    flush: () => clearTimeout(timer),
  });
  // Not every host knows this type, which compiling while it arrives needs.
  return new Response(response.body.pipeThrough(counter), { headers: { "content-type": "application/wasm" } });
}

/**
 * A module that only some visits need. The page gives its addresses, so bundlers must leave this import alone.
 * @param {ModuleUrls} urls
 */
async function loadModule({ script, wasm }) {
  const module = await import(/* @vite-ignore */ /* webpackIgnore: true */ script);
  const exports = await module.default({ module_or_path: download(wasm, false) });
  // See web/backbone/build.rs.
  exports.__wasm_call_ctors?.();
  return module;
}

/** @param {{reader?: ModuleUrls}} role */
async function begin(role) {
  if (role.reader) return (await loadModule(role.reader)).read(role);
  await init({ module_or_path: download(new URL("./gazeprint-worker_bg.wasm", import.meta.url), true) });
  start(role);
}

addEventListener(
  "message",
  ({ data }) =>
    begin(data).catch((error) => postMessage({ broken: { message: `its worker could not be downloaded (${error.message})` } })),
  { once: true },
);
