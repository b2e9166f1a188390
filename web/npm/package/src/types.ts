export type Backend = "webgpu" | "cpu";

/** A JPEG, PNG or WebP file, its address, or an element that shows it. */
export type Picture = Blob | string | URL | HTMLImageElement | HTMLCanvasElement;

/** Their folder's address, their files, or a picture for each name. */
export type Pictures = string | URL | Iterable<File> | Record<string, Picture>;

/** One viewer's fixations on one picture. */
export interface Scanpath {
  /** The picture's file name. */
  name: string;
  subject?: string | number;
  /** In the picture's pixels, from its top left. */
  X: number[];
  Y: number[];
  /** Durations in milliseconds. */
  T: number[];
  /** How long the picture was shown. */
  seconds?: number;
  /** Where the eye was when it appeared. */
  start?: [number, number];
  /** When each fixation began, in milliseconds. */
  onset?: number[];
  /** The recording's quality, if it came from a webcam. */
  webcam?: "good" | "typical" | "poor";
  /** A webcam's gaze, in milliseconds from the picture's appearance and in its pixels. */
  samples?: { time: number[]; x: number[]; y: number[] };
  /** In a search, the file name of the target's picture. */
  target_image?: string;
}

/** What the model has learnt about one viewer. As JSON, it is the file that the site and the command read. */
export interface Profile {
  format: "gazeprint-profile";
  version: number;
  subject: string | number;
  [part: string]: unknown;
}

export interface Progress {
  /** A phrase for people to read. */
  doing: string;
  /** From 0 to 1 within that step, where it is known. */
  share: number | null;
}

export interface CallOptions {
  onProgress?: (progress: Progress) => void;
  /** Aborting it ends the work, and rejects the call with its reason. */
  signal?: AbortSignal;
}

export interface LoadOptions extends CallOptions {
  /** By default the CPU, until WebGPU has proved quicker on the device. */
  backend?: Backend;
  /**
   * A built-in model's name, or the address of a folder that `gazeprint train` made, for the average viewer
   * and new profiles. By default it is the built-in one for free viewing, or for search if there are targets.
   */
  model?: string | URL;
}

export interface TrackerOptions {
  /** The gaze comes from a webcam tracker of this quality. It implies `startingFixation`. By default the file or its samples tell. */
  webcam?: "good" | "typical" | "poor";
  /** The places are right as they stand: no webcam's noise, offset or wrong geometry is looked for. */
  trustTracker?: boolean;
}

export interface RecordingOptions extends Pick<TrackerOptions, "trustTracker"> {
  /** How long each picture was shown. By default it is each scanpath's `seconds`, or as their lengths show. */
  seconds?: number;
  /** Each scanpath begins with the fixation that was under way when its picture appeared. By default the onsets or the places tell. */
  startingFixation?: boolean;
  /** The pictures that the scanpaths name as `target_image`. */
  targets?: Pictures;
  /** Is called with what was doubtful in the scanpaths. By default that goes to the console. */
  onWarning?: (warning: string) => void;
}

export interface CalibrateOptions extends CallOptions, RecordingOptions, TrackerOptions {
  /** Whose scanpaths to use, if they are several viewers'. */
  subject?: string | number;
}

export interface LikelihoodOptions extends CallOptions, RecordingOptions {
  /** By default the average viewer. */
  viewer?: Profile;
}

export interface LearnerOptions extends RecordingOptions, TrackerOptions {
  /** The profile to begin from. By default it is the average viewer. */
  viewer?: Profile;
}

export interface WebcamOptions {
  /** The viewer's id in the result. */
  subject?: string;
  /**
   * The pointer needs no camera, and is only a try-out: it says nothing about gaze. Without a source it is the webcam, and a
   * visitor whom that fails may choose the pointer. `profile.pointer` then says so.
   */
  source?: "webcam" | "pointer";
  /** The address of a folder with a `manifest.json`, in place of the usual pictures. */
  pictures?: string | URL;
  /** Aborting it closes the dialog, releases the camera and forgets the recording. */
  signal?: AbortSignal;
}

