import type { Context } from './context.ts';
import { provideOnChain } from './image-build.ts';
import { lookAround, requireRepository } from './lookup.ts';
import { readWishes } from './wishes.ts';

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
  const { image, built } = await provideOnChain(context, repository, wishes, { providers: undefined, rebuild: how });
  return { image, built };
}
