import { join } from 'node:path';
import { carrySettings, leftOut, type Carried } from '../../agent-clients/carry.ts';
import { readText, writeIfChanged } from '../../host/files.ts';
import { HostileFolder } from '../../host/hostile.ts';
import { withLock } from '../../host/lock.ts';
import { agentHome, agentsOf } from '../agents.ts';
import { writableBy } from '../mounts/sources.ts';
import type { Feature } from './feature.ts';

/** The user's instructions, skills and model choices, by each adapter's allow-list. */
export const agentSettings: Feature = {
  refresh(sandbox) {
    const { context, paths } = sandbox;
    const path = join(paths.state, 'carried.json');
    return withLock(join(paths.state, 'carried.lock'), async () => {
      const carried = JSON.parse(readText(path) ?? '{}') as Record<string, Carried>;
      const writable = writableBy(sandbox);
      for (const agent of agentsOf(sandbox)) {
        const home = new HostileFolder(agentHome(paths, agent));
        const warnings = carrySettings(
          context.host,
          agent,
          home,
          (carried[agent.id] ??= { files: {}, keys: {} }),
          writable,
        );
        for (const warning of warnings) context.reporter.warn(warning);
      }
      writeIfChanged(path, JSON.stringify(carried));
    });
  },

  notes: (sandbox) =>
    agentsOf(sandbox).flatMap((agent) => {
      const entries = leftOut(sandbox.context.host, agent);
      return entries.length > 0
        ? [`${agent.name} goes without these, which run programs or read secrets on the host: ${entries.join(', ')}.`]
        : [];
    }),
};
