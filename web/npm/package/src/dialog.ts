import { type Core, Guide } from "./gazeprint-npm.js";
import type { WebcamOptions, WebcamResult } from "./types.js";

/** One visitor's calibration, in a shadow tree that the page's styles do not reach. */
export class Dialog {
  readonly #host = document.createElement("div");
  readonly #guide: Guide;

  constructor(core: Core, { source = "webcam", pictures, subject = "you" }: WebcamOptions) {
    if (source !== "webcam" && source !== "pointer") throw new TypeError('source must be "webcam" or "pointer"');
    const root = this.#host.attachShadow({ mode: "open" });
    const styles = new CSSStyleSheet();
    styles.replaceSync(`:host { all: initial !important; color-scheme: light dark !important; } ${Guide.styles()}`);
    root.adoptedStyleSheets = [styles];
    const parent = root.appendChild(document.createElement("div"));
    this.#guide = new Guide(core, parent, source === "pointer", pictures?.toString(), String(subject));
  }

  async show(signal: AbortSignal): Promise<WebcamResult | null> {
    const abandon = () => this.#guide.abandon();
    signal.addEventListener("abort", abandon);
    document.body.append(this.#host);
    try {
      const files = await this.#guide.open();
      signal.throwIfAborted();
      if (!files) return null;
      const [profile, scanpaths, quality] = [files.profile, files.fixations, files.quality].map((text) => JSON.parse(text));
      return { profile, scanpaths, samples: files.samples, quality };
    } finally {
      signal.removeEventListener("abort", abandon);
      this.#host.remove();
    }
  }
}
