import { existsSync } from 'node:fs';
import { runHooks } from '../agent-clients/hooks.ts';
import { resolveEnv } from '../config/env.ts';
import { projectName } from '../config/project.ts';
import { checkBranchName, planBranch, resolveBase } from '../git/branch-plan.ts';
import { unguardedRoutes } from '../git/guards.ts';
import { readHostRefs, refsFingerprint, type HostRefs } from '../git/host-refs.ts';
import { namingFolder, type Location } from '../git/repository.ts';
import { allFinished, SandboxError } from '../host/errors.ts';
import { listFolder } from '../host/files.ts';
import { listed } from '../host/text.ts';
import { trace } from '../host/trace.ts';
import type { Limits } from '../providers/provider.ts';
import { DEFAULT_PROVIDER, getProvider } from '../providers/registry.ts';
import { drawBlueprint, provideImage, type Blueprint } from './blueprint.ts';
import type { Context } from './context.ts';
import { hasProxy, saveEnvEntries } from './environment.ts';
import { writeGitconfig } from './host-files.ts';
import { branchOf, lookAround, matchRef, requireRepository } from './lookup.ts';
import { sandboxId, sandboxPaths, type SandboxPaths } from './names.ts';
import { containerRecord } from './plan.ts';
import { RECORD_VERSION, type CreateFlags, type SandboxRecord } from './record.ts';
import { Sandbox } from './sandbox.ts';
import { runSetup } from './setup.ts';
import { build } from './steps.ts';
import { settle, settleAll } from './unfinished.ts';
import { readWishes } from './wishes.ts';

export interface CreateRequest {
  ref: string;
  base: string | undefined;
  flags: CreateFlags;
}

export interface CreatePlan {
  /** With the record that create would write, or the one that is there. */
  sandbox: Sandbox;
  exists: boolean;
  blueprint: Blueprint;
  refs: HostRefs;
  location: Location;
  /** Tells whether `refs` is still current. */
  fingerprint: string | undefined;
}

/** Everything that create would refuse, it refuses here. Nothing changes, unless the user approves a trust request. */
export async function planCreate(
  context: Context,
  request: CreateRequest,
  { mayAsk }: { mayAsk: boolean },
): Promise<CreatePlan> {
  const { host } = context;
  checkBranchName(branchOf(request.ref));
  const around = await lookAround(context);
  const location = requireRepository(context, around);
  const match = matchRef(context, around, request.ref);
  const existing = match && around.own.includes(match) ? match.record : undefined;
  const repository = { commonDir: location.commonDir, root: location.root };
  const wishes = await readWishes(context, repository, {
    buildProxy: request.flags.inheritBuildProxy ? 'required' : existing?.flags.inheritBuildProxy ? 'if-set' : 'off',
    mayAsk,
  });

  const branch = existing?.branch ?? branchOf(request.ref);
  const id = existing?.id ?? sandboxId(host, repository.commonDir, branch);
  const project = existing?.project ?? projectName(wishes.config.project, namingFolder(repository));
  const kept = existing?.phase === 'ready' ? existing : undefined;
  const inheritProxy =
    request.flags.inheritProxy || wishes.config.sandbox.proxy === 'inherit' || Boolean(kept?.flags.inheritProxy);
  const subject = { id, project, branch, repository, flags: { ...(kept?.flags ?? request.flags), inheritProxy } };
  const provider = getProvider(kept?.provider ?? DEFAULT_PROVIDER, host);

  const fingerprint = refsFingerprint(repository.commonDir);
  const readingRefs = readHostRefs(location.gitDir);
  const [refs, base, blueprint] = await allFinished([
    readingRefs,
    readingRefs.then((read) => kept?.base ?? resolveBase(location, read, request.base ?? wishes.config.sandbox.base)),
    drawBlueprint(context, subject, wishes, provider),
  ]);
  const paths = sandboxPaths(host, subject);
  const { worktree } = paths;
  refuseLeftovers(paths);
  const record: SandboxRecord = kept ?? {
    version: RECORD_VERSION,
    ...subject,
    createdAt: new Date().toISOString(),
    base,
    origin: planBranch(
      { branch, base, baseWasTyped: request.base !== undefined, repository: location, worktree },
      refs,
      blueprint.gitSettings,
    ),
    provider: provider.id,
    mode: 'container',
    platform: null,
    phase: 'creating',
    container: containerRecord(blueprint.spec),
    agents: wishes.agents.map((agent) => agent.id),
    setup: 'pending',
  };
  if (mayAsk) await settleAll(around.own.filter((other) => other !== match));
  return { sandbox: new Sandbox(context, record), exists: kept !== undefined, blueprint, refs, location, fingerprint };
}

