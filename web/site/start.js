// Starts the page's wasm, and the service worker that keeps the site for offline use.

/**
 * The style sheet shows the lines that go with it.
 * @param {"metered" | "offline" | "old" | "outdated" | "unprotected"} state
 */
function mark(state) {
  document.documentElement.toggleAttribute(`data-${state}`, true);
  document.querySelector(`.${state}.error`)?.setAttribute("role", "alert");
}

/** Otherwise a browser may clear a site's storage, and Safari does after seven days without a visit. */
async function protectStorage() {
  if (!(await navigator.storage?.persist?.().catch(() => false))) mark("unprotected");
}

/** A browser without one, or a page without https, goes on without it. */
async function startOffline() {
  const { serviceWorker } = navigator;
  const claimed = new Promise((resolve) => serviceWorker.addEventListener("controllerchange", resolve));
  serviceWorker.onmessage = ({ data }) => mark(data === "kept" ? "offline" : "outdated");
  addEventListener("predicted", keepTheRest, { once: true });
  const registration = await serviceWorker.register("offline.js");
  // Until it controls the page, the model would bypass its cache and be downloaded twice.
  if (!registration.active) await claimed;
}

/** Only some browsers tell. In the others, a touch screen is taken for a phone on its network. */
function isMetered() {
  /** @type {{saveData?: boolean, type?: string, effectiveType?: string} | undefined} */
  const connection = Reflect.get(navigator, "connection");
  if (!connection) return matchMedia("(pointer: coarse)").matches;
  return connection.saveData || connection.type === "cellular" || connection.effectiveType?.endsWith("2g");
}

/** The backbone comes first, so that it is there for the visitor's own picture. */
async function keepTheRest() {
  if (isMetered()) return;
  const loaded = performance.getEntriesByType("resource").map((entry) => entry.name);
  (await navigator.serviceWorker.ready).active?.postMessage([location.href, ...loaded]);
}

// The newest features that the page needs. It still tries without them, so that a visitor can export their profiles.
if (!["color: light-dark(red, red)", "selector(:has(a))"].every((each) => CSS.supports(each))) mark("old");
if (isMetered()) mark("metered");
addEventListener("profiled", protectStorage, { once: true });

try {
  const patience = new Promise((resolve) => setTimeout(resolve, 1500));
  const offline = Promise.race([startOffline().catch(() => {}), patience]);
  const { default: init } = await import("./gazeprint-site.js");
  const download = fetch("gazeprint-site_bg.wasm");
  await offline;
  await init({ module_or_path: download });
} catch (error) {
  document.getElementById("starting")?.replaceChildren(`The page could not start (${error}). Check the connection.`);
  document.getElementById("reload")?.removeAttribute("hidden");
}

export {};
