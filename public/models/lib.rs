//! The models that ship with Gazeprint. The site serves these folders, and native programs embed them.

/// The folders, the default first. A name never changes meaning.
pub const NAMES: [&str; 2] = ["gazeprint-1", "isp-senet-1"];
/// Each stands for the newest model of its kind.
pub const ALIASES: [(&str, &str); 2] = [("default", "gazeprint-1"), ("isp-senet", "isp-senet-1")];

/// The folder that a name or an alias stands for.
pub fn folder(name: &str) -> Option<&'static str> {
    let aliased = ALIASES.into_iter().find(|&(alias, _)| alias == name).map(|(_, folder)| folder);
    aliased.or(NAMES.into_iter().find(|&folder| folder == name))
}

/// A model's `model.json` and `weights.safetensors`.
pub fn files(name: &str) -> Option<[&'static [u8]; 2]> {
    Some(match folder(name)? {
        "gazeprint-1" => {
            [include_bytes!("gazeprint-1/model.json"), include_bytes!("gazeprint-1/weights.safetensors")]
        }
        "isp-senet-1" => {
            [include_bytes!("isp-senet-1/model.json"), include_bytes!("isp-senet-1/weights.safetensors")]
        }
        _ => return None,
    })
}

/// Whether `alias` stands for the model `name`, or did before there was a newer one.
pub fn has_meant(alias: &str, name: &str) -> bool {
    let kind = |name: &'static str| name.rsplit_once('-').map(|(kind, _)| kind);
    let newest = ALIASES.into_iter().find(|&(known, _)| known == alias).map(|(_, folder)| folder);
    let named = NAMES.into_iter().find(|&folder| folder == name);
    newest.zip(named).is_some_and(|(newest, named)| kind(newest) == kind(named))
}
