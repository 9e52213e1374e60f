//! Lets the simulation start an Instance from another's carry.

use super::{Instance, Stage};
use crate::session::{SessionCarry, ShortcutCounts};

impl Instance {
    pub fn with_carry(self, carry: SessionCarry) -> Self {
        Self { stage: Stage::Between(Box::new(carry)), ..self }
    }

    pub fn shortcut_counts(&self) -> ShortcutCounts {
        self.shortcuts
    }

    pub fn into_carry(self) -> SessionCarry {
        let Stage::Between(carry) = self.stage else { panic!("there is a carry only between Sessions") };
        *carry
    }
}
