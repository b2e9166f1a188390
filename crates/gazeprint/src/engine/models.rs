//! Which model a job needs, and keeping it loaded.

use std::collections::VecDeque;
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use burn::prelude::Device;
use gazeprint_core::{ModelIdentity, Problem, Remedy};
use gazeprint_model::{BackboneConfig, Model};
use gazeprint_weights::{ALIASES, FREE_VIEWING, NAMES, SEARCH};

use super::encoder::Encoder;
use super::host::{Host, ModelSource};
use super::pipeline::Pipeline;
use super::support::Support;
use super::vision::Vision;

const MODELS_KEPT: usize = 4;

/// What the user has said about the model.
#[derive(Clone, Debug, Default)]
pub struct ModelChoice {
    /// For the average viewer and new profiles: the name of one of their own models, or of a built-in one.
    pub chosen: Option<String>,
    /// A profile does not bring its own model.
    pub is_required: bool,
}

impl ModelChoice {
    /// A model that is named is the one for every profile.
    pub fn named(chosen: Option<String>) -> Self {
        Self { is_required: chosen.is_some(), chosen }
    }
}

#[derive(Clone)]
struct Loaded {
    source: ModelSource,
    model: Arc<Model>,
    identity: ModelIdentity,
}

pub struct Engine<H: Host> {
    host: Arc<H>,
    device: Device,
    /// The newest first.
    models: VecDeque<Loaded>,
    /// The last one, whose weights the next model may share.
    encoder: Option<Arc<Encoder<H>>>,
}

impl<H: Host> Engine<H> {
    pub fn new(host: H, device: Device) -> Self {
        Self { host: Arc::new(host), device, models: VecDeque::new(), encoder: None }
    }

    pub fn host(&self) -> &H {
        &self.host
    }

    /// The model that a profile was made with; otherwise the chosen one; otherwise the built-in one for
    /// free viewing or, with `has_pictured_target`, for search.
    pub async fn pipeline(
        &mut self,
        choice: &ModelChoice,
        profile: Option<&ModelIdentity>,
        has_pictured_target: bool,
    ) -> Result<Pipeline<H>> {
        let loaded = self.choose(choice, profile, has_pictured_target).await?;
        if let Some(profile) =
            profile.filter(|profile| profile.weights_sha256 != loaded.identity.weights_sha256)
        {
            let cause = format!(
                "the profile was made with other weights ({profile}) than those of {}",
                loaded.identity
            );
            let remedy = if choice.is_required { Remedy::NoModel } else { Remedy::Model };
            bail!(Problem::new(cause, [remedy, Remedy::Rebuild]));
        }
        self.with_encoder(loaded).await
    }

    /// The same for calibrating. A rebuilt profile keeps its model, even if that has been trained anew.
    pub async fn pipeline_for(&mut self, choice: &ModelChoice, support: &Support) -> Result<Pipeline<H>> {
        let loaded = self.choose(choice, support.model.as_ref(), support.is_of_search()).await?;
        self.with_encoder(loaded).await
    }

    async fn choose(
        &mut self,
        choice: &ModelChoice,
        profile: Option<&ModelIdentity>,
        is_search: bool,
    ) -> Result<Loaded> {
        let chosen = choice.chosen.as_deref().map(|name| self.source(name)).transpose()?;
        let usual = ModelSource::BuiltIn(if is_search { SEARCH } else { FREE_VIEWING });
        match profile.filter(|_| !choice.is_required) {
            Some(profile) => self.model_of(profile, chosen).await,
            None => self.load(chosen.unwrap_or(usual)).await,
        }
    }

    async fn with_encoder(&mut self, Loaded { model, identity, .. }: Loaded) -> Result<Pipeline<H>> {
        let config = model.config();
        let shared =
            self.encoder.as_ref().filter(|last| last.backbone().fingerprint() == config.backbone_fingerprint);
        let encoder = match shared.and_then(|encoder| encoder.for_model(&model).ok()) {
            Some(encoder) => encoder,
            None => self.encoder(&config.backbone).await?.for_model(&model)?,
        };
        config.check_backbone(encoder.backbone().fingerprint(), encoder.backbone().channels())?;
        let encoder = Arc::new(encoder);
        Ok(Pipeline { model, identity, encoder })
    }

    /// Loads a backbone.
    pub async fn encoder(&mut self, config: &BackboneConfig) -> Result<Arc<Encoder<H>>> {
        // Two at once would double the memory.
        self.encoder = None;
        let encoder = Encoder::load(self.host.clone(), config).await?;
        Ok(self.encoder.insert(Arc::new(encoder)).clone())
    }

    fn source(&self, name: &str) -> Result<ModelSource> {
        if self.host.has_model(name) {
            return Ok(ModelSource::Own(name.into()));
        }
        gazeprint_weights::folder(name).map(ModelSource::BuiltIn).with_context(|| {
            let names = [&NAMES[..], &ALIASES.map(|(alias, _)| alias)].concat().join(", ");
            format!("{name} is neither a model's folder nor a built-in model ({names})")
        })
    }

    /// The model with the profile's weights, wherever it is at hand, or else the one in the place that the profile names.
    async fn model_of(&mut self, profile: &ModelIdentity, chosen: Option<ModelSource>) -> Result<Loaded> {
        let own = |name: &String| self.host.has_model(name).then(|| ModelSource::Own(name.clone()));
        let built_in = gazeprint_weights::folder(&profile.name).map(ModelSource::BuiltIn);
        let named = profile.folder.as_ref().map_or(built_in.clone(), own);
        for source in [own(&profile.weights_sha256), named.clone(), chosen, built_in].into_iter().flatten() {
            let loaded = self.load(source).await?;
            if loaded.identity.weights_sha256 == profile.weights_sha256 {
                return Ok(loaded);
            }
        }
        let missing = || Problem::new(format!("the profile needs the model {profile}"), [Remedy::Model]);
        self.load(named.ok_or_else(missing)?).await
    }

    async fn load(&mut self, source: ModelSource) -> Result<Loaded> {
        if let Some(loaded) = self.models.iter().find(|loaded| loaded.source == source) {
            return Ok(loaded.clone());
        }
        let (files, folder) = self.host.model(&source).await?;
        let place = folder.as_ref().map(|folder| format!(" in {folder}")).unwrap_or_default();
        let model =
            Model::load(files, &self.device).with_context(|| format!("cannot load the model{place}"))?;
        let identity = ModelIdentity { folder, ..model.identity() };
        self.models.push_front(Loaded { source, model: Arc::new(model), identity });
        self.models.truncate(MODELS_KEPT);
        Ok(self.models[0].clone())
    }
}
