// The service worker. A visit gets the version of the site that the server had when it began or, without the server, the
// last one that was kept whole. It never gets a file of another version.

const worker = /** @type {ServiceWorkerGlobalScope} */ (/** @type {unknown} */ (self));
const SCOPE = worker.registration.scope;
/** A version's copies are in the cache of this name and the version. A site that states none has the empty one. */
const COPIES = `gazeprint ${SCOPE}`;
/** The version of each page and worker, since this script is stopped whenever it is idle. */
const VISITS = `gazeprint-visits ${SCOPE}`;
/** An entry that marks a version as whole. */
const WHOLE = ".whole";
/** A server that is silent for so long counts as down, where there is a copy to use. */
const PATIENCE_MS = 4000;
/** What the page itself does not load before its first prediction. With the backbone, no picture needs its features. */
const REST = [
  "backbone/config.json",
  "backbone/model.safetensors",
  ...["gazeprint-worker", "gazeprint-reader", "backbone/plain", "backbone/relaxed"].flatMap((name) => [`${name}.js`, `${name}_bg.wasm`]),
  "worker.js",
  "backbone/index.json",
  "models/gazeprint-2/model.json",
  "models/gazeprint-2/weights.safetensors",
  "models/search-2/model.json",
  "models/search-2/weights.safetensors",
  "face/detector.safetensors",
  "face/mesh.safetensors",
];
/** @typedef {{version: string, isOffline: boolean}} Visit */
/** @type {Map<string, Promise<Visit>>} */
const visits = new Map();
/** @type {Set<Promise<unknown>>} */
const writes = new Set();
/** A spare copy of the file that is being fetched ahead, for a page that comes to need it meanwhile. */
let ahead = /** @type {{key: string, response: Response} | undefined} */ (undefined);
/** @type {Promise<string | undefined> | undefined} */
let asking;

worker.addEventListener("install", () => worker.skipWaiting());
worker.addEventListener("activate", (event) => event.waitUntil(worker.clients.claim()));
worker.addEventListener("fetch", (event) => {
  const { request, clientId, resultingClientId } = event;
  if (request.method !== "GET" || !request.url.startsWith(SCOPE)) return;
  const visit = request.mode === "navigate" ? begin() : visitOf(clientId);
  // A worker belongs to its page's visit.
  if (resultingClientId) remember(resultingClientId, visit, event);
  event.respondWith(visit.then((visit) => answer(request.url, request.redirect, visit, event)));
});
// The page lists what it has loaded, and gets a reply once all is kept.
worker.addEventListener("message", (event) => {
  const page = /** @type {Client} */ (event.source);
  const keeping = visitOf(page.id).then((visit) => keepAll(event.data, visit, event));
  event.waitUntil(keeping.then((isWhole) => isWhole && page.postMessage("kept")));
});

/** @param {string} url */
function keyOf(url) {
  const { origin, pathname } = new URL(url, SCOPE);
  return origin + pathname.replace(/\/index\.html$/, "/");
}

/**
 * @param {string} url
 * @param {string} [cacheName] Without one, any cache.
 */
function copyOf(url, cacheName) {
  return caches.match(keyOf(url), { cacheName }).catch(() => undefined);
}

/**
 * Full storage only costs the offline copy. An outdated one must not stay beside new ones.
 * @param {string} cacheName
 * @param {string} url
 * @param {Response} response
 * @param {ExtendableEvent} event
 */
function store(cacheName, url, response, event) {
  const write = caches
    .open(cacheName)
    .then((cache) => cache.put(keyOf(url), response).catch(() => cache.delete(keyOf(url))))
    .catch(() => {})
    .finally(() => writes.delete(write));
  writes.add(write);
  event.waitUntil(write);
}

/**
 * A failure, or a silence of `PATIENCE_MS` before the headers, gives an error response.
 * @param {string} url
 * @param {RequestInit} options
 * @param {boolean} isPatient
 */
async function ask(url, options, isPatient) {
  const stop = new AbortController();
  const timer = isPatient ? undefined : setTimeout(() => stop.abort(), PATIENCE_MS);
  const response = await fetch(url, { ...options, signal: stop.signal }).catch(Response.error);
  clearTimeout(timer);
  return response;
}

/** @param {Response} response */
function isDown({ type, status }) {
  return type === "error" || status >= 500;
}

/** `undefined` if the server is down. Those who ask together share one request. */
function versionOnServer() {
  return (asking ??= ask(keyOf("version.txt"), { cache: "no-cache" }, false)
    .then(async (response) => (isDown(response) ? undefined : response.ok ? (await response.text()).trim() : ""))
    // A network that wants a login answers with a page of its own.
    .then((version) => (/^[0-9a-f]*$/.test(version ?? "") ? version : undefined), () => undefined)
    .finally(() => (asking = undefined)));
}

/** The oldest first. */
async function keptVersions() {
  const names = await caches.keys().catch(() => []);
  const versions = names.filter((name) => name.startsWith(COPIES)).map((name) => name.slice(COPIES.length));
  return versions.filter((version) => !version.includes("/"));
}

