//! Duplicates part of a graph.

use std::collections::{BTreeMap, HashMap};

use super::{BlockId, Graph, Node};

impl Graph {
    /// Makes each edge, given by its block and its index there, lead to a copy of all that lies
    /// beyond these edges, none of which may be among them. Returns the new blocks.
    pub(crate) fn copy_beyond(&mut self, edges: &[(BlockId, usize)]) -> Vec<BlockId> {
        let target =
            |&(block, index): &(BlockId, usize)| self.blocks[block].exit.edges()[index].target;
        let mut pending: Vec<BlockId> = edges.iter().map(target).collect();
        let (mut blocks, mut nodes) = (BTreeMap::new(), HashMap::new());
        while let Some(block) = pending.pop() {
            blocks.entry(block).or_insert_with(|| {
                pending.extend(
                    self.blocks[block]
                        .exit
                        .edges()
                        .iter()
                        .map(|edge| edge.target),
                );
                self.copy_block(block, &mut nodes)
            });
        }

        let rename = |operand: &mut Node| *operand = *nodes.get(operand).unwrap_or(operand);
        for &copy in blocks.values() {
            for node in self.blocks[copy].body.clone() {
                self[node].operands.iter_mut().for_each(rename);
            }
            let exit = &mut self.blocks[copy].exit;
            exit.operands_mut().for_each(rename);
            for edge in exit.edges_mut() {
                edge.target = blocks[&edge.target];
            }
        }
        for &(block, index) in edges {
            let edge = &mut self.blocks[block].exit.edges_mut()[index];
            edge.target = blocks[&edge.target];
        }
        blocks.into_values().collect()
    }

    /// Records the copy of each node in `nodes`, and leaves all references as they are.
    fn copy_block(&mut self, block: BlockId, nodes: &mut HashMap<Node, Node>) -> BlockId {
        let copy = self.add_block();
        for old in self.blocks[block].parameters.clone() {
            nodes.insert(
                old,
                self.add_parameter(copy, self[old].scalar, self[old].origin),
            );
        }
        for old in self.blocks[block].body.clone() {
            let new = self.add(self[old].clone());
            self.append(copy, vec![new]);
            nodes.insert(old, new);
        }
        self.blocks[copy].exit = self.blocks[block].exit.clone();
        copy
    }
}
