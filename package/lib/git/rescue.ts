import { existsSync } from 'node:fs';
import { hasCode } from '../host/errors.ts';
import { nonEmptyLines, sha256 } from '../host/text.ts';
import { adminDir, branchRef, newKeptPrefix, type Checkout } from './checkout.ts';
import { gitAt } from './command.ts';
import { fetchFromSnapshot } from './fetch.ts';
import { privateRepository } from './foreign.ts';
import { readHostRefs, type Refs } from './host-refs.ts';
import { collectLfsObjects, lfsObjectsOf } from './lfs.ts';
import { moduleFolders, readAllRefs, readHead, readStashes, worktreeFolders } from './private-refs.ts';
import { isRefName } from './ref-names.ts';
import { withSnapshot, type ForeignRepository, type Snapshot } from './snapshot.ts';
import { readSeed, readSyncState } from './sync-state.ts';
import type { Survey } from './unsaved.ts';

export interface Rescue {
  /** The refs made, each with the git directory that has it. */
  kept: { ref: string; gitDir: string }[];
  /** What could not be brought over, in words. */
  failed: string[];
}

const MAX_REFS = 10_000;
/** Retrying refs one by one finds the bad one; past this many it would take too long. */
const MAX_SINGLE_RETRIES = 200;
const NOT_WORK = /^refs\/(remotes|prefetch|bisect|rewritten)\/|^refs\/stash$/;

/** Brings everything that exists only in the sandbox's repositories to the host. The container must be stopped. */
export async function rescue(checkout: Checkout, embedded: Survey['embedded']): Promise<Rescue> {
  const prefix = newKeptPrefix(checkout);
  const result: Rescue = { kept: [], failed: [] };
  const own = privateRepository(checkout);
  await collectLfsObjects(own.gitDir, lfsObjectsOf(checkout.commonDir, readSyncState(checkout).lfsStorage));
  const work = await changedInSandbox(checkout, own);
  if (work.size > 0)
    await withSnapshot(checkout, own, (snapshot) => keep(snapshot, checkout.commonDir, prefix, work, result));
  await keepHostHead(checkout, prefix, result);

  const modules = moduleFolders(own.gitDir).map((folder) => ({
    path: folder,
    repository: privateRepository(checkout, folder),
  }));
  for (const { path, repository } of [...modules, ...embedded]) {
    // With no counterpart, the main repository can hold the commits just as well.
    const target = repository.counterpart ?? checkout.commonDir;
    const place = repository.counterpart ? prefix : `${prefix}/nested/${refPart(path)}`;
    await collectLfsObjects(repository.gitDir, lfsObjectsOf(target));
    await withSnapshot(checkout, repository, async (snapshot) => {
      await keep(snapshot, target, place, await unpublished(snapshot, repository), result);
    });
  }
  for (const { path, repository } of [{ path: 'the sandbox', repository: own }, ...modules, ...embedded]) {
    if (repository.gitDir.stat('reftable'))
      result.failed.push(`the refs of ${path}, which are in git's reftable format`);
  }
  return result;
}

const refPart = (name: string) => (isRefName(name) ? name : sha256(name).slice(0, 12));

/** Every tip of a repository that could be work, by the name that it is kept under. */
function listTips({ gitDir }: ForeignRepository): Refs {
  const tips: Refs = new Map();
  for (const [ref, id] of readAllRefs(gitDir))
    if (!NOT_WORK.test(ref)) tips.set(refPart(ref.slice('refs/'.length)), id);
  readStashes(gitDir).forEach((id, index) => tips.set(`stash/${index}`, id));
  for (const folder of worktreeFolders(gitDir)) {
    const { ref, id } = readHead(gitDir, folder);
    if (id && !ref) tips.set(folder ? `${refPart(folder)}/HEAD` : 'HEAD', id);
  }
  return tips;
}

async function changedInSandbox(checkout: Checkout, own: ForeignRepository): Promise<Refs> {
  const seed = readSeed(checkout).set(branchRef(checkout), readSyncState(checkout).agreed);
  const { tips: onHost } = await readHostRefs(checkout.commonDir);
  const isChanged = ([name, id]: [string, string]) =>
    id !== seed.get(`refs/${name}`) && id !== onHost.get(`refs/${name}`);
  const work = new Map([...listTips(own)].filter(isChanged));
  // If the user deleted the branch on the host, the sandbox has the last copy of it.
  const tip = readAllRefs(own.gitDir).get(branchRef(checkout));
  if (tip && !onHost.has(branchRef(checkout))) work.set(`heads/${checkout.branch}`, tip);
  return work;
}

/** The tips of a nested repository that neither its remotes nor the host's copy of it have. */
async function unpublished(snapshot: Snapshot, repository: ForeignRepository): Promise<Refs> {
  const tips = listTips(repository);
  const published = [...readAllRefs(repository.gitDir)]
    .filter(([ref]) => ref.startsWith('refs/remotes/'))
    .map(([, id]) => id);
  if (repository.counterpart)
    published.push(...nonEmptyLines(await gitAt(repository.counterpart).run(['rev-parse', '--all', 'HEAD'])));
  const input = [...tips.values(), ...published.map((id) => `^${id}`)].map((line) => `${line}\n`).join('');
  const args = ['rev-list', '--ignore-missing', '--objects', '--no-object-names', '--filter=tree:0', '--stdin'];
  const listing = await gitAt(snapshot.path).ask(args, { input });
  if (listing === undefined) return tips;
  const known = new Set(published);
  const fresh = new Set(nonEmptyLines(listing));
  return new Map([...tips].filter(([, id]) => fresh.has(id) && !known.has(id)));
}

async function keep(snapshot: Snapshot, gitDir: string, prefix: string, work: Refs, result: Rescue): Promise<void> {
  if (work.size > MAX_REFS) {
    result.failed.push(`${work.size} refs, which is more than the limit of ${MAX_REFS}`);
    return;
  }
  const fetched = async (entries: [string, string][]) => {
    const wanted = new Map(entries.map(([name, id]) => [`${prefix}/${name}`, id]));
    try {
      await fetchFromSnapshot(snapshot, gitDir, wanted);
    } catch (error) {
      if (hasCode(error, 'FETCH_FAILED')) return false;
      throw error;
    }
    result.kept.push(...[...wanted.keys()].map((ref) => ({ ref, gitDir })));
    return true;
  };
  if (work.size === 0 || (await fetched([...work]))) return;
  for (const [index, entry] of [...work].entries()) {
    if (index >= MAX_SINGLE_RETRIES || !(await fetched([entry])))
      result.failed.push(`${entry[0]}, which git rejects as damaged or incomplete`);
  }
}

/** The user may have committed on a detached HEAD in the worktree, which goes with it. */
async function keepHostHead(checkout: Checkout, prefix: string, result: Rescue): Promise<void> {
  if (!existsSync(adminDir(checkout))) return;
  const git = gitAt(adminDir(checkout));
  const loose = await git.ask([
    'rev-list',
    '--max-count=1',
    'HEAD',
    '--not',
    '--branches',
    '--tags',
    '--remotes',
    '--',
  ]);
  if (!loose) return;
  await git.run(['update-ref', `${prefix}/host/HEAD`, 'HEAD']);
  result.kept.push({ ref: `${prefix}/host/HEAD`, gitDir: checkout.commonDir });
}
