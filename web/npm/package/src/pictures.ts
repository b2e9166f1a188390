import type { Picture } from "./types.js";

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
  const { protocol, pathname } = new URL(addressOf(picture), document.baseURI);
  return (protocol.startsWith("http") && decodeURIComponent(lastPart(pathname))) || "picture";
}

/** The picture that a scanpath names. */
export function find(pictures: string | URL | File[] | Record<string, Picture>, name: string): Picture {
  if (typeof pictures === "string" || pictures instanceof URL) {
    return `${String(pictures).replace(/\/$/, "")}/${name.split("/").map(encodeURIComponent).join("/")}`;
  }
  const found = Array.isArray(pictures) ? pictures.find((file) => file.name === lastPart(name)) : pictures[name];
  if (!found) throw new Error(`the picture ${name} is missing; add it`);
  return found;
}

/** Gives `work` a way to lend blobs to the worker, for as long as it lasts. */
export async function withUrls<T>(work: (urlOf: (blob: Blob) => string) => Promise<T>): Promise<T> {
  const urls: string[] = [];
  try {
    return await work((blob) => urls[urls.push(URL.createObjectURL(blob)) - 1]);
  } finally {
    urls.forEach((url) => URL.revokeObjectURL(url));
  }
}

function addressOf(picture: string | URL | HTMLImageElement): string {
  if (picture instanceof HTMLImageElement) return picture.currentSrc || picture.src;
  if (typeof picture === "string" || picture instanceof URL) return String(picture);
  throw new TypeError("a picture must be a Blob, an address, an <img> or a <canvas>");
}

function lastPart(path: string): string {
  return path.replace(/.*[/\\]/, "");
}
