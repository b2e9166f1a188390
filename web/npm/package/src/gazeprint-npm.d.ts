// What wasm-bindgen makes of ../../src.
import type { Area, Backend, Bits, Fixation, Interval, Peak, Progress, Scanpath } from "./types.js";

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

export interface Setup {
  seconds?: number | undefined;
  starting_fixation?: boolean | undefined;
  webcam?: string | undefined;
  trusts_tracker: boolean;
}

export interface RecordingArguments {
  gaze: string;
  setup: Setup;
  pictures: PictureUrls;
  targets: PictureUrls;
}

export interface ViewingArguments {
  picture: PictureUrl;
  target: PictureUrl | undefined;
  profile: string | undefined;
  viewport: string | undefined;
  seconds: number | undefined;
}

interface Viewport {
  top: number;
  size: { width: number; height: number };
}

export interface Prediction {
  backend: Backend;
  viewport: Viewport;
  seconds: number;
  draws: Fixation[][];
}

interface Attention {
  seen: Interval;
  until_seen_ms: Interval | null;
  seen_first: Interval;
  seen_by: { seconds: number; seen: Interval }[];
  first_look_ms: Interval | null;
  dwell_share: Interval | null;
}

type CountedBits = Bits & { fixations: number | bigint };
type Calibrated = { json: string; warnings: string[] };

export class Core {
  constructor(newWorker: () => Worker, files: Record<string, string>, backend: Backend | undefined, model: string | undefined);
  prepare(call: Call): Promise<unknown>;
  calibrate(recording: RecordingArguments, subject: string | undefined, call: Call): Promise<Calibrated>;
  likelihood(recording: RecordingArguments, profile: string | undefined, call: Call): Promise<[CountedBits, CountedBits, string[]]>;
  predict(viewing: ViewingArguments, draws: [number | undefined, number], call: Call): Promise<Prediction>;
  areas(viewing: ViewingArguments, areas: string, seed: number, call: Call): Promise<[Required<Area>, Attention][]>;
  openCamera(video: HTMLVideoElement, listener: (told: [number, number, number] | string) => void): Promise<OpenCamera>;
  dispose(): void;
}

export class OpenCamera {
  free(): void;
}

export interface Wants {
  forecast: boolean;
  likelihood: boolean;
  continuations: number;
  seed: number;
}

/** Only the parts that were wanted are there. */
interface Next {
  viewport: Viewport;
  forecast: {
    density: { viewport: Viewport; grid: Viewport["size"]; probabilities: Uint8Array };
    peaks: Peak[];
    duration_ms: number;
    stop: number;
  };
  eye: [number, number] | null;
  likelihood: [CountedBits, CountedBits];
  continuations: Fixation[][];
}

export class Watch {
  constructor(core: Core, values: { viewing: ViewingArguments; start: [number, number] | undefined; setup: Setup });
  addFixation(fixation: Fixation): void;
  addSamples(samples: Float64Array): void;
  undo(): void;
  ask(wants: Wants, call: Call): Promise<Next>;
  free(): void;
}

export class Learner {
  constructor(core: Core, values: { profile: string | undefined; setup: Setup });
  add(scanpath: Scanpath, pictures: [PictureUrls, PictureUrls], call: Call): Promise<[string, string]>;
  keep(pictures: [PictureUrls, PictureUrls], call: Call): Promise<Calibrated>;
}

export class Guide {
  constructor(core: Core, parent: HTMLElement, pointer: boolean, folder: string | undefined, subject: string, onPointer: (() => void) | undefined);
  static styles(): string;
  open(): Promise<Record<"profile" | "samples" | "fixations" | "quality", string> | null>;
  abandon(): void;
}

export function draw(picture: string, width: number, height: number, scanpaths: Scanpath[], asHeatmap: boolean): Promise<string>;
