// What wasm-bindgen makes of ../../src.
import type { Backend, Progress } from "./types.js";

export default function init(): Promise<unknown>;

export interface Call {
  report(progress: Progress): void;
  cancelled: Promise<unknown>;
}

export interface PictureUrl {
  name: string;
  url: string;
}

export interface Lesson {
  scanpaths: string;
  subject: string | undefined;
  recording: { seconds: number | undefined; starting_fixation: boolean };
  pictures: PictureUrl[];
  webcam: string | undefined;
  pointer: boolean;
}

export interface Question {
  picture: PictureUrl;
  profile: string | undefined;
  seconds: number;
  samples: number | undefined;
  seed: number;
}

export interface Answer {
  backend: Backend;
  viewport: { size: { width: number; height: number } };
  draws: { x: number; y: number; ms: number }[][];
}

export class Core {
  constructor(newWorker: () => Worker, files: Record<string, string>, backend: Backend | undefined, model: string);
  prepare(call: Call): Promise<unknown>;
  calibrate(lesson: Lesson, call: Call): Promise<{ json: string; warnings: string[] }>;
  predict(question: Question, call: Call): Promise<Answer>;
  dispose(): void;
}

export class Guide {
  constructor(core: Core, parent: HTMLElement, pointer: boolean, folder: string | undefined, subject: string);
  static styles(): string;
  open(): Promise<Record<"profile" | "samples" | "fixations" | "quality", string> | null>;
  abandon(): void;
}

export function pictureNames(scanpaths: string, subject: string | undefined): string[];
export function draw(picture: string, width: number, height: number, scanpaths: string, asHeatmap: boolean): Promise<string>;