export interface WebcamResult {
  profile: Profile;
  scanpaths: Scanpath[];
  /** The raw gaze, as CSV. */
  samples: string;
  /** The quality report, with each validation's error. */
  quality: { quality: "good" | "typical" | "poor"; [part: string]: unknown };
}

export interface ViewingOptions extends CallOptions {
  /** By default the average viewer. */
  viewer?: Profile;
  /** A closely cropped picture of something to search for. A searcher's profile needs one. */
  target?: Picture;
  /** How long the picture, or each screenful of it, is shown, up to 60. By default it is the viewer's own time, or 3. */
  seconds?: number;
  /** The window in which a page is seen, one screenful after another. By default only long pages are split. */
  viewport?: { width: number; height: number } | "whole";
}

export interface PredictOptions extends ViewingOptions {
  /** Draws this many scanpaths at random, up to 10,000, in place of the typical one. */
  samples?: number;
  seed?: number;
}

export interface Prediction {
  picture: Blob;
  /** Of the upright picture, in pixels. */
  width: number;
  height: number;
  backend: Backend;
  scanpaths: Scanpath[];
}

export interface AreasOptions extends ViewingOptions {
  seed?: number;
}

/** A rectangle in the picture's pixels. */
export interface Area {
  name?: string;
  x: number;
  y: number;
  width: number;
  height: number;
}

/** A figure with its 95% interval. */
export interface Interval {
  mean: number;
  low: number;
  high: number;
}

export interface AreaAttention extends Required<Area> {
  /** The share of 512 drawn scanpaths with a fixation in the area. */
  seen: Interval;
  /** The mean time from the picture's appearance to that fixation. A scanpath that has none counts the whole viewing time. */
  untilSeenMs: Interval | null;
  /** The chance that it is seen before the other areas. */
  seenFirst: Interval;
  /** `seen` at every quarter of a second. */
  seenBy: { seconds: number; seen: Interval }[];
  /** The mean time over only the scanpaths that see it, so a rarely seen area may have a short one. It is `null` if under two do. */
  firstLookMs: Interval | null;
  /** The area's share of the time in fixations. */
  dwellShare: Interval | null;
}

/** A place in the picture's pixels, and how long the eye stayed. */
export interface Fixation {
  x: number;
  y: number;
  ms: number;
}

/** Where a tracker saw the eye, and when. */
export interface GazeSample {
  x: number;
  y: number;
  ms: number;
}

/** Log-likelihoods, summed over fixations. */
export interface Bits {
  /** Over a uniform density on the picture. */
  location: number;
  duration: number;
  /** Of each decision to go on or to stop. */
  stop: number;
}

export interface Likelihood {
  fixations: number;
  viewer: Bits;
  average: Bits;
}

export interface WatchOptions extends ViewingOptions, TrackerOptions {
  /** Where the eye was when the picture appeared. By default it is the centre, or as the samples show. */
  start?: [number, number];
}

/** A likely place, with the probability of a fixation within 4% of the picture's diagonal of it. */
export interface Peak {
  x: number;
  y: number;
  probability: number;
}

export interface Forecast {
  /** Equal cells over the picture, or over the screenful of a long page that begins at row `top`. They are row by row, and sum to 1. */
  density: { top: number; width: number; height: number; columns: number; rows: number; probabilities: Float32Array };
  /** Up to five, the likeliest first. */
  peaks: Peak[];
  /** The median. */
  durationMs: number;
  /** The probability that there is no other fixation. */
  stop: number;
  /** Where the eye is now, as far as the gaze shows. */
  eye: { x: number; y: number } | null;
}

