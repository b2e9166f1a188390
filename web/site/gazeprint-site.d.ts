// What wasm-bindgen makes of src/main.rs.
export default function init(source: { module_or_path: Promise<Response> }): Promise<unknown>;
