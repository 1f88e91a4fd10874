//! Which regions are still open, and so which values are visible.

use super::Depth;

/// One region, for as long as it is being built.
#[derive(Clone, Copy)]
pub struct Scope(u32);

#[derive(Clone, Copy)]
enum Status {
    Open(Depth),
    Closed,
    /// Its instructions have moved to another region.
    Merged(Scope),
}

#[derive(Default)]
pub struct Scopes(Vec<Status>);

impl Scopes {
    pub fn open(&mut self, depth: Depth) -> Scope {
        self.0.push(Status::Open(depth));
        Scope(self.0.len() as u32 - 1)
    }

    pub fn close(&mut self, scope: Scope) {
        self.0[scope.0 as usize] = Status::Closed;
    }

    pub fn merge(&mut self, scope: Scope, into: Scope) {
        self.0[scope.0 as usize] = Status::Merged(into);
    }

    /// `None` once the region has ended.
    pub fn depth(&self, mut scope: Scope) -> Option<Depth> {
        loop {
            match self.0[scope.0 as usize] {
                Status::Open(depth) => return Some(depth),
                Status::Closed => return None,
                Status::Merged(into) => scope = into,
            }
        }
    }
}
