//! Capturing work as a graph, and replaying it.

use super::Runtime;
use crate::error::{Error, Result};
use crate::graph::SharedGraph;
use crate::handle::{GraphId, StreamId};
use crate::profile::Reason;
use crate::stream::{Capture, Mode};

impl Runtime {
    /// Submits a stream's work, then records its later operations instead of running them.
    pub fn begin_capture(&self, stream: StreamId) -> Result {
        let route = &mut self.streams.lock(stream)?.route;
        if route.capture()?.is_some() {
            return Err(Error::InvalidState("the stream is already in a capture"));
        }
        route.flush(Reason::Operation)?;
        let capture = Capture::new(route.device);
        route.mode = Mode::Capturing {
            capture,
            origin: true,
        };
        Ok(())
    }

    /// Ends the capture that a stream began, for it and for all that joined, and gives the graph.
    pub fn end_capture(&self, stream: StreamId) -> Result<GraphId> {
        let route = &mut self.streams.lock(stream)?.route;
        let Mode::Capturing {
            capture,
            origin: true,
        } = &route.mode
        else {
            return Err(Error::InvalidState("the stream did not begin a capture"));
        };
        let graph = SharedGraph::new(route.device, capture.end());
        route.mode = Mode::Running;
        Ok(self.graphs.insert(graph))
    }

    /// Whether a stream's operations go into a capture.
    pub fn is_capturing(&self, stream: StreamId) -> Result<bool> {
        let route = &self.streams.lock(stream)?.route;
        Ok(matches!(&route.mode, Mode::Capturing { capture, .. } if capture.is_open()))
    }

    /// Runs a graph on a stream of its device, as one operation.
    pub fn replay(&self, stream: StreamId, id: GraphId) -> Result {
        let route = &mut self.streams.lock(stream)?.route;
        if route.capture()?.is_some() {
            return Err(Error::InvalidState(
                "a graph cannot be replayed inside a capture",
            ));
        }
        let graph = self.graphs.get(id)?;
        graph.replay(route, &self.memory, id)
    }

    /// Lets go of a graph. It never waits: a replay that is running keeps what it needs.
    pub fn destroy_graph(&self, graph: GraphId) -> Result {
        self.graphs.remove(graph)?.destroy(&self.memory);
        Ok(())
    }
}
