//! What the browser keeps between visits, in IndexedDB. `docs/formats.md` gives the layout, and a change
//! to it needs a new version and a migration.

use anyhow::{Result, anyhow, ensure};
use gazeprint_core::{Area, Screenful};
use idb::{Database, ObjectStore, TransactionMode};
use leptos::task::spawn_local;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use wasm_bindgen::prelude::*;
use web_sys::{BroadcastChannel, MessageEvent};

const NAME: &str = "gazeprint";
const VERSION: u32 = 2;
/// Version 2 added the last three.
const STORES: [&str; 6] = ["profiles", "pictures", "models", "gallery", "notes", "choices"];

thread_local! {
    /// Each message names a store that has changed. Its sender does not get it.
    static OTHER_TABS: Option<BroadcastChannel> = BroadcastChannel::new(NAME).ok();
}

pub trait Record: Serialize + DeserializeOwned {
    const STORE: &'static str;
}

#[derive(Serialize, Deserialize)]
pub struct StoredProfile {
    pub id: String,
    pub json: String,
}

/// Those of the profile with the same key.
#[derive(Serialize, Deserialize)]
pub struct StoredPictures(pub Vec<StoredFile>);

#[derive(Serialize, Deserialize)]
pub struct StoredFile {
    pub name: String,
    #[serde(with = "serde_bytes")]
    pub bytes: Vec<u8>,
}

#[derive(Serialize, Deserialize)]
pub struct StoredModel {
    pub name: String,
    pub weights_sha256: String,
    #[serde(with = "serde_bytes")]
    pub config: Vec<u8>,
    #[serde(with = "serde_bytes")]
    pub weights: Vec<u8>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct StoredNotes {
    /// Its `Photo::key`.
    pub picture: String,
    /// `None` is the usual one.
    pub screenful: Option<Screenful>,
    pub areas: Vec<Area>,
}

/// Under `model`, the chosen model's key. `None` is the built-in ones.
#[derive(Serialize, Deserialize)]
pub struct StoredChoice(pub Option<String>);

impl Record for StoredProfile {
    const STORE: &'static str = STORES[0];
}

impl Record for StoredPictures {
    const STORE: &'static str = STORES[1];
}

impl Record for StoredModel {
    const STORE: &'static str = STORES[2];
}

impl Record for StoredFile {
    const STORE: &'static str = STORES[3];
}

impl Record for StoredNotes {
    const STORE: &'static str = STORES[4];
}

impl Record for StoredChoice {
    const STORE: &'static str = STORES[5];
}

/// Ids sort by age.
pub fn new_id() -> String {
    format!("{:015}-{:09}", js_sys::Date::now(), (1e9 * js_sys::Math::random()) as u32)
}

/// Runs `load` now, and whenever another tab has changed the store of `R`.
pub fn follow<R: Record, Loading: Future<Output = ()> + 'static>(load: impl Fn() -> Loading + 'static) {
    spawn_local(load());
    let listener = Closure::<dyn Fn(MessageEvent)>::new(move |event: MessageEvent| {
        if event.data() == R::STORE {
            spawn_local(load());
        }
    });
    let listener = listener.into_js_value();
    OTHER_TABS.with(|tabs| {
        tabs.as_ref().map(|tabs| tabs.add_event_listener_with_callback("message", listener.unchecked_ref()))
    });
}

pub async fn keys<R: Record>() -> Result<Vec<String>> {
    let keys = within::<R, _>(TransactionMode::ReadOnly, async |store| store.get_all_keys(None, None)?.await)
        .await?;
    Ok(keys.iter().filter_map(JsValue::as_string).collect())
}

/// In the order of their keys. Each is decoded separately, so a damaged one fails alone.
pub async fn all<R: Record>() -> Result<Vec<Result<R>>> {
    let values =
        within::<R, _>(TransactionMode::ReadOnly, async |store| store.get_all(None, None)?.await).await?;
    Ok(values.into_iter().map(decode).collect())
}

pub async fn get<R: Record>(key: &str) -> Result<Option<R>> {
    let value =
        within::<R, _>(TransactionMode::ReadOnly, async |store| store.get(JsValue::from(key))?.await).await?;
    value.map(decode).transpose()
}

pub async fn put<R: Record>(key: &str, record: &R) -> Result<()> {
    let value = serde_wasm_bindgen::to_value(record).map_err(|error| anyhow!("{error}"))?;
    within::<R, _>(TransactionMode::ReadWrite, async |store| store.put(&value, Some(&key.into())).map(drop))
        .await
}

pub async fn delete<R: Record>(key: &str) -> Result<()> {
    within::<R, _>(TransactionMode::ReadWrite, async |store| store.delete(JsValue::from(key)).map(drop)).await
}

fn decode<R: Record>(value: JsValue) -> Result<R> {
    serde_wasm_bindgen::from_value(value).map_err(|_| anyhow!("its record is damaged"))
}

/// The connection is closed each time, so that no tab holds up a later version's migration.
async fn within<R: Record, T>(
    mode: TransactionMode,
    action: impl AsyncFnOnce(ObjectStore) -> Result<T, idb::Error>,
) -> Result<T> {
    let attempt = async {
        let stores = STORES.map(ObjectStore::builder);
        let builder = Database::builder(NAME).version(VERSION);
        let database = stores
            .into_iter()
            .fold(builder, |builder, store| builder.add_object_store(store))
            .build()
            .await?;
        let transaction = database.transaction(&[R::STORE], mode)?;
        database.close();
        let value = action(transaction.object_store(R::STORE)?).await?;
        // Full storage shows only here, as an aborted transaction.
        Ok((value, mode == TransactionMode::ReadOnly || transaction.await?.is_committed()))
    };
    let (value, is_whole) =
        attempt.await.map_err(|_: idb::Error| anyhow!("this browser's storage is full or switched off"))?;
    ensure!(is_whole, "this browser's storage is full");
    if mode == TransactionMode::ReadWrite {
        OTHER_TABS.with(|tabs| tabs.as_ref().map(|tabs| tabs.post_message(&R::STORE.into())));
    }
    Ok(value)
}
