import { Dialog } from "./dialog.js";
import { files } from "./files.js";
import init, { type Call, Core, draw } from "./gazeprint-npm.js";
import { blobOf, nameOf, type UrlOf, urlsOf, withUrls } from "./pictures.js";
import type * as T from "./types.js";

let wasm: Promise<unknown> | undefined;

export class Instance implements T.Gazeprint {
  readonly #core: Core;
  readonly #life = new AbortController();
  /** By their options, since one that was left can be resumed. */
  readonly #dialogs = new Map<string, Dialog>();
  #isGuiding = false;

  private constructor({ backend, model }: T.LoadOptions) {
    const newWorker = () => new Worker(new URL("./worker.js", import.meta.url), { type: "module" });
    this.#core = new Core(newWorker, files, backend, model?.toString());
  }

  /** The model itself is downloaded by the first call that needs it. */
  static async create(options: T.LoadOptions): Promise<Instance> {
    wasm ??= init().catch((error) => {
      wasm = undefined;
      throw error;
    });
    await wasm;
    return new Instance(options);
  }

  async prepare(options: T.CallOptions): Promise<void> {
    await this.#run(options, (call) => this.#core.prepare(call));
  }

  calibrate(scanpaths: T.Scanpath[] | string, pictures: T.Pictures, options: T.CalibrateOptions = {}): Promise<T.Profile> {
    const { subject, seconds, webcam, startingFixation, trustTracker = false, targets = [], onWarning = console.warn } = options;
    return this.#run(options, async (call, _signal, urlOf) => {
      const values = {
        gaze: typeof scanpaths === "string" ? scanpaths : JSON.stringify(scanpaths),
        subject: subject?.toString(),
        setup: { seconds, starting_fixation: startingFixation, webcam, trusts_tracker: trustTracker },
        pictures: await urlsOf(pictures, urlOf),
        targets: await urlsOf(targets, urlOf),
      };
      const { json, warnings } = await this.#core.calibrate(values, call);
      warnings.forEach((warning) => onWarning(warning));
      return JSON.parse(json);
    });
  }

  calibrateWithWebcam(options: T.WebcamOptions = {}): Promise<T.WebcamResult | null> {
    return this.#run(options, async (_call, signal) => {
      if (this.#isGuiding) throw new Error("a calibration is already under way");
      const key = JSON.stringify([options.source, options.pictures, options.subject]);
      const dialog = this.#dialogs.get(key) ?? new Dialog(this.#core, options);
      this.#dialogs.set(key, dialog);
      this.#isGuiding = true;
      return dialog.show(signal).finally(() => (this.#isGuiding = false));
    });
  }

  predict(picture: T.Picture, options: T.PredictOptions = {}): Promise<T.Prediction> {
    const { viewer, samples, seed = 0 } = options;
    return this.#run(options, async (call, signal, urlOf) => {
      const blob = await blobOf(picture, signal);
      const name = nameOf(picture);
      const subject = viewer?.subject ?? "average";
      const target = options.target ? { name: nameOf(options.target), url: urlOf(await blobOf(options.target, signal)) } : undefined;
      const profile = viewer ? JSON.stringify(viewer) : undefined;
      const shape = typeof options.viewport === "object" ? `${options.viewport.width}x${options.viewport.height}` : options.viewport;
      const values = { picture: { name, url: urlOf(blob) }, target, profile, viewport: shape, seconds: options.seconds, samples, seed };
      const { backend, viewport, seconds, draws } = await this.#core.predict(values, call);
      const scanpaths = draws.map((fixations) => {
        const [X, Y, T] = (["x", "y", "ms"] as const).map((key) => fixations.map((fixation) => fixation[key]));
        return { name, subject, X, Y, T, ...(target && { target_image: target.name }), seconds };
      });
      return { picture: blob, ...viewport.size, backend, scanpaths };
    });
  }

  draw({ picture, width, height, scanpaths }: T.Prediction, options: T.DrawOptions = {}): Promise<SVGSVGElement> {
    return this.#run({}, async (_call, _signal, urlOf) => {
      const { view = "scanpath" } = options;
      if (view !== "scanpath" && view !== "heatmap") throw new TypeError('view must be "scanpath" or "heatmap"');
      const text = await draw(urlOf(picture), width, height, scanpaths, view === "heatmap");
      const parsed = new DOMParser().parseFromString(text, "image/svg+xml").documentElement;
      const svg = document.importNode(parsed) as Element as SVGSVGElement;
      svg.append(...parsed.childNodes);
      Object.assign(svg.style, { width: "100%", height: "auto" });
      return Object.assign(svg, { role: "img", ariaLabel: `A predicted ${view} on ${scanpaths[0].name}` });
    });
  }

  dispose(): void {
    this.#life.abort(new Error("this Gazeprint has been disposed of"));
    this.#dialogs.clear();
    this.#core.dispose();
  }

  /** Ties `work` to the caller's signal and to this instance's life. */
  async #run<R>(
    { onProgress, signal: own }: T.CallOptions,
    work: (call: Call, signal: AbortSignal, urlOf: UrlOf) => Promise<R>,
  ): Promise<R> {
    const signal = AbortSignal.any([this.#life.signal, ...(own ? [own] : [])]);
    const ended = new AbortController();
    signal.throwIfAborted();
    const cancelled = new Promise((resolve) => signal.addEventListener("abort", resolve, { signal: ended.signal }));
    // A listener that throws must not unwind through wasm.
    const report = (progress: T.Progress) => queueMicrotask(() => onProgress?.(progress));
    try {
      return await withUrls((urlOf) => work({ report, cancelled }, signal, urlOf));
    } catch (error) {
      throw signal.aborted ? signal.reason : error;
    } finally {
      ended.abort();
    }
  }
}
