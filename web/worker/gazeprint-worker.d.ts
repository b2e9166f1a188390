// What wasm-bindgen makes of src/lib.rs.
export default function init(source: { module_or_path: Promise<Response> }): Promise<unknown>;
export function start(role: unknown): void;
