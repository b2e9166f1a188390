use gazeprint_model::senet::mean_embedding;
use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;

/// The frozen SE-Net's embeddings of the seen viewers.
pub struct SeenViewers {
    /// For each viewer, the embedding of each training scanpath, and of each validation one.
    pub scanpaths: Vec<Vec<Vec<f32>>>,
    pub validation: Vec<Vec<Vec<f32>>>,
    pub means: Vec<Vec<f32>>,
}

impl SeenViewers {
    pub fn new(scanpaths: Vec<Vec<Vec<f32>>>, validation: Vec<Vec<Vec<f32>>>) -> Self {
        let means = scanpaths.iter().map(|own| mean_embedding(own.iter().map(Vec::as_slice))).collect();
        Self { scanpaths, validation, means }
    }

    /// The mean of a random support set, as noisy as a new viewer's. With no sizes, of every scanpath.
    pub fn draw(&self, viewer: usize, support_sizes: &[usize], random: &mut ChaCha8Rng) -> Vec<f32> {
        match support_sizes.choose(random) {
            Some(&size) => mean_embedding(self.scanpaths[viewer].sample(random, size).map(Vec::as_slice)),
            None => self.means[viewer].clone(),
        }
    }
}
