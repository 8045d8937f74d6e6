import { join } from 'node:path';
import { build } from 'esbuild';
import { PROJECT_ROOT } from './create-world.ts';
import { BASE_IMAGE } from './engine.ts';

export const MCP_TOOL = 'read_tide_gauge';

const SOURCE = 'mcp/server.mjs';
const TARGET = '/srv/server.mjs';
const PORT = 8931;
const PATH = '/tides/rpc';

/** An entry for `sandbox.services`, and the files that the repository must have for it. */
export async function mcpService() {
  const { outputFiles } = await build({
    entryPoints: [join(PROJECT_ROOT, 'tests/support/mcp-server.ts')],
    bundle: true,
    format: 'esm',
    platform: 'node',
    write: false,
    banner: { js: "import { createRequire } from 'node:module'; const require = createRequire(import.meta.url);" },
  });
  const service = {
    image: BASE_IMAGE,
    command: ['node', TARGET, String(PORT), PATH, MCP_TOOL],
    files: { [TARGET]: SOURCE },
    mcp: { port: PORT, path: PATH },
  };
  return { service, files: { [SOURCE]: outputFiles[0]?.text ?? '' } };
}
