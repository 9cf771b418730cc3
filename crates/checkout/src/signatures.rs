//! The verifier's answers, remembered. Checking a signature costs far more than reading its record.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::HashMap;
use std::path::PathBuf;

use format::{Digest, Keyring};
use gate::{KeyMaterial, Question, Sound, Verifier};
use git::Site;
use keys::SignatureChecker;

use crate::cache::{self, Caches};

const FILE: &str = "signatures";

/// Past this many answers the file is started afresh, so that junk cannot make it grow for ever.
const MOST_ANSWERS: usize = 200_000;

/// By the hash of the question.
type Answers = HashMap<Digest, Vec<Sound>>;

/// A verifier that asks the real one each question once.
pub struct RememberingVerifier {
    checker: SignatureChecker,
    file: PathBuf,
    caches: Caches,
    answers: OnceCell<RefCell<Answers>>,
    has_news: Cell<bool>,
}

impl RememberingVerifier {
    pub(crate) fn new(site: &Site, caches: Caches) -> Self {
        Self {
            checker: SignatureChecker::default(),
            file: site.shared_state(FILE),
            caches,
            answers: OnceCell::new(),
            has_news: Cell::new(false),
        }
    }

    pub(crate) fn save(&self) {
        if self.has_news.replace(false) {
            cache::save(&self.file, &*self.answers().borrow());
        }
    }

    fn answers(&self) -> &RefCell<Answers> {
        self.answers.get_or_init(|| {
            let saved = self.caches.load::<Answers>(&self.file);
            let kept = saved.filter(|answers| answers.len() <= MOST_ANSWERS);
            RefCell::new(kept.unwrap_or_default())
        })
    }
}

impl Verifier for RememberingVerifier {
    fn keys(&self, keyring: &Keyring) -> Vec<KeyMaterial> {
        self.checker.keys(keyring)
    }

    fn check(&self, questions: &[Question]) -> Vec<Vec<Sound>> {
        let mut answers = self.answers().borrow_mut();
        let hashes = Vec::from_iter(questions.iter().map(hash_of));
        let (new_hashes, new_questions): (Vec<Digest>, Vec<Question>) = hashes
            .iter()
            .zip(questions)
            .filter(|(hash, _)| !answers.contains_key(hash))
            .map(|(hash, question)| (*hash, Question { ..*question }))
            .unzip();
        if !new_questions.is_empty() {
            let checked = self.checker.check(&new_questions);
            answers.extend(new_hashes.into_iter().zip(checked));
            self.has_news.set(true);
        }
        let known = hashes.iter().map(|hash| answers.get(hash).cloned());
        known.map(Option::unwrap_or_default).collect()
    }
}

/// The policy's id stands for its keyring, since it is the hash of a statement that holds it.
fn hash_of(question: &Question) -> Digest {
    let message = Digest::of(question.message);
    let signature = Digest::of(question.signature);
    Digest::of(format!("{} {message} {signature}", question.policy))
}
