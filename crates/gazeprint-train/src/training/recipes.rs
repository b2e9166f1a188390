//! What follows SE-Net, for each predictor. Both give `None` if the run paused.

use anyhow::Result;
use burn::prelude::Device;
use gazeprint_model::history::{Halves, StoredPrior};
use gazeprint_model::{Architecture, Bits, Trained};

use super::corpus::Corpus;
use super::history::HistoryStage;
use super::population::{self, Member};
use super::prediction::{PredictionStage, SeenViewers};
use super::trainer::Trainer;
use super::{prior, webcam};
use crate::config::{HistoryRecipe, IspRecipe, PriorSettings};

/// What every recipe starts from.
pub struct Ingredients<'a> {
    pub corpus: &'a Corpus,
    pub viewers: &'a SeenViewers,
    /// Each seen viewer's validation scanpaths, as SE-Net embeds them.
    pub validation_embeddings: &'a [Vec<Vec<f32>>],
    pub channels: usize,
    pub embedding_width: usize,
    pub seed: u64,
    pub device: &'a Device,
}

pub fn isp_senet(
    recipe: &IspRecipe,
    ingredients: &Ingredients,
    trainer: &mut Trainer,
) -> Result<Option<(Architecture, Trained)>> {
    let Ingredients { corpus, channels, embedding_width, .. } = *ingredients;
    eprintln!("Stage 2 of 3: the predictor, supervised");
    trainer.depend_on("supervised", (&recipe.predictor, &recipe.support_sizes, &recipe.supervised))?;
    let mut stage = PredictionStage { recipe, ingredients, self_critical: None };
    let predictor = trainer.initialise("predictor", |device| {
        recipe.predictor.init(channels, corpus.tasks.width(), embedding_width, device)
    });
    let Some(predictor) = trainer.run("supervised", &stage, predictor, &recipe.supervised.schedule)? else {
        return Ok(None);
    };

    eprintln!("Stage 3 of 3: the predictor, self-critical");
    trainer.depend_on("self_critical", &recipe.self_critical)?;
    stage.self_critical = Some(&recipe.self_critical);
    let predictor = trainer.run("self_critical", &stage, predictor, &recipe.self_critical.schedule)?;
    Ok(predictor.map(|predictor| {
        (Architecture::IspSenet(recipe.predictor.clone()), Trained::IspSenet(predictor.into()))
    }))
}

pub fn history(
    recipe: &HistoryRecipe,
    ingredients: &Ingredients,
    trainer: &mut Trainer,
) -> Result<Option<(Architecture, Trained)>> {
    let Ingredients { corpus, channels, device, .. } = *ingredients;
    eprintln!("Stage 2 of 3: the history-aware network");
    trainer.depend_on("history", (&recipe.network, &recipe.schedule))?;
    let network = trainer.initialise("history", |device| recipe.network.init(channels, device));
    let Some(network) =
        trainer.run("history", &HistoryStage { corpus, device }, network, &recipe.schedule)?
    else {
        return Ok(None);
    };

    eprintln!("Stage 3 of 3: the prior over viewers and webcams");
    let members = population::gather(ingredients, &network, recipe.prior.scanpaths)?;
    let lines = validate_prior(
        corpus,
        &members,
        &recipe.prior,
        &[(1, Halves::Both), (10, Halves::Both), (10, Halves::SeNet), (10, Halves::Tilt)],
    )?;
    lines.iter().for_each(|line| eprintln!("prior: validation {line}"));
    trainer.results.insert("prior".into(), lines.into());
    let prior = prior::fit(&members.iter().collect::<Vec<_>>(), &recipe.prior)?;
    let prior =
        StoredPrior::new(&prior, &webcam::fit(ingredients, &network, recipe.simulated_webcams)?, device);
    Ok(Some((Architecture::History(recipe.network.clone()), Trained::History(network.into(), prior.into()))))
}

/// A line about the personal gain in each of `trials`.
fn validate_prior(
    corpus: &Corpus,
    members: &[Member],
    settings: &PriorSettings,
    trials: &[(usize, Halves)],
) -> Result<Vec<String>> {
    let line = |((shots, halves), bits): (&(usize, Halves), Vec<[Bits; 2]>)| {
        let gains = |wanted: &dyn Fn(usize) -> bool| {
            let [personal, average] = [0, 1].map(|side| {
                let chosen = bits.iter().zip(members).filter(|(_, member)| wanted(member.folder));
                chosen.map(|(bits, _)| bits[side]).sum::<Bits>().per_fixation()
            });
            std::array::from_fn::<_, 4, _>(|part| personal[part] - average[part])
        };
        let by_folder = corpus
            .data
            .iter()
            .enumerate()
            .map(|(index, data)| (&data.name, gains(&|folder| folder == index)[3]));
        let by_folder: Vec<_> = by_folder
            .filter(|(_, gain)| gain.is_finite())
            .map(|(name, gain)| format!("{name} {gain:.3}"))
            .collect();
        let [location, duration, stop, total] = gains(&|_| true);
        let half = match halves {
            Halves::Both => "",
            Halves::SeNet => ", SE-Net alone",
            Halves::Tilt => ", the tilt alone",
        };
        format!(
            "{shots}-shot{half}: gain {total:.4} bits (location {location:.3}, duration {duration:.3}, stop {stop:.3}; {})",
            by_folder.join(", ")
        )
    };
    Ok(trials.iter().zip(prior::validate(members, settings, trials)?).map(line).collect())
}
