import { type Core, Guide } from "./gazeprint-npm.js";
import type { WebcamOptions, WebcamResult } from "./types.js";

/** One visitor's calibration, in a shadow tree that the page's styles do not reach. */
export class Dialog {
  readonly #host = document.createElement("div");
  readonly #guide: Guide;
  #wantsPointer = false;

  constructor(core: Core, { source, pictures, subject = "you" }: WebcamOptions) {
    const root = this.#host.attachShadow({ mode: "open" });
    const styles = new CSSStyleSheet();
    styles.replaceSync(`:host { all: initial !important; color-scheme: light dark !important; } ${Guide.styles()}`);
    root.adoptedStyleSheets = [styles];
    const parent = root.appendChild(document.createElement("div"));
    const onPointer = source ? undefined : () => void (this.#wantsPointer = true);
    this.#guide = new Guide(core, parent, source === "pointer", pictures?.toString(), String(subject), onPointer);
  }

  /** It gives "pointer" if the visitor has asked for that instead. */
  async show(signal: AbortSignal): Promise<WebcamResult | "pointer" | null> {
    this.#wantsPointer = false;
    const abandon = () => this.#guide.abandon();
    signal.addEventListener("abort", abandon);
    document.body.append(this.#host);
    try {
      const files = await this.#guide.open();
      signal.throwIfAborted();
      if (!files) return this.#wantsPointer ? "pointer" : null;
      const [profile, scanpaths, quality] = [files.profile, files.fixations, files.quality].map((text) => JSON.parse(text));
      return { profile, scanpaths, samples: files.samples, quality };
    } finally {
      signal.removeEventListener("abort", abandon);
      this.#host.remove();
    }
  }
}
