//! The protocol, and the one place where replies pass the fence.

use std::io;
use std::sync::Arc;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use tokio::sync::Mutex;

use super::toolbox::Toolbox;
use super::{Launch, Reply, STACK_BYTES, input, tools};
use crate::author::fence;

/// Answers a client until it closes standard input.
pub fn serve(launch: Launch) -> Result<(), String> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().thread_stack_size(STACK_BYTES).build();
    let runtime = runtime.map_err(|error| format!("cannot start the server: {error}"))?;
    let tools = tools::offered(&launch).map(tools::Declaration::tool).collect();
    let server = Server { tools, toolbox: Arc::new(Mutex::new(Toolbox::new(launch))) };
    let outcome = runtime.block_on(async {
        match server.serve((input::sifted(), tokio::io::stdout())).await {
            Ok(service) => service.waiting().await.map(drop).map_err(|error| format!("the server stopped: {error}")),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(ServerInitializeError::TransportError { error, .. }) => match error.error.downcast_ref::<io::Error>() {
                Some(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
                _ => Err(format!("cannot write the output: {}", error.error)),
            },
            Err(error) => Err(format!("the input is not from an MCP client: {error}")),
        }
    });
    // A backtest that nobody waits for must not keep the process alive.
    runtime.shutdown_background();
    outcome
}

struct Server {
    tools: Vec<Tool>,
    /// Its lock is fair, so calls are carried out in the order in which they came.
    toolbox: Arc<Mutex<Toolbox>>,
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("kestrelc", env!("CARGO_PKG_VERSION")))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(self.tools.clone()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let mut toolbox = self.toolbox.clone().lock_owned().await;
        let tool = toolbox.find(&request.name).map_err(|why| ErrorData::invalid_params(fence::mask(&why), None))?;
        let call = move || toolbox.call(tool, request.arguments.unwrap_or_default(), &|| context.ct.is_cancelled());
        let reply = tokio::task::spawn_blocking(call).await;
        Ok(fenced(reply.unwrap_or_else(|_| Err("the tool failed; the server's log says why".into()))).into())
    }
}

fn fenced(reply: Reply) -> CallToolResult {
    let (Ok(text) | Err(text)) = &reply;
    let content = vec![ContentBlock::text(fence::mask(text.trim_end()))];
    if reply.is_ok() { CallToolResult::success(content) } else { CallToolResult::error(content) }
}
