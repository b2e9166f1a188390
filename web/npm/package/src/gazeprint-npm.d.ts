// What wasm-bindgen makes of ../../src.
import type { Backend, Progress, Scanpath } from "./types.js";

export default function init(): Promise<unknown>;

export interface Call {
  report(progress: Progress): void;
  cancelled: Promise<unknown>;
}

export interface PictureUrl {
  name: string;
  url: string;
}

export type PictureUrls = { files: PictureUrl[] } | { folder: string };

export interface CalibrateArguments {
  gaze: string;
  subject: string | undefined;
  setup: { seconds: number | undefined; starting_fixation: boolean | undefined; webcam: string | undefined; trusts_tracker: boolean };
  pictures: PictureUrls;
  targets: PictureUrls;
}

export interface PredictArguments {
  picture: PictureUrl;
  target: PictureUrl | undefined;
  profile: string | undefined;
  viewport: string | undefined;
  seconds: number | undefined;
  samples: number | undefined;
  seed: number;
}

export interface Prediction {
  backend: Backend;
  viewport: { size: { width: number; height: number } };
  seconds: number;
  draws: { x: number; y: number; ms: number }[][];
}

export class Core {
  constructor(newWorker: () => Worker, files: Record<string, string>, backend: Backend | undefined, model: string | undefined);
  prepare(call: Call): Promise<unknown>;
  calibrate(values: CalibrateArguments, call: Call): Promise<{ json: string; warnings: string[] }>;
  predict(values: PredictArguments, call: Call): Promise<Prediction>;
  dispose(): void;
}

export class Guide {
  constructor(core: Core, parent: HTMLElement, pointer: boolean, folder: string | undefined, subject: string);
  static styles(): string;
  open(): Promise<Record<"profile" | "samples" | "fixations" | "quality", string> | null>;
  abandon(): void;
}

export function draw(picture: string, width: number, height: number, scanpaths: Scanpath[], asHeatmap: boolean): Promise<string>;
