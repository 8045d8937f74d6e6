import { join } from 'node:path';
import { SandboxError } from '../../host/errors.ts';
import { listFolder, readText } from '../../host/files.ts';
import { GATEWAY_NAME, GATEWAY_PORT } from '../../services/names.ts';
import type { Service } from '../../services/service.ts';
import type { Sandbox } from '../sandbox.ts';
import { failed } from '../services/health.ts';
import type { Sidecar } from '../services/make.ts';
import { stackOf } from '../services/stack.ts';
import { inGateway, PLACES } from './program.ts';

const READY_MS = 60_000;
const NOBODY = '65534:65534';

/** The gateway is one more service, on the sandbox's image. */
export function gatewayService({ context, record }: Sandbox): Service {
  const templates = join(context.host.packageRoot, 'templates/gateway');
  return {
    name: GATEWAY_NAME,
    image: record.container.image,
    // Only a restricted sandbox's gateway is let out, so another mode needs another container.
    stamp: record.network,
    env: {},
    entrypoint: inGateway(`${PLACES.program}/main.mjs`, PLACES.rules, PLACES.log, String(GATEWAY_PORT)),
    command: [],
    files: listFolder(templates).map((name) => ({
      target: `${PLACES.program}/${name}`,
      content: readText(join(templates, name)) ?? '',
    })),
    volumes: [],
    ports: [],
    aliases: [],
    dependsOn: {},
    extra: {
      user: NOBODY,
      working_dir: '/',
      init: true,
      restart: 'on-failure',
      cap_drop: ['ALL'],
      security_opt: ['no-new-privileges'],
      // It stands on two networks, and must not be a router between them.
      sysctls: { 'net.ipv4.ip_forward': '0' },
      stop_grace_period: '2s',
    },
  };
}

export async function startGateway(sandbox: Sandbox, { container }: Sidecar): Promise<void> {
  const { provider, record } = sandbox;
  await provider.start(container.id);
  const argv = inGateway(`${PLACES.program}/ready.mjs`, String(GATEWAY_PORT));
  if ((await stackOf(provider).exec(container.id, argv, READY_MS))?.exitCode === 0) return;
  await provider.stop(container.id);
  throw new SandboxError('GATEWAY_FAILED', `The gateway of ${record.branch} does not start.`, {
    detail: await provider.logs(container.id),
    next: `It runs on the sandbox's image, ${record.container.image}, which needs Node 20 or later.`,
  });
}

const REACH = `const [host, port] = process.argv.slice(1);
(function reach() {
  require('net').connect(port, host, () => process.exit()).on('error', () => setTimeout(reach, 100));
})();
setTimeout(() => process.exit(1), ${READY_MS});`;

/** An agent asks an MCP server for its tools once, as it starts. */
export async function waitForMcp(sandbox: Sandbox, all: readonly Sidecar[], due: readonly Sidecar[]): Promise<void> {
  const gateway = all.find(({ service }) => service.name === GATEWAY_NAME);
  for (const sidecar of due) {
    const { name, mcp } = sidecar.service;
    if (!mcp || !gateway) continue;
    const argv = inGateway('-e', REACH, name, String(mcp.port));
    const result = await stackOf(sandbox.provider).exec(gateway.container.id, argv, 2 * READY_MS);
    if (result?.exitCode !== 0) throw await failed(sandbox, sidecar, `does not listen on its mcp port ${mcp.port}`);
  }
}
