//! The models that ship with Gazeprint. The site serves these folders, and native programs embed them.

/// The folders, the default first. A name never changes meaning.
pub const NAMES: [&str; 4] = ["gazeprint-1", "isp-senet-1", "isp-senet-2", "search-1"];
/// Each stands for the newest model of its kind.
pub const ALIASES: [(&str, &str); 3] =
    [("default", "gazeprint-1"), ("isp-senet", "isp-senet-2"), ("search", "search-1")];

/// The folder that a name or an alias stands for.
pub fn folder(name: &str) -> Option<&'static str> {
    let aliased = ALIASES.into_iter().find(|&(alias, _)| alias == name).map(|(_, folder)| folder);
    aliased.or(NAMES.into_iter().find(|&folder| folder == name))
}

/// A model's `model.json` and `weights.safetensors`.
pub fn files(name: &str) -> Option<[&'static [u8]; 2]> {
    macro_rules! embedded {
        ($($folder:literal),*) => {
            match folder(name)? {
                $($folder => Some([
                    include_bytes!(concat!($folder, "/model.json")),
                    include_bytes!(concat!($folder, "/weights.safetensors")),
                ]),)*
                _ => None,
            }
        };
    }
    embedded!("gazeprint-1", "isp-senet-1", "isp-senet-2", "search-1")
}

/// Whether `alias` stands for the model `name`, or did before there was a newer one.
pub fn has_meant(alias: &str, name: &str) -> bool {
    let kind = |name: &'static str| name.rsplit_once('-').map(|(kind, _)| kind);
    let newest = ALIASES.into_iter().find(|&(known, _)| known == alias).map(|(_, folder)| folder);
    let named = NAMES.into_iter().find(|&folder| folder == name);
    newest.zip(named).is_some_and(|(newest, named)| kind(newest) == kind(named))
}
