import { loadConfig } from '../config/load.ts';
import { projectName } from '../config/project.ts';
import { activeTasks } from '../config/tasks.ts';
import { hasWorktree } from '../git/checkout.ts';
import { namingFolder, type Repository } from '../git/repository.ts';
import { orRefusal, SandboxError } from '../host/errors.ts';
import { isLocked } from '../host/lock.ts';
import { chooseProvider } from '../providers/chain.ts';
import type { Context } from './context.ts';
import { containersOf } from './describe.ts';
import { FEATURES } from './features/index.ts';
import type { Surroundings } from './lookup.ts';
import type { Sandbox } from './sandbox.ts';

// Only sandboxes that have a record of ours are ever chosen here. agent-infra keeps its own beside them.

export function withoutActiveTask({ reporter }: Context, sandboxes: readonly Sandbox[]): Sandbox[] {
  const tasks = sandboxes[0] && activeTasks(sandboxes[0].record.repository.root);
  return sandboxes.filter(({ record: { branch } }) => {
    const task = tasks?.get(branch);
    if (task) reporter.info(`Skipping ${branch}: its task ${task} is active.`);
    return !task;
  });
}

/** Those that have lost their container or their worktree, and that no command is working on. */
export async function findDerelict(sandboxes: readonly Sandbox[]): Promise<Sandbox[]> {
  const containers = await Promise.all(containersOf(sandboxes).map((listing) => orRefusal(() => listing)));
  return sandboxes.filter((sandbox, at) => {
    const { paths, checkout, record } = sandbox;
    const found = containers[at] ?? [];
    if (found instanceof SandboxError) {
      if (!sandbox.isRemote) throw found;
      sandbox.context.reporter.warn(`Skipping ${record.branch}: ${found.message}`);
      return false;
    }
    const isWhole = record.phase === 'ready' && sandbox.pickOwn(found) && hasWorktree(checkout);
    return !isWhole && !isLocked(paths.lifeLock);
  });
}

/** Removes what the project's sandboxes had in common, once they are gone. */
export async function purgeShared(context: Context, repository: Repository, { own }: Surroundings): Promise<void> {
  const { host, reporter } = context;
  const places = new Map(
    own.map(({ record, provider }) => [`${record.project} ${provider.id}`, { project: record.project, provider }]),
  );
  if (places.size === 0) {
    const config = loadConfig(host, repository.root);
    const { provider } = await chooseProvider(host, config.sandbox, reporter);
    places.set('', { project: projectName(config.project, namingFolder(repository)), provider });
  }
  for (const place of places.values()) {
    for (const feature of FEATURES) await feature.purge?.(context, { ...place, repository });
  }
}
