//! Running a diff forwards or backwards over a unit's content.

use base::error::{Error, Result};

use super::{Action, Diff, FilePatch, Hashes, Hunk, Sign};
use crate::{Content, File};

/// How a diff is run.
#[derive(Clone, Copy)]
struct Manner {
    backwards: bool,
    /// Finds each hunk wherever its lines now stand. Only for drafting.
    searching: bool,
}

impl Diff {
    /// The content after the diff, with no fuzz and no offset.
    pub fn apply(&self, content: &Content) -> Result<Content> {
        self.run(
            content,
            Manner {
                backwards: false,
                searching: false,
            },
        )
    }

    /// The one content that [`Self::apply`] would turn into `content`.
    pub fn unapply(&self, content: &Content) -> Result<Content> {
        self.run(
            content,
            Manner {
                backwards: true,
                searching: false,
            },
        )
    }

    /// Applies a diff whose lines may have moved since it was made.
    pub fn apply_where_it_fits(&self, content: &Content) -> Result<Content> {
        self.run(
            content,
            Manner {
                backwards: false,
                searching: true,
            },
        )
    }

    /// Undoes a diff whose lines may have moved since it was applied.
    pub fn undo_where_it_fits(&self, content: &Content) -> Result<Content> {
        self.run(
            content,
            Manner {
                backwards: true,
                searching: true,
            },
        )
    }

    fn run(&self, content: &Content, manner: Manner) -> Result<Content> {
        let mut result = content.clone();
        for patch in &self.files {
            match patch
                .run(content.files.get(&patch.path), manner)
                .map_err(|error| error.in_file(&patch.path))?
            {
                Some(file) => result.files.insert(patch.path.clone(), file),
                None => result.files.remove(&patch.path),
            };
        }
        Ok(result)
    }
}

impl FilePatch {
    fn run(&self, file: Option<&File>, manner: Manner) -> Result<Option<File>> {
        let action = match self.action {
            action if !manner.backwards => action,
            Action::Delete(mode) => Action::Create(mode),
            Action::Create(mode) => Action::Delete(mode),
            Action::Modify(modes) => Action::Modify(modes.map(|(old, new)| (new, old))),
        };
        let (old_mode, new_mode) = match (action, file) {
            (Action::Create(mode), None) => (None, Some(mode)),
            (Action::Create(_), Some(_)) => {
                return Err(Error::refused("the diff creates it, but it exists"));
            }
            (_, None) => return Err(Error::refused("the diff changes it, but it does not exist")),
            (Action::Delete(mode), _) => (Some(mode), None),
            (Action::Modify(Some((old, new))), _) => (Some(old), Some(new)),
            (Action::Modify(None), Some(file)) => (Some(file.mode), Some(file.mode)),
        };
        if file.map(|file| file.mode) != old_mode {
            return Err(Error::refused("its mode is not the one in the diff"));
        }
        if let Some(Hashes { old, new }) = self.hashes {
            let (old, new) = if manner.backwards {
                (new, old)
            } else {
                (old, new)
            };
            if file.is_some_and(|file| file.digest != old) {
                return Err(Error::refused("it is not the file that the diff names"));
            }
            return Ok(new_mode.map(|mode| File::named_by(mode, new)));
        }
        if let (Some(file), Some(mode), []) = (file, new_mode, &self.hunks[..]) {
            return Ok(Some(File {
                mode,
                ..file.clone()
            }));
        }
        let text = file.map_or(Some(""), File::text);
        let text = text.ok_or_else(|| Error::refused("it is not UTF-8 text"))?;
        let edited = edit(text, &self.hunks, manner)?;
        if new_mode.is_none() && !edited.is_empty() {
            return Err(Error::refused("it is not the file that the diff deletes"));
        }
        Ok(new_mode.map(|mode| File::new(mode, edited.into_bytes())))
    }
}

fn edit(text: &str, hunks: &[Hunk], manner: Manner) -> Result<String> {
    let lines: Vec<&str> = text.split_inclusive('\n').collect();
    let (gone, new) = if manner.backwards {
        (Sign::Added, Sign::Removed)
    } else {
        (Sign::Removed, Sign::Added)
    };
    let mut result = Vec::with_capacity(lines.len());
    let mut done = 0;
    for hunk in hunks {
        let expected: Vec<&str> = hunk.without(new).collect();
        let stated = if manner.backwards {
            hunk.new_start
        } else {
            hunk.old_start
        };
        let fits =
            |at: &usize| *at >= done && lines.get(*at..*at + expected.len()) == Some(&expected[..]);
        let start = if fits(&stated) {
            Some(stated)
        } else if manner.searching {
            let mut places = (done..=lines.len()).filter(fits);
            match (places.next(), places.next()) {
                (only, None) => only,
                _ => None,
            }
        } else {
            None
        };
        let start = start.ok_or_else(|| {
            Error::refused(format!("the lines at {} do not match", hunk.heading()))
        })?;
        result.extend(&lines[done..start]);
        result.extend(hunk.without(gone));
        done = start + expected.len();
    }
    result.extend(&lines[done..]);
    if result
        .iter()
        .rev()
        .skip(1)
        .any(|line: &&str| !line.ends_with('\n'))
    {
        return Err(Error::refused(
            "the diff has a line with no ending in the middle of the file",
        ));
    }
    Ok(result.concat())
}
