//! Reading and writing whole files.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{BufWriter, Read, Write};
use std::path::{Component, Path, PathBuf};
use std::sync::{Mutex, OnceLock, PoisonError};

use anyhow::{Context, Result, ensure};

/// `GAZEPRINT_CACHE`, or `gazeprint` in the user's cache folder.
pub fn cache_folder() -> Result<PathBuf> {
    std::env::var_os("GAZEPRINT_CACHE")
        .filter(|folder| !folder.is_empty())
        .map(PathBuf::from)
        .or_else(|| Some(dirs::cache_dir()?.join("gazeprint")))
        .context("this user has no cache folder; name one in GAZEPRINT_CACHE")
}

/// The files that this process has read or will read, once `track_inputs` has asked for them.
static INPUTS: OnceLock<Mutex<HashSet<PathBuf>>> = OnceLock::new();

/// For a program that must not write over what it reads.
pub fn track_inputs() {
    INPUTS.get_or_init(Mutex::default);
}

/// For a file that is read later, or not through `read`.
pub fn note_input(path: &Path) {
    if let Some(inputs) = INPUTS.get() {
        inputs.lock().unwrap_or_else(PoisonError::into_inner).extend(path.canonicalize());
    }
}

pub fn is_input(path: &Path) -> bool {
    let inputs = INPUTS.get().zip(destination(path).ok().filter(|path| path.is_file()));
    inputs.is_some_and(|(inputs, path)| inputs.lock().unwrap_or_else(PoisonError::into_inner).contains(&path))
}

/// The file that writing to `path` would replace: links are followed, and so is `..` after a folder that is yet to be made.
pub fn destination(path: &Path) -> Result<PathBuf> {
    let mut resolved = PathBuf::new();
    for part in std::path::absolute(path)?.components() {
        match part {
            Component::ParentDir => _ = resolved.pop(),
            part => resolved.push(part),
        }
        resolved = resolved.canonicalize().unwrap_or(resolved);
    }
    Ok(resolved)
}

/// Finds out before a long job whether its result can be written. Returns `destination`.
pub fn check_writable(path: &Path) -> Result<PathBuf> {
    let attempt = || {
        let path = destination(path)?;
        ensure!(!path.is_dir(), "it is a folder; give a file's name");
        ensure!(!path.metadata().is_ok_and(|old| old.permissions().readonly()), "it is write-protected");
        tempfile::tempfile_in(path.ancestors().skip(1).find(|folder| folder.exists()).unwrap_or(&path))?;
        Ok(path)
    };
    match path.exists() && !path.is_file() && !path.is_dir() {
        // A device or a pipe, such as /dev/stdout.
        true => Ok(path.to_owned()),
        false => attempt().with_context(|| format!("cannot write {}", path.display())),
    }
}

/// Reads a whole file of at most `limit` bytes.
pub fn read(path: &Path, limit: usize) -> Result<Vec<u8>> {
    note_input(path);
    let attempt = || {
        let file = File::open(path)?;
        let fits = |length: u64| {
            ensure!(length <= limit as u64, "it is over the limit of {} MB", limit >> 20);
            Ok(length as usize)
        };
        let mut bytes = Vec::with_capacity(fits(file.metadata()?.len())?);
        // A pipe reports no length, so the read is bounded too.
        file.take(limit as u64 + 1).read_to_end(&mut bytes)?;
        fits(bytes.len() as u64).map(|_| bytes)
    };
    attempt().with_context(|| format!("cannot read {}", path.display()))
}

/// Replaces `path` whole or not at all, and makes its folder if need be.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<()> {
    stream_atomically(path, &|file| file.write_all(bytes))
}

/// The same, with what `write` writes.
pub fn stream_atomically(path: &Path, write: &dyn Fn(&mut dyn Write) -> std::io::Result<()>) -> Result<()> {
    let fill = |file: &File| {
        let mut file = BufWriter::new(file);
        write(&mut file).and_then(|()| file.flush())
    };
    let attempt = || -> Result<()> {
        // Renaming would replace a device or a pipe, such as /dev/stdout.
        if path.exists() && !path.is_file() {
            return Ok(fill(&File::create(path)?)?);
        }
        let path = destination(path)?;
        let folder = path.parent().context("it is not a file name")?;
        fs::create_dir_all(folder)?;
        // `File::create_new` gives the usual permissions, where a temporary file would be private.
        let file = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
        if let Ok(old) = path.metadata() {
            // Renaming asks nothing of the file that it replaces.
            ensure!(!old.permissions().readonly(), "it is write-protected");
            file.as_file().set_permissions(old.permissions())?;
        }
        fill(file.as_file())?;
        file.as_file().sync_all()?;
        file.persist(&path)?;
        Ok(())
    };
    attempt().with_context(|| format!("cannot write {}", path.display()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn writing_makes_folders_replaces_files_and_leaves_nothing_else() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("new/file");
        write_atomically(&path, b"one").unwrap();
        write_atomically(&path, b"two").unwrap();
        assert_eq!(read(&path, 3).unwrap(), b"two");
        assert_eq!(fs::read_dir(folder.path().join("new")).unwrap().count(), 1);
    }

    #[test]
    fn a_write_protected_file_stays() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let mut permissions = file.as_file().metadata().unwrap().permissions();
        permissions.set_readonly(true);
        file.as_file().set_permissions(permissions).unwrap();
        assert!(
            format!("{:#}", write_atomically(file.path(), b"new").unwrap_err()).contains("write-protected")
        );
        assert_eq!(fs::read(&file).unwrap(), b"");
    }

    #[test]
    fn reading_refuses_a_file_over_the_limit() {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, b"four").unwrap();
        assert!(format!("{:#}", read(file.path(), 3).unwrap_err()).contains("limit"));
    }
}
