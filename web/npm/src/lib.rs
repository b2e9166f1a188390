//! The wasm side of the npm package. `package/src/gazeprint-npm.d.ts` declares it, and only the package
//! calls it.

mod drawing;
mod guide;

use anyhow::{Context, Result, bail, ensure};
use futures::future::{Either, select};
use gazeprint_core::{Problem, Profile, Remedy, Setup, Viewing};
use gazeprint_import::{Options, Placement, Source, read};
use gazeprint_logic::remedies;
use gazeprint_page::{Engine, Host};
use gazeprint_protocol::{
    CalibrateRequest, Gaze, Models, PictureUrl, PictureUrls, PredictRequest, PrepareRequest, Progress,
    TargetUrl, Viewer, from_js, to_js,
};
use js_sys::{Function, Promise};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::json;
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

#[derive(Deserialize)]
struct CalibrateArguments {
    /// The text of a file.
    gaze: String,
    subject: Option<String>,
    setup: Setup,
    pictures: PictureUrls,
    targets: PictureUrls,
}

#[derive(Deserialize)]
struct PredictArguments {
    picture: PictureUrl,
    target: Option<PictureUrl>,
    /// The text of a profile's file.
    profile: Option<String>,
    viewport: Option<String>,
    seconds: Option<f64>,
    samples: Option<usize>,
    seed: u32,
}

#[wasm_bindgen]
#[derive(Clone)]
pub struct Core {
    engine: Engine,
    models: Models,
}

#[wasm_bindgen]
impl Core {
    /// `model` is a built-in model's name, or a folder's address.
    #[wasm_bindgen(constructor)]
    pub fn new(
        new_worker: Function,
        files: JsValue,
        backend: JsValue,
        model: Option<String>,
    ) -> Result<Core, JsValue> {
        console_error_panic_hook::set_once();
        let host = Host::new(
            move || new_worker.call0(&JsValue::NULL).map(JsCast::unchecked_into),
            argument(files).map_err(thrown)?,
        );
        let folder = model.iter().filter(|name| gazeprint_weights::folder(name).is_none());
        let own = folder.map(|folder| (folder.clone(), host.model_in(folder))).collect();
        let engine = Engine::new(host, argument(backend).context("backend").map_err(thrown)?);
        Ok(Self { engine, models: Models { chosen: model, is_required: false, own } })
    }

    pub fn prepare(&self, call: Call) -> Promise {
        let Self { engine, models } = self.clone();
        promise(call.clone(), remedies::package, async move {
            engine.prepare(models, PrepareRequest::default(), reporter(call)).await
        })
    }

    pub fn calibrate(&self, arguments: JsValue, call: Call) -> Promise {
        let Self { engine, models } = self.clone();
        promise(call.clone(), remedies::package, async move {
            let CalibrateArguments { gaze, subject, setup, pictures, targets } = argument(arguments)?;
            let study = read(&[Source::from_bytes("", gaze.as_bytes())], &Options::default());
            let study = study.context("the list of scanpaths")?;
            ensure!(!study.is_empty(), "the list of scanpaths: there are no scanpaths in it");
            let notes = study.notes().to_vec();
            let gaze = Gaze::Study {
                study: study.into(),
                subject,
                placement: Placement::default(),
                skips_missing: false,
            };
            let request = CalibrateRequest { gaze, setup, pictures, targets };
            let calibrated = engine.calibrate(models, request, reporter(call)).await?;
            let warnings =
                notes.iter().chain(&calibrated.warnings).map(|warning| warning.message(remedies::package));
            // As text, its 32-bit numbers keep the digits that the file has.
            Ok(json!({"json": calibrated.profile.write()?, "warnings": Vec::from_iter(warnings)}))
        })
    }

    pub fn predict(&self, arguments: JsValue, call: Call) -> Promise {
        let Self { engine, models } = self.clone();
        promise(call.clone(), remedies::package_prediction, async move {
            let PredictArguments { picture, target, profile, viewport, seconds, samples, seed } =
                argument(arguments)?;
            let profile = profile.as_deref().map(Profile::parse).transpose().context("viewer")?;
            let seconds =
                seconds.or(profile.as_ref().map(Profile::seconds)).unwrap_or(Viewing::default().seconds);
            let viewer = profile.map_or(Viewer::Average(None), |profile| Viewer::Profile(profile.into()));
            let screenful = viewport.as_deref().map(str::parse).transpose().context("viewport")?;
            let target = target.map(|picture| TargetUrl { picture, part: None });
            let request = PredictRequest { picture, target, viewer, screenful, seconds, samples, seed };
            engine.predict(models, request, reporter(call)).await
        })
    }

    pub fn dispose(&self) {
        self.engine.dispose();
    }
}

type Wording = fn(&Remedy) -> Option<String>;

fn promise<T: Serialize>(
    call: Call,
    wording: Wording,
    work: impl Future<Output = Result<T>> + 'static,
) -> Promise {
    let racing = async move {
        let Either::Left((result, _)) = select(Box::pin(work), JsFuture::from(call.cancelled())).await else {
            bail!("cancelled")
        };
        Ok(to_js(&result?))
    };
    future_to_promise(async move { racing.await.map_err(|error| worded(&error, wording)) })
}

fn reporter(call: Call) -> impl Fn(Progress) {
    move |progress| call.report(to_js(&progress))
}

fn argument<T: DeserializeOwned>(value: JsValue) -> Result<T> {
    from_js(value).context("an argument is of the wrong kind")
}

fn worded(error: &anyhow::Error, wording: Wording) -> JsValue {
    js_sys::Error::new(&Problem::of(error).message(wording)).into()
}

fn thrown(error: anyhow::Error) -> JsValue {
    worded(&error, |_| None)
}
