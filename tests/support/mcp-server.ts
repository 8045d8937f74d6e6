// The program of the tests' MCP service. It is run as: node server.mjs <port> <path> <tool>
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js';

const [port, path, tool = ''] = process.argv.slice(2);

async function serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
  const server = new McpServer({ name: 'tides', version: '1.0.0' });
  server.registerTool(tool, { description: 'Tells how the tide stands.' }, () => ({
    content: [{ type: 'text', text: 'The tide is high.' }],
  }));
  const transport = new StreamableHTTPServerTransport();
  response.on('close', () => void server.close());
  // The SDK's own types disagree under exactOptionalPropertyTypes.
  await server.connect(transport as Transport);
  await transport.handleRequest(request, response);
}

createServer((request, response) => {
  if (request.url === path) serve(request, response).catch(() => response.destroy());
  else response.writeHead(404).end();
}).listen(Number(port));

process.on('SIGTERM', () => process.exit());
