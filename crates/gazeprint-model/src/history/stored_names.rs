//! Burn names a tensor after its field, and has no attribute to rename one. This wrapper reports the stored
//! names instead, to models' files and training's checkpoints alike.

use std::ops::Deref;

use burn::module::{
    Content, Devices, Flag, ModuleDisplay, ModuleDisplayDefault, ModuleMapper, ModuleVisitor, Param,
};
use burn::prelude::*;

/// A field, and its name in files.
const STORED_NAMES: [(&str, &str); 6] = [
    ("similarity", "likeness"),
    ("fixated", "memories"),
    ("state_mlp", "think"),
    ("step_head", "plan"),
    ("fixation_head", "land"),
    ("saliency_weights", "pull"),
];

fn stored(field: &str) -> &str {
    STORED_NAMES.iter().find(|(name, _)| *name == field).map_or(field, |(_, stored)| stored)
}

/// `M` has only floating-point parameters and flags.
#[derive(Clone, Debug)]
pub struct StoredNames<M>(pub(super) M);

impl<M> Deref for StoredNames<M> {
    type Target = M;

    fn deref(&self) -> &M {
        &self.0
    }
}

impl<M: Module> Module for StoredNames<M> {
    fn visit<V: ModuleVisitor>(&self, visitor: &mut V) {
        self.0.visit(&mut Renaming(visitor))
    }

    fn map<F: ModuleMapper>(self, mapper: &mut F) -> Self {
        Self(self.0.map(&mut Renaming(mapper)))
    }

    fn collect_devices(&self, devices: Devices) -> Devices {
        self.0.collect_devices(devices)
    }

    fn fork(self, device: &Device) -> Self {
        Self(self.0.fork(device))
    }

    fn to_device(self, device: &Device) -> Self {
        Self(self.0.to_device(device))
    }

    fn train(self) -> Self {
        Self(self.0.train())
    }

    fn valid(&self) -> Self {
        Self(self.0.valid())
    }

    fn materialize(self) -> Self {
        Self(self.0.materialize())
    }
}

impl<M: ModuleDisplay> ModuleDisplayDefault for StoredNames<M> {
    fn content(&self, content: Content) -> Option<Content> {
        self.0.content(content)
    }
}

impl<M: ModuleDisplay> ModuleDisplay for StoredNames<M> {}

struct Renaming<'a, T>(&'a mut T);

impl<V: ModuleVisitor> ModuleVisitor for Renaming<'_, V> {
    fn enter_module(&mut self, name: &str, container: &str) {
        self.0.enter_module(stored(name), container)
    }

    fn exit_module(&mut self, name: &str, container: &str) {
        self.0.exit_module(stored(name), container)
    }

    fn visit_float<const D: usize>(&mut self, param: &Param<Tensor<D>>) {
        self.0.visit_float(param)
    }

    fn visit_flag(&mut self, flag: &Param<Flag>) {
        self.0.visit_flag(flag)
    }
}

impl<F: ModuleMapper> ModuleMapper for Renaming<'_, F> {
    fn enter_module(&mut self, name: &str, container: &str) {
        self.0.enter_module(stored(name), container)
    }

    fn exit_module(&mut self, name: &str, container: &str) {
        self.0.exit_module(stored(name), container)
    }

    fn map_float<const D: usize>(&mut self, param: Param<Tensor<D>>) -> Param<Tensor<D>> {
        self.0.map_float(param)
    }

    fn map_flag(&mut self, flag: Param<Flag>) -> Param<Flag> {
        self.0.map_flag(flag)
    }
}
