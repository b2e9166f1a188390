// What wasm-bindgen makes of src/lib.rs.
export default function init(source: { module_or_path: Promise<Response> }): Promise<{ __wasm_call_ctors(): void }>;
export function start(role: unknown): void;
