import { resolveEnv } from '../config/env.ts';
import { unguardedRoutes } from '../git/guards.ts';
import { trace } from '../host/trace.ts';
import type { Limits } from '../providers/provider.ts';
import { provideImage, type Blueprint } from './blueprint.ts';
import type { Context } from './context.ts';
import { hasProxy } from './environment.ts';

import { FEATURES } from './features/index.ts';
import { prepareAgents } from './logins/access.ts';
import { freshened, planCreate, type CreateRequest } from './plan-create.ts';
import type { SandboxRecord } from './record.ts';
import { refreshForEntry } from './refresh.ts';
import { Sandbox } from './sandbox.ts';
import { runSetup } from './setup.ts';
import { build } from './steps.ts';
import { settle } from './unfinished.ts';

export async function create(context: Context, request: CreateRequest): Promise<{ sandbox: Sandbox; isNew: boolean }> {
  const { reporter } = context;
  const first = await planCreate(context, request, { mayAsk: true });
  if (!first.exists) {
    await prepareAgents(first.sandbox, first.blueprint);
    await provideImage(context, first.blueprint, { skipRefresh: request.skipRefresh ?? false });
  }
  return first.sandbox.withLock(async () => {
    const stored = new Sandbox(context, first.sandbox.record);
    if (await settle(stored)) {
      await reuse(stored, first.blueprint, request);
      return { sandbox: stored, isNew: false };
    }
    const { sandbox, blueprint, refs } = await freshened(context, request, first);
    await reporter.task(`Create the sandbox for ${sandbox.record.branch}`, () => build(sandbox, blueprint, refs));
    for (const note of notes(context, sandbox.record, blueprint)) reporter.warn(note);
    for (const feature of FEATURES) for (const note of (await feature.notes?.(sandbox)) ?? []) reporter.warn(note);
    trace(() => `git settings left out: ${blueprint.gitconfig.dropped.join(', ') || 'none'}`);
    await runSetup(sandbox, blueprint.config.sandbox.setup);
    return { sandbox, isNew: true };
  });
}

/** A second create mends what needs it, and leaves a healthy sandbox as it is. */
async function reuse(sandbox: Sandbox, blueprint: Blueprint, { flags, provider }: CreateRequest): Promise<void> {
  const { revive } = await import('./recovery.ts');

  const { syncQuietly } = await import('./sync.ts');
  const had = sandbox.record.flags;
  const differs = (key: keyof Limits) => flags[key] !== undefined && flags[key] !== had[key];
  if (differs('cpu') || differs('memoryGiB')) {
    sandbox.context.reporter.warn(
      `--cpu and --memory apply to a new sandbox only. To change them, first run: ai sandbox rm ${sandbox.ref}`,
    );
  }
  if (provider && !provider.includes(sandbox.record.provider)) {
    sandbox.context.reporter.warn(
      `This sandbox stays on ${sandbox.record.provider}. To move it, first run: ai sandbox rm ${sandbox.ref}`,
    );
  }
  if (!had.inheritProxy && (flags.inheritProxy || blueprint.config.sandbox.proxy === 'inherit'))
    sandbox.save({ flags: { ...had, inheritProxy: true } });

  await revive(sandbox, { replace: 'if-lost', blueprint });
  await refreshForEntry(sandbox, 'session');
  await syncQuietly(sandbox, { running: true });
  await runSetup(sandbox, blueprint.config.sandbox.setup);
}

/** What the user should know about how this sandbox differs from their machine. */
function notes(
  { host }: Context,
  { flags }: SandboxRecord,
  { gitconfig, gitSettings, config, image }: Blueprint,
): string[] {
  const { missing } = resolveEnv(config.sandbox.env, host.env);
  return [
    !gitconfig.hasIdentity &&
      'git has no user.email here, so commits in the sandbox will fail. Set user.name and user.email with: git config --global',
    !flags.inheritProxy &&
      hasProxy(host) &&
      'This machine has a proxy that the sandbox does not use. To pass it on, run create again with -P.',
    missing.length > 0 && `sandbox.env names variables that are not set here: ${missing.join(', ')}.`,
    ...unguardedRoutes(gitSettings),
    ...image.warnings,
  ].filter((note) => note !== false);
}
