//! The wasm side of the npm package. `package/src/gazeprint-npm.d.ts` declares it, and only the package
//! calls it.

mod drawing;
mod guide;

use anyhow::{Context, Result, anyhow, bail};
use futures::future::{Either, select};
use gazeprint_core::Profile;
use gazeprint_import::read_scanpaths;
use gazeprint_page::{Engine, Host};
use gazeprint_protocol::{Lesson, ModelUrls, Progress, Question};
use js_sys::{Function, Promise};
use serde::Serialize;
use serde::de::DeserializeOwned;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::{JsFuture, future_to_promise};

#[wasm_bindgen]
extern "C" {
    #[derive(Clone)]
    pub type Call;

    #[wasm_bindgen(method)]
    fn report(this: &Call, progress: JsValue);

    /// Resolves if the caller gives up.
    #[wasm_bindgen(method, getter)]
    fn cancelled(this: &Call) -> Promise;
}

#[wasm_bindgen]
#[derive(Clone)]
pub struct Core {
    engine: Engine,
    model: ModelUrls,
}

#[wasm_bindgen]
impl Core {
    /// `model` is a built-in model's name, or a folder's address.
    #[wasm_bindgen(constructor)]
    pub fn new(new_worker: Function, files: JsValue, backend: JsValue, model: &str) -> Result<Core, JsValue> {
        console_error_panic_hook::set_once();
        let host = Host::new(
            move || new_worker.call0(&JsValue::NULL).map(JsCast::unchecked_into),
            from_js(files).map_err(thrown)?,
        );
        let model = host.built_in_model(model).unwrap_or_else(|| host.model_in(model));
        Ok(Self { engine: Engine::new(host, from_js(backend).context("backend").map_err(thrown)?), model })
    }

    pub fn prepare(&self, call: Call) -> Promise {
        let Self { engine, model } = self.clone();
        promise(call.clone(), async move { engine.prepare(model, None, reporter(call)).await })
    }

    pub fn calibrate(&self, lesson: JsValue, call: Call) -> Promise {
        let Self { engine, model } = self.clone();
        promise(call.clone(), async move {
            engine.calibrate(model, from_js::<Lesson>(lesson)?, reporter(call)).await
        })
    }

    pub fn predict(&self, question: JsValue, call: Call) -> Promise {
        let Self { engine, model } = self.clone();
        promise(call.clone(), async move {
            let question: Question = from_js(question)?;
            let profile = question
                .profile
                .as_ref()
                .map(|json| Profile::read(unmarked(json)))
                .transpose()
                .context("viewer")?;
            // A profile brings its built-in model, as on the command line.
            let own = profile
                .filter(|profile| profile.model.folder.is_none())
                .and_then(|profile| engine.host.built_in_model(&profile.model.name));
            engine.predict(own.unwrap_or(model), question, reporter(call)).await
        })
    }

    pub fn dispose(&self) {
        self.engine.dispose();
    }
}

/// Without the byte-order mark that a file's text may still begin with.
fn unmarked(text: &str) -> &[u8] {
    text.trim_start_matches('\u{feff}').as_bytes()
}

/// The names of the pictures that a file of scanpaths needs.
#[wasm_bindgen(js_name = pictureNames)]
pub fn picture_names(scanpaths: &str, subject: Option<String>) -> Result<Vec<String>, JsValue> {
    let all = read_scanpaths(unmarked(scanpaths)).context("the list of scanpaths").map_err(thrown)?;
    let own = all
        .into_iter()
        .filter(|path| subject.as_ref().is_none_or(|subject| path.subject.to_string() == *subject));
    Ok(own.map(|path| path.name).collect())
}

fn promise<T: Serialize>(call: Call, work: impl Future<Output = Result<T>> + 'static) -> Promise {
    let racing = async move {
        let Either::Left((result, _)) = select(Box::pin(work), JsFuture::from(call.cancelled())).await else {
            bail!("cancelled")
        };
        to_js(&result?)
    };
    future_to_promise(async { racing.await.map_err(thrown) })
}

fn reporter(call: Call) -> impl Fn(Progress) {
    move |progress| call.report(to_js(&progress).unwrap_or_default())
}

fn from_js<T: DeserializeOwned>(value: JsValue) -> Result<T> {
    serde_wasm_bindgen::from_value(value)
        .map_err(|error| anyhow!("an argument is of the wrong kind ({error})"))
}

fn to_js(value: &impl Serialize) -> Result<JsValue> {
    value.serialize(&serde_wasm_bindgen::Serializer::json_compatible()).map_err(|error| anyhow!("{error}"))
}

fn thrown(error: anyhow::Error) -> JsValue {
    js_sys::Error::new(&format!("{error:#}")).into()
}