/** @returns {Promise<Visit>} */
async function begin() {
  const version = await versionOnServer();
  if (version !== undefined) return { version, isOffline: false };
  const kept = await keptVersions();
  const marks = await Promise.all(kept.map((version) => copyOf(WHOLE, COPIES + version)));
  return { version: kept.filter((_, index) => marks[index]).at(-1) ?? kept[0] ?? "", isOffline: true };
}

/**
 * @param {string} id
 * @param {Promise<Visit>} visit
 * @param {ExtendableEvent} event
 */
function remember(id, visit, event) {
  visits.set(id, visit);
  event.waitUntil(visit.then((visit) => store(VISITS, id, new Response(JSON.stringify(visit)), event)));
}

/**
 * A page that loaded before this script begins with its first request.
 * @param {string} id
 */
function visitOf(id) {
  const visit = visits.get(id) ?? copyOf(id, VISITS).then((stored) => stored?.json() ?? begin());
  if (id) visits.set(id, visit);
  return /** @type {Promise<Visit>} */ (visit);
}

/**
 * @param {string} url
 * @param {RequestRedirect} redirect
 * @param {Visit} visit
 * @param {ExtendableEvent} event
 */
async function answer(url, redirect, visit, event) {
  const own = await copyOf(url, COPIES + visit.version);
  if (own && visit.isOffline) return own;
  if (ahead?.key === visit.version + keyOf(url)) {
    // Only once, so that a retry does not join a download that has stalled.
    const { response } = ahead;
    ahead = undefined;
    return response;
  }
  // The browser's own cache drops files as large as the model, and could not ask this. Most files outlast a version.
  const copy = own ?? (await copyOf(url));
  const tag = copy?.headers.get("etag");
  const date = copy?.headers.get("last-modified");
  /** @type {Record<string, string>} */
  const headers = tag ? { "if-none-match": tag } : date ? { "if-modified-since": date } : {};
  // What a whole version lacks is optional, and must not hold up a visit without the server.
  const isDispensable = own ?? (visit.isOffline && (await copyOf(WHOLE, COPIES + visit.version)));
  const response = await ask(url, { headers, redirect, cache: copy ? "no-store" : "no-cache" }, !isDispensable);
  visit.isOffline = isDown(response);
  if (visit.isOffline || (own && response.status === 304)) return own ?? response;
  if (((await versionOnServer()) ?? visit.version) !== visit.version) {
    if (!own) event.waitUntil(tellOutdated(visit));
    return own ?? new Response("The site has been updated.", { status: 503 });
  }
  const fresh = copy && response.status === 304 ? copy : response;
  if (fresh.status === 200) store(COPIES + visit.version, url, fresh.clone(), event);
  return fresh;
}

/** @param {Visit} visit */
async function tellOutdated({ version }) {
  for (const page of await worker.clients.matchAll()) {
    if ((await visitOf(page.id)).version === version) page.postMessage("outdated");
  }
}

/**
 * @param {string[]} loaded
 * @param {Visit} visit
 * @param {ExtendableEvent} event
 */
async function keepAll(loaded, visit, event) {
  const cacheName = COPIES + visit.version;
  /** @param {string} path */
  const keep = async (path) => {
    await Promise.all(writes);
    if (!(await copyOf(path, cacheName))) {
      const response = await answer(keyOf(path), "follow", visit, event);
      if (response.ok) ahead = { key: visit.version + keyOf(path), response: response.clone() };
      await response.blob().then(() => Promise.all(writes)).finally(() => (ahead = undefined));
    }
    return copyOf(path, cacheName);
  };
  for (const path of [...loaded.filter((url) => url.startsWith(SCOPE) && !/\/(calibration|recordings)\//.test(url.slice(SCOPE.length - 1))), ...REST]) {
    if (!(await keep(path))) return false;
  }
  // The site works without its calibration pictures and its recordings.
  await keep("recordings/scanpaths.json");
  for (const folder of ["pictures", "calibration", "recordings"]) {
    /** @type {{file: string}[]} */
    const entries = (await (await keep(`${folder}/manifest.json`))?.json()) ?? [];
    for (const { file } of entries) await keep(`${folder}/${file.split("/").map(encodeURIComponent).join("/")}`);
  }
  store(cacheName, WHOLE, new Response(), event);
  await Promise.all(writes);
  await forgetBefore(visit.version);
  return true;
}

/**
 * Deletes the earlier versions that no open page is of.
 * @param {string} version
 */
async function forgetBefore(version) {
  const ids = (await worker.clients.matchAll({ type: "all" })).map(({ id }) => id);
  const inUse = (await Promise.all(ids.map(visitOf))).map((visit) => visit.version);
  const kept = await keptVersions();
  for (const old of kept.slice(0, kept.indexOf(version))) {
    if (!inUse.includes(old)) await caches.delete(COPIES + old);
  }
  const stored = await caches.open(VISITS);
  const current = [...visits.keys()].map(keyOf);
  for (const { url } of await stored.keys()) {
    if (!current.includes(url)) await stored.delete(url);
  }
}
