import { findSandbox } from '../sandbox/lookup.ts';
import { followRun, outputCopier, requireRun, type Sink } from '../sandbox/runs/follow.ts';
import { statusOf } from '../sandbox/runs/status.ts';
import type { Command } from './command.ts';

/** JSON is one value, so it holds only the end of a long log. */
const MAX_JSON_CHARACTERS = 8 * 1024 * 1024;

export const run: Command = async (input, context) => {
  const sandbox = await findSandbox(context, input.args[0]);
  const gathered = { stdout: '', stderr: '' };
  const gather: Sink = async (stream, text) =>
    void (gathered[stream] = (gathered[stream] + text).slice(-MAX_JSON_CHARACTERS));
  const sink = input.has('json') ? gather : context.output;
  const latest = input.has('follow') ? await followRun(sandbox, context.signal, sink) : await requireRun(sandbox);
  if (!input.has('follow')) await outputCopier(sandbox, sink)(latest, true);
  const { branch, id } = sandbox.record;
  return { data: { branch, id, agent: statusOf(latest), ...gathered } };
};
