//! Sharing work among the cores. A page without cross-origin isolation has no shared memory, so wasm has one.

/// `work`'s results, in the order of `items`.
pub fn in_parallel<Item: Send, Output: Send>(
    items: impl IntoIterator<Item = Item>,
    work: impl Fn(Item) -> Output + Sync,
) -> Vec<Output> {
    #[cfg(not(target_family = "wasm"))]
    {
        use rayon::prelude::*;
        Vec::from_iter(items).into_par_iter().with_max_len(1).map(&work).collect()
    }
    #[cfg(target_family = "wasm")]
    items.into_iter().map(work).collect()
}
