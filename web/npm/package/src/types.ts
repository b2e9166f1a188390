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
  /** By default WebGPU on a hardware adapter, and the CPU otherwise. */
  backend?: Backend;
  /**
   * A built-in model's name, or the address of a folder that `gazeprint train` made, for the average viewer
   * and new profiles. By default it is the built-in one for free viewing, or for search if there are targets.
   */
  model?: string | URL;
}

export interface CalibrateOptions extends CallOptions {
  /** Whose scanpaths to use, if they are several viewers'. */
  subject?: string | number;
  /** How long each picture was shown. By default it is each scanpath's `seconds`, or as their lengths show. */
  seconds?: number;
  /** Each scanpath begins with the fixation that was under way when its picture appeared. By default the onsets or the places tell. */
  startingFixation?: boolean;
  /** The gaze comes from a webcam tracker of this quality. It implies `startingFixation`. By default the file or its samples tell. */
  webcam?: "good" | "typical" | "poor";
  /** The places are right as they stand: no webcam's noise, offset or wrong geometry is looked for. */
  trustTracker?: boolean;
  /** The pictures that the scanpaths name as `target_image`. */
  targets?: Pictures;
  /** Is called with what was doubtful in the scanpaths. By default that goes to the console. */
  onWarning?: (warning: string) => void;
}

export interface WebcamOptions {
  /** The viewer's id in the result. */
  subject?: string;
  /** The pointer needs no camera, and is only a try-out: it says nothing about gaze. */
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

export interface PredictOptions extends CallOptions {
  /** By default the average viewer. */
  viewer?: Profile;
  /** A closely cropped picture of something to search for. A searcher's profile needs one. */
  target?: Picture;
  /** How long the picture, or each screenful of it, is shown, up to 60. By default it is the viewer's own time, or 3. */
  seconds?: number;
  /** The window in which a page is seen, one screenful after another. By default only long pages are split. */
  viewport?: { width: number; height: number } | "whole";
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
  /** The picture with its prediction, as wide as the element that it is put in. */
  draw(prediction: Prediction, options?: DrawOptions): Promise<SVGSVGElement>;
  /** Frees the model and the camera. Calls under way, and later ones, are rejected. */
  dispose(): void;
}
