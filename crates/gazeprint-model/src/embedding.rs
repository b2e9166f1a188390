/// A viewer's embedding: the mean of their scanpaths'.
pub fn mean_embedding<'a>(embeddings: impl IntoIterator<Item = &'a [f32]>) -> Vec<f32> {
    let mut sums = Vec::new();
    let mut count = 0.0;
    for embedding in embeddings {
        sums.resize(embedding.len(), 0.0);
        for (sum, &value) in sums.iter_mut().zip(embedding) {
            *sum += f64::from(value);
        }
        count += 1.0;
    }
    sums.into_iter().map(|sum| (sum / count) as f32).collect()
}