export async function create(context: Context, request: CreateRequest): Promise<{ sandbox: Sandbox; isNew: boolean }> {
  const { host, reporter } = context;
  const first = await planCreate(context, request, { mayAsk: true });
  if (!first.exists) {
    const { agents, env } = first.blueprint;
    await runHooks('prepare', agents, () => ({ host, env }), reporter);
    await provideImage(context, first.blueprint);
  }
  return first.sandbox.withLock(async () => {
    const stored = new Sandbox(context, first.sandbox.record);
    if (await settle(stored)) {
      await reuse(stored, first.blueprint, request.flags);
      return { sandbox: stored, isNew: false };
    }
    const { sandbox, blueprint, refs } = await freshened(context, request, first);
    await reporter.task(`Create the sandbox for ${sandbox.record.branch}`, () => build(sandbox, blueprint, refs));
    for (const note of notes(context, sandbox.record, blueprint)) reporter.warn(note);
    trace(() => `git settings left out: ${blueprint.gitconfig.dropped.join(', ') || 'none'}`);
    await runSetup(sandbox, blueprint.config.sandbox.setup);
    return { sandbox, isNew: true };
  });
}

/** Undoing a create deletes these folders, so they must not hold anything from before. */
function refuseLeftovers({ worktree, git, record }: SandboxPaths): void {
  const leftovers = [worktree, git].filter((folder) => listFolder(folder).length > 0);
  if (leftovers.length === 0 || existsSync(record)) return;
  throw new SandboxError(
    'LEFTOVERS',
    `An earlier sandbox of this branch has lost its record, and left:\n${listed(leftovers)}`,
    {
      next: 'They may hold work. Move them away, then create the sandbox again.',
    },
  );
}

/** A build, or a wait for the lock, may have taken long enough for the branch to move or the sandbox to go. */
async function freshened(context: Context, request: CreateRequest, plan: CreatePlan): Promise<CreatePlan> {
  const { sandbox, location, blueprint } = plan;
  if (plan.exists) return planCreate(context, request, { mayAsk: false });
  if (plan.fingerprint !== undefined && plan.fingerprint === refsFingerprint(location.commonDir)) return plan;
  const refs = await readHostRefs(location.gitDir);
  const base = await resolveBase(location, refs, request.base ?? blueprint.config.sandbox.base);
  const wanted = {
    branch: sandbox.record.branch,
    base,
    baseWasTyped: request.base !== undefined,
    repository: location,
    worktree: sandbox.paths.worktree,
  };
  sandbox.record = { ...sandbox.record, base, origin: planBranch(wanted, refs, blueprint.gitSettings) };
  return { ...plan, refs };
}

/** A second create mends what needs it, and leaves a healthy sandbox as it is. */
async function reuse(sandbox: Sandbox, blueprint: Blueprint, flags: CreateFlags): Promise<void> {
  const { revive } = await import('./recovery.ts');
  const { refreshForEntry } = await import('./entry.ts');
  const { syncQuietly } = await import('./sync.ts');
  const had = sandbox.record.flags;
  const differs = (key: keyof Limits) => flags[key] !== undefined && flags[key] !== had[key];
  if (differs('cpu') || differs('memoryGiB')) {
    sandbox.context.reporter.warn(
      `--cpu and --memory apply to a new sandbox only. To change them, first run: ai sandbox rm ${sandbox.ref}`,
    );
  }
  if (!had.inheritProxy && (flags.inheritProxy || blueprint.config.sandbox.proxy === 'inherit'))
    sandbox.save({ flags: { ...had, inheritProxy: true } });
  saveEnvEntries(sandbox, blueprint.config.sandbox.env);
  writeGitconfig(sandbox, blueprint.gitconfig);
  await revive(sandbox, { replace: 'if-lost', blueprint });
  await refreshForEntry(sandbox);
  await syncQuietly(sandbox, { running: true });
  await runSetup(sandbox, blueprint.config.sandbox.setup);
}

/** What the user should know about how this sandbox differs from their machine. */
function notes({ host }: Context, { flags }: SandboxRecord, { gitconfig, gitSettings, config }: Blueprint): string[] {
  const { missing } = resolveEnv(config.sandbox.env, host.env);
  return [
    gitconfig.hostSigns && 'Commit signing is off in the sandbox: commits made there are unsigned.',
    !gitconfig.hasIdentity &&
      'git has no user.email here, so commits in the sandbox will fail. Set user.name and user.email with: git config --global',
    !flags.inheritProxy &&
      hasProxy(host) &&
      'This machine has a proxy that the sandbox does not use. To pass it on, run create again with -P.',
    missing.length > 0 && `sandbox.env names variables that are not set here: ${missing.join(', ')}.`,
    ...unguardedRoutes(gitSettings),
  ].filter((note) => note !== false);
}
