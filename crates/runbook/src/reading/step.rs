//! One step of a runbook, and what makes it risky.

use base::error::Result;

use super::bullet::Bullet;
use crate::conditions::placeholder::Values;

/// An action, the checks before and after it, and the way to undo it.
#[derive(Clone, Debug)]
pub struct Step {
    pub number: usize,
    pub title: String,
    pub says_risky: bool,
    pub preconditions: Vec<Bullet>,
    pub execute: Vec<Bullet>,
    pub postconditions: Vec<Bullet>,
    pub rollback: Vec<Bullet>,
    /// The lines that are in none of its lists, such as a warning. They are shown.
    pub remarks: Vec<String>,
}

impl Step {
    /// Each list with its title, in the order in which they are reached.
    pub fn lists(&self) -> [(&'static str, &[Bullet]); 4] {
        [
            ("Precondition", &self.preconditions),
            ("Execute", &self.execute),
            ("Postcondition", &self.postconditions),
            ("Rollback", &self.rollback),
        ]
    }

    pub fn bullets(&self) -> impl Iterator<Item = &Bullet> {
        self.lists().into_iter().flat_map(|(_, list)| list)
    }

    pub fn bullets_mut(&mut self) -> impl Iterator<Item = &mut Bullet> {
        self.preconditions
            .iter_mut()
            .chain(&mut self.execute)
            .chain(&mut self.postconditions)
            .chain(&mut self.rollback)
    }

    /// The bullets that the step's approval covers.
    pub fn after_precondition(&self) -> impl Iterator<Item = &Bullet> {
        self.bullets().skip(self.preconditions.len())
    }

    pub fn is_by_hand(&self) -> bool {
        self.execute.iter().any(Bullet::needs_a_person)
    }

    /// With the values that are known so far.
    pub fn filled(&self, values: &Values) -> Result<Self> {
        let mut step = self.clone();
        for bullet in step.bullets_mut() {
            *bullet = bullet.filled(values)?;
        }
        Ok(step)
    }

    /// Why the step needs an approval before it is executed. A risky precondition has a checkpoint of its own.
    pub fn risks(&self) -> Vec<String> {
        let declared = self.says_risky.then(|| "the runbook marks it risky".into());
        let bullets = self.execute.iter().chain(&self.postconditions);
        let found = bullets.filter_map(Bullet::risk);
        declared.into_iter().chain(found).collect()
    }
}
