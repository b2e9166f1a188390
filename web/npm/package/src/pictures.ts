import type { PictureUrls } from "./gazeprint-npm.js";
import type { Picture, Pictures } from "./types.js";

export type UrlOf = (blob: Blob) => string;

export async function blobOf(picture: Picture, signal?: AbortSignal): Promise<Blob> {
  if (picture instanceof Blob) return picture;
  if (picture instanceof HTMLCanvasElement) {
    const blob = await new Promise<Blob | null>((resolve) => picture.toBlob(resolve));
    if (!blob) throw new Error("the canvas is empty");
    return blob;
  }
  const address = addressOf(picture);
  const response = await fetch(address, { signal });
  if (!response.ok) throw new Error(`cannot download ${address}: the server answered ${response.status}`);
  return response.blob();
}

export function nameOf(picture: Picture): string {
  if (picture instanceof Blob || picture instanceof HTMLCanvasElement) {
    return picture instanceof File ? picture.name : "picture";
  }
  const { protocol, pathname } = new URL(addressOf(picture));
  return (protocol.startsWith("http") && decodeURIComponent(pathname.replace(/.*\//, ""))) || "picture";
}

/** The worker downloads only those that the scanpaths name. */
export async function urlsOf(pictures: Pictures, urlOf: UrlOf): Promise<PictureUrls> {
  if (typeof pictures === "string" || pictures instanceof URL) return { folder: addressOf(pictures) };
  const named = Symbol.iterator in pictures ? [...pictures].map((file) => [file.name, file] as const) : Object.entries(pictures);
  const files = named.map(async ([name, picture]) => {
    const isLocal = picture instanceof Blob || picture instanceof HTMLCanvasElement;
    return { name, url: isLocal ? urlOf(await blobOf(picture)) : addressOf(picture) };
  });
  return { files: await Promise.all(files) };
}

/** The URLs that `work` makes for blobs are revoked when it ends. */
export async function withUrls<T>(work: (urlOf: UrlOf) => Promise<T>): Promise<T> {
  const urls: string[] = [];
  try {
    return await work((blob) => urls[urls.push(URL.createObjectURL(blob)) - 1]);
  } finally {
    urls.forEach((url) => URL.revokeObjectURL(url));
  }
}

function addressOf(picture: string | URL | HTMLImageElement): string {
  if (picture instanceof HTMLImageElement) return picture.currentSrc || picture.src;
  if (typeof picture === "string" || picture instanceof URL) return new URL(picture, document.baseURI).href;
  throw new TypeError("a picture must be a Blob, an address, an <img> or a <canvas>");
}
