import { posix } from 'node:path';
import { hasCode } from '../host/errors.ts';
import { INSIDE } from '../host/paths.ts';
import { agentsOf } from './agents.ts';
import { execIn } from './exec.ts';
import { writeScripts } from './host-files.ts';
import { noteUse } from './idle-clock.ts';
import type { Sandbox } from './sandbox.ts';
import { whileWatching } from './watch.ts';

const SCRIPT = `${INSIDE.host}/wait-for-agents`;
const ANSWER_MS = 60_000;

function programPattern(sandbox: Sandbox): string {
  const programs = ['run-agent', ...agentsOf(sandbox).map(({ unattended }) => posix.basename(unattended[0]))];
  return `${programs.map((name) => name.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')).join('|')}\n`;
}

/** Asks inside, so it also finds one that was started by hand. Throws if there is no answer. */
export async function anAgentRuns(sandbox: Sandbox): Promise<boolean> {
  // An older version's script would wait instead of answering.
  writeScripts(sandbox);
  const options = { input: programPattern(sandbox), signal: sandbox.context.signal, timeoutMs: ANSWER_MS };
  return (await execIn(sandbox).run(['sh', SCRIPT, 'now'], options)).trim() !== 'none';
}

/** Does the background work until no agent runs. */
export async function watchAgents(sandbox: Sandbox): Promise<void> {
  if (agentsOf(sandbox).length === 0) return;
  let seen = false;
  const onLine = (line: string) => {
    if (line !== 'running') return;
    seen = true;
    noteUse(sandbox, 'agent');
  };
  const options = { input: programPattern(sandbox), signal: sandbox.context.signal, onLine };
  try {
    await whileWatching(sandbox, [], () => execIn(sandbox).attempt(['sh', SCRIPT], options));
  } catch (error) {
    if (!hasCode(error, 'NOT_RUNNING')) throw error;
  } finally {
    if (seen) noteUse(sandbox, 'agent');
  }
}
