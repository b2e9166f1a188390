//! The sample pictures. On a metered connection, all but the first wait until they are wanted.

use anyhow::{Context, Result};
use futures::future::join_all;
use gazeprint_core::ManifestEntry;
use gazeprint_page::{Photo, SAMPLES_FOLDER};
use leptos::prelude::*;
use leptos::task::spawn_local;

use crate::state::EngineHandle;

#[derive(Clone)]
enum Sample {
    Waiting,
    Arriving,
    Here(Photo),
    Failed(String),
}

#[derive(Clone, Copy)]
pub struct Samples {
    engine: EngineHandle,
    all: RwSignal<Vec<(ManifestEntry, Sample)>>,
    pub are_wanted: RwSignal<bool>,
}

impl Samples {
    pub fn new(engine: EngineHandle) -> Self {
        let is_metered = document().document_element().is_some_and(|page| page.has_attribute("data-metered"));
        Self { engine, all: RwSignal::default(), are_wanted: RwSignal::new(!is_metered) }
    }

    pub fn get(self) -> Vec<Photo> {
        let all = self.all.read();
        all.iter()
            .filter_map(
                |(_, sample)| if let Sample::Here(photo) = sample { Some(photo.clone()) } else { None },
            )
            .collect()
    }

    /// Why the first of those that are missing is.
    pub fn failure(self) -> Option<String> {
        self.all
            .read()
            .iter()
            .find_map(|(_, sample)| if let Sample::Failed(why) = sample { Some(why.clone()) } else { None })
    }

    /// The first that can be had.
    pub async fn load_first(self) -> Result<Photo> {
        let entries = self.engine.get_value().host.manifest(SAMPLES_FOLDER).await?;
        let count = entries.len();
        self.all.set(entries.into_iter().map(|entry| (entry, Sample::Waiting)).collect());
        for index in 0..count {
            self.load(index).await;
            if let Some(photo) = untrack(|| self.get()).pop() {
                return Ok(photo);
            }
        }
        None.context(untrack(|| self.failure()).unwrap_or_default())
    }

    pub fn load_the_rest_when(self, is_settled: impl Fn() -> bool + 'static) {
        let is_due = Memo::new(move |_| self.are_wanted.get() && !self.get().is_empty());
        Effect::new(move || {
            if is_settled() && is_due.get() {
                self.load_each(|sample| matches!(sample, Sample::Waiting));
            }
        });
    }

    pub fn try_again(self) {
        self.load_each(|sample| matches!(sample, Sample::Failed(_)));
    }

    fn load_each(self, is_wanted: fn(&Sample) -> bool) {
        let all = self.all.get_untracked();
        let wanted = (0..all.len()).filter(|&index| is_wanted(&all[index].1));
        let loading = join_all(wanted.map(|index| self.load(index)));
        spawn_local(async move { drop(loading.await) });
    }

    fn load(self, index: usize) -> impl Future<Output = ()> {
        self.all.write()[index].1 = Sample::Arriving;
        let (entry, host) = (self.all.read_untracked()[index].0.clone(), self.engine.get_value().host);
        async move {
            let photo = Photo::download(&host, SAMPLES_FOLDER, entry).await;
            let sample = photo.map_or_else(|error| Sample::Failed(format!("{error:#}")), Sample::Here);
            self.all.write().get_mut(index).into_iter().for_each(|place| place.1 = sample.clone());
        }
    }
}
