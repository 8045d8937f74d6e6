import { SandboxError } from '../../host/errors.ts';
import { didYouMean } from '../../host/text.ts';
import type { Context } from '../context.ts';
import { create } from '../create.ts';
import { findSandbox, lookAround, matchRef, requireRepository, throughTask } from '../lookup.ts';
import type { CreateRequest } from '../plan-create.ts';
import type { Sandbox } from '../sandbox.ts';
import { readWishes } from '../wishes.ts';

/** The sandbox that `ref` names, made first if there is none, and set up first if its setup is not done. */
export async function sandboxToRunIn(
  context: Context,
  typed: string | undefined,
  request: CreateRequest,
  agent: string | undefined,
): Promise<Sandbox> {
  const around = await lookAround(context);
  const ref = typed === undefined ? undefined : throughTask(context, around, typed);
  const found = ref === undefined ? await findSandbox(context, undefined, around) : matchRef(context, around, ref);
  const { flags, provider, base } = request;
  if (found && base !== undefined)
    context.reporter.warn(`${found.record.branch} has a sandbox already, so --base is ignored.`);
  // Create knows what these can change on a sandbox that exists, and says what they cannot.
  const asksForMore =
    flags.inheritProxy || flags.inheritBuildProxy || flags.cpu || flags.memoryGiB || flags.network || provider;
  if (found?.record.phase === 'ready' && found.record.setup === 'done' && !asksForMore) return found;
  if (!found && agent !== undefined) {
    const { agents } = await readWishes(context, requireRepository(context, around), {
      buildProxy: 'off',
      mayAsk: true,
    });
    const ids = agents.map(({ id }) => id);
    if (!ids.includes(agent)) {
      throw new SandboxError(
        'UNKNOWN_AGENT',
        `A new sandbox would have no agent ${agent}, only: ${ids.join(', ')}.${didYouMean(agent, ids)}`,
        {
          next: 'Choose one of those, or add it to sandbox.tools.',
        },
      );
    }
  }
  return (await create(context, { ...request, ref: found?.record.id ?? ref ?? '' })).sandbox;
}
