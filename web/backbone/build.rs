//! Burn's WebGPU backend has thousands of static constructors. Unless their function is exported, the linker runs them all on
//! every call from JavaScript, down to each allocation. `worker.js` runs them once.

fn main() {
    if std::env::var("CARGO_CFG_TARGET_ARCH").is_ok_and(|architecture| architecture == "wasm32") {
        println!("cargo::rustc-link-arg-cdylib=--export=__wasm_call_ctors");
    }
    println!("cargo::rerun-if-changed=build.rs");
}
