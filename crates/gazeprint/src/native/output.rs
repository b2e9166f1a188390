//! Where results go. No result replaces an input, and only a viewer's whole profile replaces theirs.

use std::collections::HashSet;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use gazeprint_core::{Profile, Scanpath, Subject, fixation_table, stream_scanpaths};
use gazeprint_files::{check_writable, destination, is_input, stream_atomically};

use super::notices::warn;
use super::recordings::read_profile;

type Writing<'a> = &'a dyn Fn(&mut dyn Write) -> std::io::Result<()>;

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Json,
    Csv,
    Png,
    Svg,
    Npy,
    Html,
}

impl Format {
    pub const TABLES: &[Self] = &[Self::Json, Self::Csv];
    pub const PLOTS: &[Self] = &[Self::Png, Self::Svg];

    fn ending(self) -> &'static str {
        match self {
            Self::Json => "json",
            Self::Csv => "csv",
            Self::Png => "png",
            Self::Svg => "svg",
            Self::Npy => "npy",
            Self::Html => "html",
        }
    }
}

pub struct Output {
    /// `None` is standard output.
    pub file: Option<PathBuf>,
    pub format: Format,
}

impl Output {
    /// The file's ending chooses among `formats`. Without one it is the first.
    pub fn new(file: Option<&Path>, formats: &[Format]) -> Result<Self> {
        let format = match file.and_then(|file| Some((file, file.extension()?))) {
            Some((file, _)) if file.is_dir() => formats[0],
            Some((file, ending)) => *formats
                .iter()
                .find(|format| ending.eq_ignore_ascii_case(format.ending()))
                .with_context(|| must_end(file, formats))?,
            None => formats[0],
        };
        Ok(Self { file: file.map(Path::to_owned), format })
    }

    /// For a result that is only written if it is asked for.
    pub fn optional(file: &Option<PathBuf>, formats: &[Format]) -> Result<Option<Self>> {
        file.as_deref().map(|file| Self::new(Some(file), formats)).transpose()
    }

    /// One for each of the pictures called `names`, or none. Several give FILE-PICTURE.ENDING each.
    pub fn for_each(file: &Option<PathBuf>, names: &[String], formats: &[Format]) -> Result<Vec<Self>> {
        let Some(file) = file else { return Ok(Vec::new()) };
        let ending = file.extension().with_context(|| must_end(file, formats))?;
        let stem = |path: &Path| path.with_extension("").to_string_lossy().into_owned();
        let of_picture = |name: &String| match names.len() {
            1 => file.to_owned(),
            _ => format!("{}-{}.{}", stem(file), stem(name.as_ref()).replace('/', "-"), ending.display())
                .into(),
        };
        names.iter().map(|name| Self::new(Some(&of_picture(name)), formats)).collect()
    }

    /// Whether a result that is no profile may go here. Inputs that are opened later count from then on.
    pub fn check(&self) -> Result<()> {
        match self.profile_here()? {
            Some(old) => bail!(
                "{} is the profile of viewer {}, and would be lost; choose another name",
                self,
                old.subject
            ),
            None => Ok(()),
        }
    }

    pub fn write(&self, writing: Writing) -> Result<()> {
        self.check()?;
        self.write_unchecked(writing)
    }

    pub fn write_bytes(&self, bytes: &[u8]) -> Result<()> {
        self.write(&|output| output.write_all(bytes))
    }

    pub fn write_scanpaths(&self, scanpaths: &[Scanpath]) -> Result<()> {
        if self.format == Format::Json {
            return self.write(&|output| stream_scanpaths(scanpaths, output));
        }
        if scanpaths.iter().any(|path| path.start.is_some() || path.search.bbox.is_some()) {
            warn(
                "a table has no place for where the eye started or a target lay; JSON keeps them".to_owned(),
            );
        }
        self.write(&|output| fixation_table(scanpaths).write_csv(output))
    }

    /// Whether the profile of `subject`, to be made from `scanpaths`, may go here. Returns the one that it would replace.
    pub fn check_for_profile<'a>(
        &self,
        subject: &Subject,
        scanpaths: impl Iterator<Item = &'a Scanpath> + Clone,
    ) -> Result<Option<Profile>> {
        let old = self.profile_here()?;
        if let Some(old) = old.as_ref().filter(|old| !is_same_viewer(old, subject, scanpaths)) {
            bail!(
                "{self} is the profile of another viewer ({}), and would be lost; choose another name",
                old.subject
            );
        }
        Ok(old)
    }

    /// `is_whole` says that no trial was left out of it.
    pub fn write_profile(&self, profile: &Profile, is_whole: bool) -> Result<()> {
        let scanpaths = profile.support.iter().map(|support| &support.scanpath);
        if let Some(old) = self.check_for_profile(&profile.subject, scanpaths.clone())?
            && (!is_whole || profile.support.is_empty())
        {
            let kept = HashSet::<_>::from_iter(scanpaths.map(Scanpath::stimulus));
            let lost =
                old.support.iter().filter(|support| !kept.contains(&support.scanpath.stimulus())).count();
            ensure!(
                lost == 0,
                "{self} is left as it was, since a partial or empty profile would replace it and lose {lost} of its scanpaths"
            );
        }
        let json = profile.write()?;
        self.write_unchecked(&|output| output.write_all(json.as_bytes()))
    }

    /// It is an error if nothing may be written here.
    fn profile_here(&self) -> Result<Option<Profile>> {
        let Some(file) = &self.file else { return Ok(None) };
        let file = check_writable(file)?;
        ensure!(!is_input(&file), "{self} is also an input and would be lost; choose another name");
        read_profile(&file).with_context(|| format!("{self} may be a profile, and is left as it was"))
    }

    fn write_unchecked(&self, writing: Writing) -> Result<()> {
        if let Some(file) = &self.file {
            return stream_atomically(file, writing);
        }
        match writing(&mut std::io::stdout().lock()) {
            // The reader, such as `head`, has all it wants.
            Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
            result => result.context("cannot write to standard output"),
        }
    }
}

impl std::fmt::Display for Output {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.file.as_deref().unwrap_or("standard output".as_ref()).display().fmt(f)
    }
}

fn must_end(file: &Path, formats: &[Format]) -> String {
    let endings = Vec::from_iter(formats.iter().map(|format| format.ending()));
    format!("cannot write {}; its name must end in .{}", file.display(), endings.join(" or ."))
}

/// Checks them all, and that no two are one file.
pub fn check_all<'a>(outputs: impl IntoIterator<Item = &'a Output>) -> Result<()> {
    let mut files = HashSet::new();
    for output in outputs {
        output.check()?;
        let is_new =
            output.file.as_deref().map(destination).transpose()?.is_none_or(|file| files.insert(file));
        ensure!(is_new, "two results would be written to the same file, {output}; rename one");
    }
    Ok(())
}

/// Viewers whom no file names are told apart by their gaze, with or without its starting fixation.
pub(super) fn is_same_viewer<'a>(
    old: &Profile,
    subject: &Subject,
    scanpaths: impl Iterator<Item = &'a Scanpath> + Clone,
) -> bool {
    if old.subject != Subject::UNNAMED.into() {
        return old.subject == *subject;
    }
    old.support
        .iter()
        .map(|support| &support.scanpath.fixations)
        .all(|old| scanpaths.clone().any(|new| new.fixations.ends_with(old) || old.ends_with(&new.fixations)))
}
