import type { EnsureOptions } from './options.ts';
import type { ImagePlan } from './plan.ts';

/** Makes sure that the engine has the planned image. When it already does, that costs one call. */
export async function ensureImage(plan: ImagePlan, options: EnsureOptions): Promise<{ built: boolean }> {
  if (!options.rebuild && (await options.store.inspect(plan.tag))) return { built: false };
  if (plan.kind === 'given') {
    const { pullIfNeeded } = await import('./pull.ts');
    await pullIfNeeded(plan.tag, 'sandbox.image', options);
    return { built: false };
  }
  const { buildOnce } = await import('./build.ts');
  return { built: await buildOnce(plan, options) };
}
