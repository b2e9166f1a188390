//! Which model a job needs, and keeping it loaded.

use std::collections::VecDeque;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use burn::prelude::Device;
use gazeprint_core::{ModelIdentity, Problem, Remedy};
use gazeprint_model::{BackboneConfig, Model, Precision};
use gazeprint_weights::{ALIASES, FREE_VIEWING, NAMES, SEARCH};

use super::encoder::Encoder;
use super::host::{Host, ModelSource};
use super::pipeline::Pipeline;

const MODELS_KEPT: usize = 4;

/// What the user has said about the model.
#[derive(Clone, Debug, Default)]
pub struct ModelChoice {
    /// For the average viewer and new profiles: the name of one of their own models, or of a built-in one.
    pub chosen: Option<String>,
    /// A profile does not bring its own model.
    pub is_required: bool,
}

#[derive(Clone)]
struct Loaded {
    source: ModelSource,
    model: Arc<Model>,
    identity: ModelIdentity,
}

pub struct Engine<H> {
    host: Arc<H>,
    device: Device,
    precision: Precision,
    /// The newest first.
    models: VecDeque<Loaded>,
    /// The last one, whose weights the next model may share.
    encoder: Option<Arc<Encoder<H>>>,
}

impl<H: Host> Engine<H> {
    pub fn new(host: H, precision: Precision, device: Device) -> Self {
        Self { host: Arc::new(host), device, precision, models: VecDeque::new(), encoder: None }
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
        let chosen = choice.chosen.as_deref().map(|name| self.source(name)).transpose()?;
        let usual = ModelSource::BuiltIn(if has_pictured_target { SEARCH } else { FREE_VIEWING });
        let Loaded { model, identity, .. } = match profile.filter(|_| !choice.is_required) {
            Some(profile) => self.model_of(profile, chosen).await?,
            None => self.load(chosen.unwrap_or(usual)).await?,
        };
        if let Some(profile) = profile.filter(|profile| profile.weights_sha256 != identity.weights_sha256) {
            let cause =
                format!("the profile was made with other weights ({profile}) than those of {identity}");
            bail!(Problem::new(cause, [Remedy::NoModel, Remedy::Rebuild]));
        }
        let config = model.config();
        let shared =
            self.encoder.as_ref().filter(|last| last.backbone().fingerprint() == config.backbone_fingerprint);
        let encoder = match shared.and_then(|last| last.reconfigured(&config.backbone)) {
            Some(encoder) => Arc::new(encoder),
            None => self.encoder(&config.backbone).await?,
        };
        config.check_backbone(encoder.backbone())?;
        Ok(Pipeline { model, identity, encoder })
    }

    /// Loads a backbone.
    pub async fn encoder(&mut self, config: &BackboneConfig) -> Result<Arc<Encoder<H>>> {
        // Two at once would double the memory, which wasm never gives back.
        self.encoder = None;
        let encoder = Encoder::load(self.host.clone(), config, self.precision, &self.device).await?;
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

    /// A name proves nothing, so each place is tried until the weights are the profile's.
    async fn model_of(&mut self, profile: &ModelIdentity, chosen: Option<ModelSource>) -> Result<Loaded> {
        let fits = |loaded: &Loaded| loaded.identity.weights_sha256 == profile.weights_sha256;
        if let Some(loaded) = self.models.iter().find(|loaded| fits(loaded)) {
            return Ok(loaded.clone());
        }
        let own =
            profile.folder.iter().chain([&profile.weights_sha256]).filter(|name| self.host.has_model(name));
        let built_in = gazeprint_weights::folder(&profile.name).map(ModelSource::BuiltIn);
        let sources = Vec::from_iter(own.cloned().map(ModelSource::Own).chain(built_in).chain(chosen));
        for source in sources {
            let loaded = self.load(source).await?;
            if fits(&loaded) {
                return Ok(loaded);
            }
        }
        let is_replaced = profile.folder.as_ref().is_some_and(|folder| self.host.has_model(folder));
        ensure!(
            !is_replaced,
            Problem::new(
                format!(
                    "the profile was made with other weights ({profile}) than its model's folder now holds"
                ),
                [Remedy::Model, Remedy::Rebuild]
            )
        );
        bail!(Problem::new(format!("the profile needs the model {profile}"), [Remedy::Model]))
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
