import { hasCode, SandboxError } from '../host/errors.ts';
import { ensureImage } from '../image/ensure.ts';
import { readSavedRecipe } from '../image/saved-recipe.ts';
import { chooseProvider, type ChosenProvider } from '../providers/chain.ts';
import type { Context } from './context.ts';
import { lookAround } from './lookup.ts';
import { imageFor, readWishes } from './wishes.ts';

export interface ImageRequest {
  inheritBuildProxy: boolean;
  /** Replaces the configured chain. */
  providers: readonly string[] | undefined;
}

export interface ReadyImage extends ChosenProvider {
  image: string;
  built: boolean;
}

/** Gets the image that a create would use here, building it only if it is missing or due for a refresh. */
export async function readyImage(context: Context, request: ImageRequest): Promise<ReadyImage> {
  const { host, reporter } = context;
  const { location } = await lookAround(context);
  const wishes = await readWishes(context, location, {
    buildProxy: request.inheritBuildProxy ? 'required' : 'off',
    mayAsk: true,
  });
  const { sandbox } = wishes.config;
  const settings = { ...sandbox, provider: request.providers ?? sandbox.provider };
  const { provider, facts } = await chooseProvider(host, settings, reporter, { mayStart: true });
  const plan = imageFor(context, location, wishes, facts);
  const options = {
    ...context,
    store: provider.images,
    buildProxy: wishes.buildProxy,
    hostAlias: facts.hostAlias,
    refresh: { intervalDays: sandbox.refreshIntervalDays, skip: false },
  };
  const { built } = await ensureImage(plan, options).catch((error: unknown) => {
    throw plan.kind === 'managed' && readSavedRecipe(host) !== undefined ? withRecipeAdvice(error) : error;
  });
  return { provider, facts, image: plan.tag, built };
}

function withRecipeAdvice(error: unknown): unknown {
  if (!(error instanceof SandboxError) || !hasCode(error, 'BUILD_FAILED')) return error;
  const advice =
    'Your own recipe is in force. Change it with `ai sandbox image set`, or go back: ai sandbox image reset';
  const next = [error.next, advice].filter(Boolean).join('\n');
  return new SandboxError(error.code, error.message, { detail: error.detail, next, cause: error });
}
