import { existsSync } from 'node:fs';
import { join, posix } from 'node:path';
import { selectCustomTools } from '../../agent-clients/selection.ts';
import type { CustomTool } from '../../config/custom-tools.ts';
import { resolveEnv } from '../../config/env.ts';
import { lastLines } from '../../host/text.ts';
import type { Mount } from '../../providers/provider.ts';
import { execIn } from '../exec.ts';
import type { Sandbox } from '../sandbox.ts';
import { FILL_SCRIPT, hostPathOf, preSeed, stageSeeds, toolHome } from './custom-tool-files.ts';
import type { Feature, Subject } from './feature.ts';

const DEFAULT_TMPFS_SIZE = '512m';
const VERSION_CHECK_MS = 30_000;

function mountsOf({ host, repository, paths }: Subject, tool: CustomTool): Mount[] {
  const live = (tool.hostLiveMounts ?? []).map(({ hostPath, containerSubpath }) => ({
    source: hostPathOf(host, repository, hostPath),
    target: posix.join(toolHome(tool), containerSubpath),
    writable: true,
  }));
  const state = { source: join(paths.agents, tool.id), target: toolHome(tool), writable: true };
  return [...(tool.tmpfs ? [] : [state]), ...live.filter(({ source }) => existsSync(source))];
}

/** Tools that the user describes in `customTools`. Their installation is part of the image. */
export const customTools: Feature = {
  plan(subject) {
    const tools = selectCustomTools(subject.settings);
    return {
      mounts: tools.flatMap((tool) => mountsOf(subject, tool)),
      tmpfs: tools.flatMap((tool) =>
        tool.tmpfs ? [{ target: toolHome(tool), size: tool.tmpfs.size ?? DEFAULT_TMPFS_SIZE }] : [],
      ),
    };
  },

  async prepare(sandbox) {
    for (const tool of selectCustomTools(sandbox.settings)) preSeed(sandbox, tool);
    await stageSeeds(sandbox);
  },

  refresh({ settings }) {
    const entries = selectCustomTools(settings).flatMap(({ envVars }) => Object.entries(envVars ?? {}));
    return resolveEnv(
      entries.map(([name, value]) => `${name}=${value}`),
      {},
    ).values;
  },

  async started(sandbox) {
    const homes = selectCustomTools(sandbox.settings).flatMap((tool) => (tool.tmpfs ? [toolHome(tool)] : []));
    if (homes.length === 0) return;
    const { uid, gid } = sandbox.record.container.user;
    const claim = 'owner=$1; shift; chown -h "$owner" "$@" && chmod 700 "$@"';
    await execIn(sandbox).run(['sh', '-c', claim, 'sh', `${uid}:${gid}`, ...homes], { root: true });
    await execIn(sandbox).run(['sh', '-e', FILL_SCRIPT]);
  },

  async furnish(sandbox) {
    const { reporter } = sandbox.context;
    for (const tool of selectCustomTools(sandbox.settings)) {
      const name = tool.name ?? tool.id;
      for (const command of tool.postSetupCmds ?? []) {
        const failure = await reporter.task(`${name}: ${command}`, () => failureOf(sandbox, command));
        if (failure) reporter.warn(`${name}: the command \`${command}\` ${failure}`);
      }
      const failure = await failureOf(sandbox, tool.versionCmd ?? `command -v ${tool.id}`, VERSION_CHECK_MS);
      if (failure)
        reporter.warn(
          `${name} may not be ready: its version check ${failure}\n${tool.setupHint ?? 'Check its "install" and "versionCmd".'}`,
        );
    }
  },
};

async function failureOf(sandbox: Sandbox, command: string, timeoutMs?: number): Promise<string | undefined> {
  const options = { input: command, signal: sandbox.context.signal, timeoutMs, onLine() {} };
  const { exitCode, stderr } = await execIn(sandbox).attempt(
    ['sh', '-c', 'exec bash -lc "$(cat)" </dev/null'],
    options,
  );
  return exitCode === 0 ? undefined : `failed with exit code ${exitCode}. ${lastLines(stderr, 3)}`.trim();
}