/** One person's look at one picture, while it lasts. It takes fixations or samples, and not both. */
export interface LiveViewing {
  /** Of the upright picture, in pixels. */
  readonly width: number;
  readonly height: number;
  /** A finished one. One off the picture is left out. */
  addFixation(fixation: Fixation): void;
  /** In the picture's pixels and in order of time, which counts from its appearance. The last minute is kept. */
  addSamples(samples: Iterable<GazeSample>): void;
  /** Takes back the last fixation or sample. */
  undo(): void;
  /** Where the eye goes when it next moves, for how long, and whether it does. */
  forecast(): Promise<Forecast>;
  /** Of the gaze so far. A webcam's is scored for its places alone, allowing for its error. */
  likelihood(): Promise<Likelihood>;
  /** Draws of the fixations that are still to come. */
  continuations(count: number, options?: { seed?: number }): Promise<Fixation[][]>;
  /** Frees the picture and the gaze. */
  close(): void;
}

/** Bits per fixation over a rival. */
export interface Standing {
  mean: number;
  /** A 95% interval that holds however often it is looked at. There is none before the fifth picture. */
  interval: [number, number] | null;
  verdict: "better" | "worse" | "undecided";
}

export interface Lesson {
  /** This picture's: how many fixations lay in the likeliest 5% of it, and their bits over chance and over the average viewer. */
  score: { fixations: number; hits: number; location: number; gain: number };
  /** All the pictures so far. */
  againstChance: Standing;
  againstAverage: Standing;
  /** For predicting the next picture. It holds no gaze and no report, so store what `keep` gives. */
  viewer: Profile;
}

/** A run of pictures, each of which is scored and then learnt from. */
export interface Learner {
  add(scanpath: Scanpath, options?: CallOptions): Promise<Lesson>;
  /** The profile that `calibrate` would make from all the scanpaths at once. */
  keep(options?: CallOptions): Promise<Profile>;
}

export interface DrawOptions {
  /** A heatmap needs a few hundred `samples`. */
  view?: "scanpath" | "heatmap";
}

export interface Gazeprint {
  /** Learns a viewer from about ten scanpaths, or from the text of a file of them or of a tracker's export. */
  calibrate(scanpaths: Scanpath[] | string, pictures: Pictures, options?: CalibrateOptions): Promise<Profile>;
  /**
   * Guides the visitor through a calibration, in a dialog that fills the window. It gives `null` if they
   * leave before there is a profile, and the same call then goes on from where they stopped.
   */
  calibrateWithWebcam(options?: WebcamOptions): Promise<WebcamResult | null>;
  predict(picture: Picture, options?: PredictOptions): Promise<Prediction>;
  /** The attention that each area gets. `areas` may be the text of a table of them. */
  areas(picture: Picture, areas: Area[] | string, options?: AreasOptions): Promise<AreaAttention[]>;
  /** How well a profile explains real scanpaths, whoever's they are. */
  likelihood(scanpaths: Scanpath[] | string, pictures: Pictures, options?: LikelihoodOptions): Promise<Likelihood>;
  /** Begins a viewing, whose next fixation can then be forecast in every frame. */
  watch(picture: Picture, options?: WatchOptions): Promise<LiveViewing>;
  /** Begins a run. `pictures` has those of the profile, and of every scanpath that is added. */
  learner(pictures: Pictures, options?: LearnerOptions): Learner;
  /**
   * The webcam's gaze after `calibrateWithWebcam`, in the window's CSS pixels and on the clock of `performance.now()`.
   * The camera is released when the loop ends or is aborted, and while the tab is hidden. It throws if the camera goes
   * or the window changes its size.
   */
  gaze(options?: { signal?: AbortSignal }): AsyncIterable<GazeSample>;
  /** The picture with its prediction, as wide as the element that it is put in. */
  draw(prediction: Prediction, options?: DrawOptions): Promise<SVGSVGElement>;
  /** Frees the model and the camera. Calls under way, and later ones, are rejected. */
  dispose(): void;
}
