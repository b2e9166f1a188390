// `cargo xtask pack` writes each file's address in the one form that bundlers follow.
export const files: Record<string, string>;
