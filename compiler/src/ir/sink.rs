//! Moves each pure instruction into the arm that holds all its uses, so that the other paths do not pay for it.

use super::*;

/// A region, as a node of the tree of them. They are numbered as they are reached, from the function's end backwards.
struct Node {
    parent: usize,
    depth: usize,
    /// The construct's operation.
    op: Op,
    /// What has been moved to its start, last first.
    sunk: Vec<Inst>,
}

struct Sinker<'a> {
    function: &'a Function,
    nodes: Vec<Node>,
    /// The innermost region around all the uses of each value.
    users: SecondaryMap<Value, Option<usize>>,
    is_moved: SecondaryMap<Inst, bool>,
}

impl Function {
    /// No instruction enters a loop.
    pub fn sink(&mut self) {
        let (nodes, users, is_moved) = Default::default();
        let mut sinker = Sinker { function: self, nodes, users, is_moved };
        sinker.region(&self.body, 0, Op::Block(Label::FUNCTION));
        let Sinker { nodes, is_moved, .. } = sinker;
        rearrange(&mut self.insts, &mut self.body, &mut nodes.iter(), &is_moved);
    }
}

impl Sinker<'_> {
    fn region(&mut self, region: &Region, parent: usize, op: Op) {
        let (node, depth) = (self.nodes.len(), self.nodes.get(parent).map_or(0, |parent| parent.depth + 1));
        self.nodes.push(Node { parent, depth, op, sunk: Vec::new() });
        region.exit.iter().for_each(|exit| self.use_in(node, &exit.values));
        for &inst in region.insts.iter().rev() {
            let data = &self.function[inst];
            let users = (data.op.is_pure() && !data.operands.is_empty()).then(|| self.users[data.results[0]]).flatten();
            let home = users.map_or(node, |users| self.innermost_arm(node, users));
            if home != node {
                self.nodes[home].sunk.push(inst);
                self.is_moved[inst] = true;
            }
            self.use_in(home, &data.operands);
            data.regions.iter().for_each(|inner| self.region(inner, node, data.op.clone()));
        }
    }

    fn use_in(&mut self, node: usize, values: &[Value]) {
        for &value in values {
            let (mut a, mut b) = (node, self.users[value].unwrap_or(node));
            while a != b {
                let deeper = if self.nodes[a].depth > self.nodes[b].depth { &mut a } else { &mut b };
                *deeper = self.nodes[*deeper].parent;
            }
            self.users[value] = Some(a);
        }
    }

    /// The last arm on the way from `outer` to `inner` that comes before any loop, or else `outer`.
    fn innermost_arm(&self, outer: usize, mut inner: usize) -> usize {
        let mut arm = None;
        while inner != outer {
            match self.nodes[inner].op {
                Op::If(_) => arm = arm.or(Some(inner)),
                Op::Block(_) => {}
                _ => arm = None,
            }
            inner = self.nodes[inner].parent;
        }
        arm.unwrap_or(outer)
    }
}

/// Goes through the regions in the order in which `nodes` were made.
fn rearrange(
    insts: &mut PrimaryMap<Inst, InstData>,
    region: &mut Region,
    nodes: &mut std::slice::Iter<Node>,
    is_moved: &SecondaryMap<Inst, bool>,
) {
    let sunk = &nodes.next().expect("a node for each region").sunk;
    region.insts.retain(|&inst| !is_moved[inst]);
    for &inst in region.insts.iter().rev() {
        let mut regions = std::mem::take(&mut insts[inst].regions);
        regions.iter_mut().for_each(|inner| rearrange(insts, inner, nodes, is_moved));
        insts[inst].regions = regions;
    }
    region.insts.splice(..0, sunk.iter().rev().copied());
}
