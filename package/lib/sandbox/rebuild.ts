import { ensureImage } from '../image/ensure.ts';
import { chooseEngine } from './choose-engine.ts';
import type { Context } from './context.ts';
import { lookAround, requireRepository } from './lookup.ts';
import { imageFor, readWishes } from './wishes.ts';

export interface RebuildRequest {
  refresh: boolean;
  quiet: boolean;
  inheritBuildProxy: boolean;
}

/** Builds this project's image again. No container changes. */
export async function rebuild(
  context: Context,
  { inheritBuildProxy, ...how }: RebuildRequest,
): Promise<{ image: string; built: boolean }> {
  const repository = requireRepository(context, await lookAround(context));
  const wishes = await readWishes(context, repository, {
    buildProxy: inheritBuildProxy ? 'required' : 'off',
    mayAsk: true,
  });
  const { provider, facts: engine } = await chooseEngine(context, wishes.config.sandbox, { mayAsk: true });
  const plan = imageFor(context, repository, wishes, engine);
  const { built } = await ensureImage(plan, {
    ...context,
    store: provider.images,
    buildProxy: wishes.buildProxy,
    hostAlias: engine.hostAlias,
    rebuild: how,
  });
  return { image: plan.tag, built };
}
