import { Instance } from "./instance.js";
import type { Gazeprint, WebcamOptions, WebcamResult } from "./types.js";

// A server that renders a page imports this too, and has no elements.
const Element = globalThis.HTMLElement ?? Object;

/**
 * `<gazeprint-calibration>`: a button that runs the whole calibration. Its content is the label, and its
 * attributes `subject`, `source` and `pictures` are those of `calibrateWithWebcam`. It fires `profile`
 * with the result as `detail`, `cancel` if the visitor leaves, and `error`.
 */
export class GazeprintCalibration extends Element {
  /** Set it to share a loaded model. Otherwise the element loads one, and frees it when it is removed. */
  declare gazeprint: Gazeprint | undefined;
  #own: Gazeprint | undefined;
  #presence = new AbortController();
  readonly #button = document.createElement("button");
  readonly #message = document.createElement("p");

  constructor() {
    super();
    const label = Object.assign(document.createElement("slot"), { textContent: "Calibrate with your webcam" });
    Object.assign(this.#button, { part: "button", onclick: () => this.start() }).append(label);
    Object.assign(this.#button.style, { font: "inherit" });
    Object.assign(this.#message, { part: "error", role: "alert", hidden: true });
    this.attachShadow({ mode: "open" }).append(this.#button, this.#message);
  }

  /** Does what a click does. */
  async start(): Promise<void> {
    if (this.#button.disabled) return;
    const { signal } = this.#presence;
    const [subject, source, pictures] = ["subject", "source", "pictures"].map((name) => this.getAttribute(name) ?? undefined);
    this.#button.disabled = this.#message.hidden = true;
    try {
      const gazeprint = this.gazeprint ?? (await this.#load(signal));
      const detail = await gazeprint.calibrateWithWebcam({ subject, source, pictures, signal } as WebcamOptions);
      this.dispatchEvent(new CustomEvent(detail ? "profile" : "cancel", { detail, bubbles: true }));
    } catch (error) {
      if (signal.aborted) return;
      Object.assign(this.#message, { textContent: String(error), hidden: false });
      this.dispatchEvent(new ErrorEvent("error", { error, message: String(error), bubbles: true }));
    } finally {
      this.#button.disabled = false;
      this.#button.focus();
    }
  }

  disconnectedCallback(): void {
    this.#presence.abort();
    this.#presence = new AbortController();
    this.#own?.dispose();
    if (this.gazeprint === this.#own) this.gazeprint = this.#own = undefined;
  }

  async #load(signal: AbortSignal): Promise<Gazeprint> {
    const instance = await Instance.create({});
    signal.throwIfAborted();
    // It downloads while the visitor reads. Making the profile tries again, and shows any failure.
    instance.prepare({}).catch(() => {});
    return (this.gazeprint = this.#own = instance);
  }
}

declare global {
  interface HTMLElementTagNameMap {
    "gazeprint-calibration": GazeprintCalibration;
  }
  interface HTMLElementEventMap {
    profile: CustomEvent<WebcamResult>;
  }
}

if ("customElements" in globalThis && !customElements.get("gazeprint-calibration")) {
  customElements.define("gazeprint-calibration", GazeprintCalibration);
}
