//! What the browser keeps between visits, in IndexedDB. `docs/formats.md` gives the layout, and a change
//! to it needs a new version and a migration.

use anyhow::{Result, anyhow, ensure};
use idb::{Database, ObjectStore, TransactionMode};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use wasm_bindgen::JsValue;

const NAME: &str = "gazeprint";
const VERSION: u32 = 1;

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

impl Record for StoredProfile {
    const STORE: &'static str = "profiles";
}

impl Record for StoredPictures {
    const STORE: &'static str = "pictures";
}

impl Record for StoredModel {
    const STORE: &'static str = "models";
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
        let stores =
            [StoredProfile::STORE, StoredPictures::STORE, StoredModel::STORE].map(ObjectStore::builder);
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
    Ok(value)
}
