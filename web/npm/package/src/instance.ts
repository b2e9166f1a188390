import { profileOf, recordingOf, setupOf, viewingOf } from "./arguments.js";
import { Dialog } from "./dialog.js";
import { files } from "./files.js";
import { gazeOf } from "./gaze.js";
import init, { type Call, Core, draw, Learner as CoreLearner, Watch } from "./gazeprint-npm.js";
import { Learner, likelihoodOf, LiveViewing, type WithPictures } from "./live.js";
import { check } from "./options.js";
import { type UrlOf, urlsOf, withUrls } from "./pictures.js";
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
    check(options);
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
    const { subject, onWarning = console.warn } = options;
    return this.#run(options, async (call, _signal, urlOf) => {
      const { json, warnings } = await this.#core.calibrate(await recordingOf(scanpaths, pictures, options, urlOf), subject?.toString(), call);
      warnings.forEach((warning) => onWarning(warning));
      return JSON.parse(json);
    });
  }

  likelihood(scanpaths: T.Scanpath[] | string, pictures: T.Pictures, options: T.LikelihoodOptions = {}): Promise<T.Likelihood> {
    const { viewer, onWarning = console.warn } = options;
    return this.#run(options, async (call, _signal, urlOf) => {
      const [own, average, warnings] = await this.#core.likelihood(await recordingOf(scanpaths, pictures, options, urlOf), profileOf(viewer), call);
      warnings.forEach((warning) => onWarning(warning));
      return likelihoodOf(own, average);
    });
  }

  learner(pictures: T.Pictures, options: T.LearnerOptions = {}): T.Learner {
    check(options);
    const { viewer, targets = [], onWarning = console.warn } = options;
    const withPictures: WithPictures = (own, work) =>
      this.#run(own, async (call, _signal, urlOf) => work([await urlsOf(pictures, urlOf), await urlsOf(targets, urlOf)], call));
    return new Learner(new CoreLearner(this.#core, { profile: profileOf(viewer), setup: setupOf(options) }), withPictures, onWarning);
  }

  gaze({ signal }: { signal?: AbortSignal } = {}): AsyncIterable<T.GazeSample> {
    return gazeOf(this.#core, AbortSignal.any([this.#life.signal, ...(signal ? [signal] : [])]));
  }

  calibrateWithWebcam(options: T.WebcamOptions = {}): Promise<T.WebcamResult | null> {
    return this.#run(options, async (_call, signal) => {
      if (this.#isGuiding) throw new Error("a calibration is already under way");
      const show = async (source: T.WebcamOptions["source"]): Promise<T.WebcamResult | null> => {
        const key = JSON.stringify([source, options.pictures, options.subject]);
        const dialog = this.#dialogs.get(key) ?? new Dialog(this.#core, { ...options, source });
        this.#dialogs.set(key, dialog);
        const result = await dialog.show(signal);
        return result === "pointer" ? show(result) : result;
      };
      this.#isGuiding = true;
      return show(options.source).finally(() => (this.#isGuiding = false));
    });
  }

  predict(picture: T.Picture, options: T.PredictOptions = {}): Promise<T.Prediction> {
    const { viewer, samples, seed = 0 } = options;
    return this.#run(options, async (call, signal, urlOf) => {
      const [viewing, blob] = await viewingOf(picture, options, signal, urlOf);
      const { picture: { name }, target } = viewing;
      const subject = viewer?.subject ?? "average";
      const { backend, viewport, seconds, draws } = await this.#core.predict(viewing, [samples, seed], call);
      const scanpaths = draws.map((fixations) => {
        const [X, Y, T] = (["x", "y", "ms"] as const).map((key) => fixations.map((fixation) => fixation[key]));
        return { name, subject, X, Y, T, ...(target && { target_image: target.name }), seconds };
      });
      return { picture: blob, ...viewport.size, backend, scanpaths };
    });
  }

  areas(picture: T.Picture, areas: T.Area[] | string, options: T.AreasOptions = {}): Promise<T.AreaAttention[]> {
    return this.#run(options, async (call, signal, urlOf) => {
      const [viewing] = await viewingOf(picture, options, signal, urlOf);
      const found = await this.#core.areas(viewing, typeof areas === "string" ? areas : JSON.stringify(areas), options.seed ?? 0, call);
      return found.map(([area, figures]) => ({
        ...area,
        seen: figures.seen,
        untilSeenMs: figures.until_seen_ms,
        seenFirst: figures.seen_first,
        dwellShare: figures.dwell_share,
        firstLookMs: figures.first_look_ms,
        seenBy: figures.seen_by,
      }));
    });
  }

  watch(picture: T.Picture, options: T.WatchOptions = {}): Promise<T.LiveViewing> {
    // A worker that takes over reads the picture again, so its address lasts as long as the viewing.
    const open = new AbortController();
    const urlOf: UrlOf = (blob) => {
      const url = URL.createObjectURL(blob);
      open.signal.addEventListener("abort", () => URL.revokeObjectURL(url));
      return url;
    };
    const release = () => open.abort();
    this.#life.signal.addEventListener("abort", release, { signal: open.signal });
    const opening = this.#run(options, async (_call, signal) => {
      const [viewing] = await viewingOf(picture, options, signal, urlOf);
      const watch = new Watch(this.#core, { viewing, start: options.start, setup: setupOf(options) });
      return LiveViewing.open(watch, (own, work) => this.#run(own, work), release, options);
    });
    opening.catch(release);
    return opening;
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
    options: T.CallOptions,
    work: (call: Call, signal: AbortSignal, urlOf: UrlOf) => Promise<R>,
  ): Promise<R> {
    check(options);
    const { onProgress, signal: own } = options;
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
