//! Prints a graph, for tests and for whoever works on a pass.

use std::fmt::{self, Display, Formatter};

use super::{Edge, Exit, Graph, Node, Operation};

impl Graph {
    fn show_node(&self, node: Node) -> String {
        match self[node].operation {
            Operation::Constant(bits) => format!("{bits}"),
            Operation::Argument(parameter) => format!("{:?}@{}", parameter.kind, parameter.offset),
            Operation::Variable(index) => format!("{:?}#{index}", self.variables[index].space),
            _ => format!("%{}", node.0),
        }
    }

    fn show_list(&self, nodes: &[Node]) -> String {
        let shown: Vec<_> = nodes.iter().map(|&node| self.show_node(node)).collect();
        shown.join(", ")
    }

    fn show_exit(&self, exit: &Exit) -> String {
        let edge = |edge: &Edge| format!("b{}({})", edge.target, self.show_list(&edge.arguments));
        match exit {
            Exit::Return => "return".into(),
            Exit::Jump(next) => format!("jump {}", edge(next)),
            Exit::Branch(condition, [yes, no]) => {
                let condition = self.show_node(*condition);
                format!("branch {condition} {} {}", edge(yes), edge(no))
            }
            Exit::Throw(exception, _) => format!("throw {exception:?}"),
            Exit::Refuse(cause, _) => format!("refuse {cause:?}"),
        }
    }
}

impl Display for Graph {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        for id in self.flow().order {
            let block = &self.blocks[id];
            writeln!(out, "b{id}({}):", self.show_list(&block.parameters))?;
            for &node in &block.body {
                let name = match self[node].operation {
                    Operation::Pure(op) | Operation::Atomic(op) => format!("{op:?}"),
                    Operation::Library(function) => format!("{function:?}"),
                    other => format!("{other:?}"),
                };
                let (scalar, operands) = (self[node].scalar, self.show_list(&self[node].operands));
                writeln!(out, "  %{} = {scalar:?} {name} {operands}", node.0)?;
            }
            writeln!(out, "  {}", self.show_exit(&block.exit))?;
        }
        Ok(())
    }
}
