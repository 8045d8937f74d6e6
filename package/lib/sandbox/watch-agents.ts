import { posix } from 'node:path';
import { hasCode } from '../host/errors.ts';
import { withLock } from '../host/lock.ts';
import { INSIDE } from '../host/paths.ts';
import { agentsOf } from './agents.ts';
import { execIn } from './exec.ts';

import type { Sandbox } from './sandbox.ts';
import { whileWatching } from './watch.ts';

/** Long enough for a watcher that has just seen its last agent end to let go. */
const TAKE_OVER_MS = 5000;

/** The detached watcher: does the background work until no agent runs. It ends at once if there is one already. */
export async function watchAgents(sandbox: Sandbox): Promise<void> {
  const { signal } = sandbox.context;
  const programs = agentsOf(sandbox).map(({ unattended }) => posix.basename(unattended[0]));
  if (programs.length === 0) return;
  const input = `${programs.map((name) => name.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')).join('|')}\n`;
  const waitForAgents = () => execIn(sandbox).attempt(['sh', `${INSIDE.host}/wait-for-agents`], { input, signal });
  const patience = AbortSignal.timeout(TAKE_OVER_MS);
  try {
    await withLock(sandbox.paths.watchLock, () => whileWatching(sandbox, [], waitForAgents), {
      signal: patience,
    });
  } catch (error) {
    if (error !== patience.reason && !hasCode(error, 'NOT_RUNNING')) throw error;
  }
}
