//! The cache of models, which share the files that they include.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::{Arc, Weak};

use rustc_hash::FxHashMap;
use vfs::{Error, Vfs};

use crate::Model;
use crate::model::normal;
use crate::source::Source;

/// Names remembered before those that nobody uses are dropped.
const NAME_LIMIT: usize = 1 << 14;

/// A clone is the same cache.
#[derive(Clone, Default)]
pub struct Models {
    vfs: Rc<Vfs>,
    models: Rc<RefCell<FxHashMap<String, Option<Arc<Model>>>>>,
    includes: Rc<RefCell<FxHashMap<String, Weak<Source>>>>,
}

impl Models {
    pub fn new(vfs: Rc<Vfs>) -> Self {
        Self {
            vfs,
            ..Self::default()
        }
    }

    pub fn vfs(&self) -> &Vfs {
        &self.vfs
    }

    /// A model by its path. One that cannot be read is not tried again.
    pub fn get(&self, name: &str) -> Option<Arc<Model>> {
        if let Some(known) = self.models.borrow().get(name) {
            return known.clone();
        }
        let model = self.load(name).ok();
        self.remember(name.to_owned(), model.clone());
        model
    }

    /// The same, trying again and saying what is wrong.
    pub fn load(&self, name: &str) -> Result<Arc<Model>, Error> {
        let path = normal(name);
        if !path.ends_with(".mdl") {
            return Err(Error::NotFound(name.to_owned()));
        }
        if let Some(Some(known)) = self.models.borrow().get(&path) {
            return Ok(known.clone());
        }
        let own = Arc::new(Source::load(&self.vfs, &path)?);
        let model = Arc::new(Model::merge(own, |path| self.include(path)));
        self.remember(path, Some(model.clone()));
        Ok(model)
    }

    fn include(&self, path: &str) -> Option<Arc<Source>> {
        let mut includes = self.includes.borrow_mut();
        includes.get(path).and_then(Weak::upgrade).or_else(|| {
            let source = Arc::new(Source::load(&self.vfs, path).ok()?);
            includes.insert(path.to_owned(), Arc::downgrade(&source));
            Some(source)
        })
    }

    fn remember(&self, name: String, model: Option<Arc<Model>>) {
        if self.models.borrow().len() >= NAME_LIMIT {
            self.clear();
        }
        self.models.borrow_mut().insert(name, model);
    }

    /// Whether a model has been read and is remembered.
    pub fn has(&self, name: &str) -> bool {
        matches!(self.models.borrow().get(&normal(name)), Some(Some(_)))
    }

    /// Whether any of those has a sequence for an activity.
    pub fn has_activity(&self, name: &str) -> bool {
        (self.models.borrow().values().flatten()).any(|it| !it.activity(name).is_empty())
    }

    /// Files have come: what was missing is looked for again.
    pub fn forget_failures(&self) {
        let is_whole = |model: &Arc<Model>| !model.lacking.iter().any(|it| self.vfs.exists(it));
        (self.models.borrow_mut()).retain(|_, model| model.as_ref().is_some_and(is_whole));
    }

    /// Names may mean other files now, as on another map.
    pub fn clear(&self) {
        self.models.borrow_mut().clear();
        self.includes.borrow_mut().clear();
    }
}

impl std::fmt::Debug for Models {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{} models", self.models.borrow().len())
    }
}
