import type { NetworkMode } from '../config/settings.ts';
import { hasWorktree } from '../git/checkout.ts';
import { pointerIsIntact } from '../git/pointer.ts';
import { shortRef } from '../git/ref-names.ts';
import { countAhead, hostStatus } from '../git/status.ts';
import { orRefusal, SandboxError } from '../host/errors.ts';
import { isLocked } from '../host/lock.ts';
import type { ContainerInfo } from '../providers/provider.ts';
import { faultOf } from './boot.ts';
import { LABEL } from './names.ts';
import type { SandboxRecord } from './record.ts';
import { whatVanished, whatWasLost } from './remote/standing.ts';
import { catchUpIfPossible } from './remote/upkeep.ts';
import { readRun, statusOf, type AgentStatus } from './runs/status.ts';
import type { Sandbox } from './sandbox.ts';
import { networkOf } from './services/store.ts';
import { syncQuietly } from './sync.ts';

const REMOTE_ANSWER_MS = 10_000;
const UNWATCHED_MS = 10_000;

export type State = 'creating' | 'running' | 'stopped' | 'broken' | 'lost';

/** What `--json` prints of a sandbox. Fields are only ever added. */
export interface Description {
  branch: string;
  id: string;
  project: string;
  repository: string;
  state: State;
  /** What is wrong, when it is broken or lost. */
  problem: string | null;
  provider: string;
  mode: SandboxRecord['mode'];
  platform: string | null;
  network: NetworkMode;
  container: string;
  image: string;
  worktree: string | null;
  base: string;
  /** Commits since the base, and changed or untracked paths. Null when git cannot tell. */
  ahead: number | null;
  dirty: number | null;
  agents: string[];
  /** The latest run. */
  agent: AgentStatus | null;
  setup: SandboxRecord['setup'];
  createdAt: string;
}

type Standing = Pick<Description, 'state' | 'problem' | 'ahead' | 'dirty'>;

export function description(sandbox: Sandbox, { state, problem, ahead, dirty }: Standing): Description {
  const { record, paths } = sandbox;
  const { branch, id, project, provider, mode, platform, agents, setup, createdAt } = record;
  const { name: container, image } = record.container;
  const [repository, worktree, base] = [
    record.repository.root,
    sandbox.isRemote ? null : paths.worktree,
    shortRef(record.base.ref),
  ];
  return {
    branch,
    id,
    project,
    repository,
    state,
    problem,
    provider,
    mode,
    platform,
    network: networkOf(sandbox),
    container,
    image,
    worktree,
    base,
    ahead,
    dirty,
    agents,
    agent: statusOf(readRun(sandbox, { containerRuns: state !== 'stopped' && state !== 'lost' })),
    setup,
    createdAt,
  };
}

/** The containers with each sandbox's labels. It asks each engine once, however many sandboxes it has. */
export function containersOf(sandboxes: readonly Sandbox[]): Promise<ContainerInfo[]>[] {
  const listings = new Map<string, Promise<ContainerInfo[]>>();
  return sandboxes.map(async (sandbox) => {
    const { record } = sandbox;
    const engine = JSON.stringify([record.provider, record.engine, record.place]);
    const listing = listings.get(engine) ?? listOn(sandbox);
    listings.set(engine, listing);
    return (await listing).filter(({ labels }) => labels[LABEL.id] === record.id);
  });
}

async function listOn(sandbox: Sandbox): Promise<ContainerInfo[]> {
  const signal = sandbox.isRemote ? AbortSignal.timeout(REMOTE_ANSWER_MS) : undefined;
  try {
    return await sandbox.provider.list({ [LABEL.state]: sandbox.context.host.stateRoot }, signal);
  } catch (error) {
    if (!signal?.aborted) throw error;
    throw new SandboxError(
      'ENGINE_DOWN',
      `${sandbox.record.provider} did not answer within ${REMOTE_ANSWER_MS / 1000} s.`,
    );
  }
}

/** A provider that cannot be asked does not hide the others. If there is only this machine's, that is an error. */
export async function describeAll(sandboxes: readonly Sandbox[]): Promise<Description[]> {
  const listings = containersOf(sandboxes).map((listing) => orRefusal(() => listing));
  const described = await Promise.all(
    sandboxes.map(async (sandbox, at) => {
      const counting = sandbox.isRemote ? undefined : countWork(sandbox);
      const [found = []] = await Promise.all([listings[at], counting]);
      if (found instanceof SandboxError) {
        const problem = `its provider cannot be asked. ${found.message.replace(/\.$/, '')}`;
        return description(sandbox, { state: 'broken', problem, ...(await (counting ?? countWork(sandbox))) });
      }
      if (sandbox.pickOwn(found)?.running) await checkOnSilentAgent(sandbox);
      return description(sandbox, { ...stateOf(sandbox, found), ...(await (counting ?? countWork(sandbox))) });
    }),
  );
  const results = await Promise.all(listings);
  const allFailed = results.every((result) => result instanceof SandboxError);
  if (allFailed && results[0] && !sandboxes.some(({ isRemote }) => isRemote)) throw results[0];
  return described;
}

/** A watcher keeps a remote agent's state fresh here. Only if that has died is the sandbox itself asked. */
async function checkOnSilentAgent(sandbox: Sandbox): Promise<void> {
  const run = sandbox.isRemote ? readRun(sandbox, { containerRuns: true }) : undefined;
  if (run?.exitCode === null && run.silentMs > UNWATCHED_MS)
    await catchUpIfPossible(sandbox, 'status', AbortSignal.timeout(REMOTE_ANSWER_MS));
}

/** For a sandbox that was just seen running. */
export const describeRunning = async (sandbox: Sandbox): Promise<Description> =>
  description(sandbox, { state: 'running', problem: null, ...(await countWork(sandbox)) });

async function countWork(sandbox: Sandbox): Promise<Pick<Standing, 'ahead' | 'dirty'>> {
  const { checkout, record } = sandbox;
  if (record.phase !== 'ready') return { ahead: null, dirty: null };
  await syncQuietly(sandbox, { running: false });

  const [ahead, changes] = await Promise.all([countAhead(checkout, record.base), hostStatus(checkout)]);
  return { ahead: ahead ?? null, dirty: changes?.length ?? null };
}

function stateOf(sandbox: Sandbox, labelled: readonly ContainerInfo[]): Pick<Standing, 'state' | 'problem'> {
  const { record, checkout } = sandbox;
  const container = sandbox.pickOwn(labelled);
  if (record.phase === 'creating') return { state: 'creating', problem: null };
  if (record.phase === 'removing') return { state: 'broken', problem: 'it is being removed' };
  if (!hasWorktree(checkout)) return { state: 'broken', problem: 'its worktree or its repository is gone' };
  if (!container) return { state: 'lost', problem: sandbox.isRemote ? whatWasLost(sandbox) : 'its container is gone' };
  if (container.vanished) return { state: 'lost', problem: whatVanished(sandbox) };
  if (!container.running) return { state: 'stopped', problem: null };
  if (!pointerIsIntact(checkout)) return { state: 'broken', problem: 'its .git file was changed on the host' };
  // While another command holds the lock, it is probably the one at work on them.
  const fault = faultOf(sandbox, labelled);
  return fault && !isLocked(sandbox.paths.lifeLock)
    ? { state: 'broken', problem: fault }
    : { state: 'running', problem: null };
}
