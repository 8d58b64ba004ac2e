//! A chain of kernel nodes, instantiated once and then told only what has changed.
//!
//! Each node remembers the launch that CUDA holds for it. A change affects later launches of the
//! graph, not those in flight, so a graph may be updated and launched again at once.

use std::sync::Arc;

use cudarc::driver::sys::{self, CUgraphDependencyType, CUgraphEdgeData};

use super::call::{Handle, cuda, cuda_value};
use super::context::{Card, Stream};
use super::program::{Arguments, BoundLaunch, Module};
use crate::Result;

pub(super) struct Graph {
    card: &'static Card,
    template: Handle<sys::CUgraph_st>,
    /// Null until the chain is complete.
    instance: Handle<sys::CUgraphExec_st>,
    nodes: Vec<Node>,
    /// The template goes on naming the kernels that it was made with.
    first_modules: Vec<Arc<Module>>,
}

struct Node {
    handle: Handle<sys::CUgraphNode_st>,
    function: usize,
    /// Keeps `function` from being unloaded, and so from being mistaken for another.
    module: Arc<Module>,
    groups: [u32; 3],
    items: [u32; 3],
    block: Vec<u8>,
    early: bool,
}

impl Node {
    fn new(handle: sys::CUgraphNode, work: BoundLaunch) -> Self {
        Self {
            handle: Handle(handle),
            function: work.kernel.function.id(),
            module: work.kernel.function.module.clone(),
            groups: work.groups,
            items: work.items,
            block: work.block.to_vec(),
            early: work.early,
        }
    }

    /// Whether it holds `work`, but perhaps for the arguments.
    fn is_like(&self, work: BoundLaunch) -> bool {
        self.function == work.kernel.function.id()
            && (self.groups, self.items) == (work.groups, work.items)
    }

    fn hold(&mut self, work: BoundLaunch) {
        let function = &work.kernel.function;
        if self.function != function.id() {
            (self.function, self.module) = (function.id(), function.module.clone());
        }
        (self.groups, self.items) = (work.groups, work.items);
        work.block.clone_into(&mut self.block);
    }
}

impl Graph {
    /// In an early chain, each grid is set up while the one before it runs, and waits for it itself.
    /// That takes a third off the time from one small kernel to the next.
    pub fn new<'a>(
        card: &'static Card,
        chain: impl Iterator<Item = BoundLaunch<'a>>,
        arguments: &mut Arguments,
    ) -> Result<Self> {
        let mut graph = Self {
            card,
            // SAFETY: it takes only a number.
            template: Handle(unsafe { cuda_value!(cuGraphCreate(0)) }?),
            instance: Handle(std::ptr::null_mut()),
            nodes: Vec::new(),
            first_modules: Vec::new(),
        };
        for work in chain {
            graph.append(work, arguments)?;
        }
        // SAFETY: the template is live.
        graph.instance.0 =
            unsafe { cuda_value!(cuGraphInstantiateWithFlags(graph.template.0, 0)) }?;
        Ok(graph)
    }

    fn append(&mut self, work: BoundLaunch, arguments: &mut Arguments) -> Result<()> {
        let (template, call) = (self.template.0, arguments.describe(work));
        // SAFETY: the template is live, and `call` describes the kernel's arguments.
        let node = unsafe {
            cuda_value!(cuGraphAddKernelNode_v2(
                template,
                std::ptr::null(),
                0,
                &call
            ))
        }?;
        if let Some(last) = self.nodes.last() {
            // SAFETY: both nodes are the template's.
            unsafe {
                cuda!(cuGraphAddDependencies_v2(
                    template,
                    &last.handle.0,
                    &node,
                    &edge(last.early),
                    1
                ))
            }?;
        }
        self.nodes.push(Node::new(node, work));
        self.first_modules.push(work.kernel.function.module.clone());
        Ok(())
    }

    /// Runs a chain of the graph's form. Says how many nodes needed only new arguments.
    pub fn launch<'a>(
        &mut self,
        stream: &Stream,
        chain: impl Iterator<Item = BoundLaunch<'a>>,
        arguments: &mut Arguments,
    ) -> Result<usize> {
        let (instance, mut changed) = (self.instance.0, 0);
        for (node, work) in self.nodes.iter_mut().zip(chain) {
            let is_like = node.is_like(work);
            if !is_like || node.block != work.block {
                changed += usize::from(is_like);
                let call = arguments.describe(work);
                // SAFETY: the node is the instance's, and `call` describes the kernel's arguments.
                unsafe {
                    cuda!(cuGraphExecKernelNodeSetParams_v2(
                        instance,
                        node.handle.0,
                        &call
                    ))
                }?;
                node.hold(work);
            }
        }
        // SAFETY: each node now holds a launch that the driver has checked.
        unsafe { cuda!(cuGraphLaunch(instance, stream.raw())) }.map(|()| changed)
    }
}

fn edge(early: bool) -> CUgraphEdgeData {
    let (from_port, kind) = match early {
        true => (
            sys::CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC,
            CUgraphDependencyType::CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC,
        ),
        false => (
            sys::CU_GRAPH_KERNEL_NODE_PORT_DEFAULT,
            CUgraphDependencyType::CU_GRAPH_DEPENDENCY_TYPE_DEFAULT,
        ),
    };
    CUgraphEdgeData {
        from_port: from_port as u8,
        to_port: 0,
        type_: kind as u8,
        reserved: [0; 5],
    }
}

impl Drop for Graph {
    fn drop(&mut self) {
        // SAFETY: neither is used again, and CUDA lets launches in flight finish.
        self.card.release(|| unsafe {
            if !self.instance.0.is_null() {
                sys::cuGraphExecDestroy(self.instance.0);
            }
            sys::cuGraphDestroy(self.template.0)
        });
    }
}
