import { branchRef, hasWorktree } from '../../git/checkout.ts';
import { gitAt, readSettings } from '../../git/command.ts';
import { readHostRefs } from '../../git/host-refs.ts';
import { shortRef } from '../../git/ref-names.ts';
import { localBranchOf } from '../../git/review/history.ts';
import { checkoutOf, checkTarget, land, targetMoved, type Target } from '../../git/review/land.ts';
import { shareObjects } from '../../git/sync-in.ts';
import { SandboxError } from '../../host/errors.ts';
import { realPath } from '../../host/files.ts';
import { didYouMean, shellWord } from '../../host/text.ts';
import { inSandbox } from '../entry.ts';
import { execIn } from '../exec.ts';
import { branchOf } from '../lookup.ts';
import { mirror } from '../remote/upkeep.ts';
import type { Sandbox } from '../sandbox.ts';
import { requireCommitted, settledTip } from './ready.ts';

/** The branch that a merge lands on. */
export interface Destination extends Target {
  /** Where the user's git has the identity and signing key for this branch. Never a sandbox's worktree. */
  folder: string;
  check(result: string): Promise<void>;
  land(commit: string): Promise<void>;
}

export async function findDestination(
  sandbox: Sandbox,
  siblings: readonly Sandbox[],
  into: string | undefined,
): Promise<Destination> {
  const { checkout, context } = sandbox;
  const branch = await targetBranch(sandbox, into);
  const owner = siblings.find((other) => other.record.branch === branch && hasWorktree(other.checkout));
  if (owner) return inOtherSandbox(owner);
  const { tips } = await readHostRefs(checkout.commonDir);
  const onto = tips.get(branchRef({ branch }));
  if (!onto) {
    const locals = [...tips.keys()].filter((ref) => ref.startsWith('refs/heads/')).map(shortRef);
    throw new SandboxError('NO_TARGET', `There is no local branch ${shellWord(branch)}.${didYouMean(branch, locals)}`, {
      next: `Name another with --into, or make it: git branch ${shellWord(branch)} <start>`,
    });
  }
  const target = { branch, onto };
  const holder = async () => {
    const folder = await checkoutOf(checkout, branch);
    if (!folder || !siblings.some(({ paths }) => realPath(paths.worktree) === realPath(folder))) return folder;
    throw new SandboxError('TARGET_NOT_READY', `${branch} is checked out in a sandbox's worktree, ${folder}.`, {
      next: 'Switch that worktree back to its own branch, then merge again.',
    });
  };
  const rootIsOurs = siblings.some(({ paths }) => realPath(paths.worktree) === realPath(checkout.root));
  return {
    ...target,
    folder: (await holder()) ?? (rootIsOurs ? checkout.commonDir : checkout.root),
    check: async (result) => checkTarget(checkout, target, await holder(), result),
    async land(commit) {
      const note = `ai sandbox merge ${checkout.branch}`;
      for (const warning of await land(checkout, target, await holder(), { commit, note }))
        context.reporter.warn(warning);
    },
  };
}

async function targetBranch({ checkout, record, ref }: Sandbox, into: string | undefined): Promise<string> {
  const { commonDir } = checkout;
  const branch =
    into === undefined
      ? await localBranchOf(gitAt(commonDir), record.base, await readSettings(commonDir))
      : branchOf(into);
  if (branch !== undefined && branch !== record.branch) return branch;
  const message = branch
    ? `${branch} cannot be merged into itself.`
    : `The base of ${record.branch}, ${shortRef(record.base.ref)}, is not a branch.`;
  throw new SandboxError('NO_TARGET', message, {
    next: `Name the branch to land on: ai sandbox merge ${ref} --into <branch>`,
  });
}

/** The host writes no files where a sandbox could swap a folder for a link, so that sandbox's own git does it. */
async function inOtherSandbox(owner: Sandbox): Promise<Destination> {
  const { checkout } = owner;
  const target = { branch: checkout.branch, onto: await settledTip(owner) };
  const check = () => requireCommitted(owner);
  return {
    ...target,
    folder: checkout.commonDir,
    check,
    async land(commit) {
      if ((await settledTip(owner)) !== target.onto) throw targetMoved(target);
      await check();
      await inSandbox(owner, { recreate: false, occasion: 'command' }, async () => {
        await shareObjects(checkout, [commit]);
        await mirror(owner, { push: ['objects'] });
        const flags = ['--quiet', '--ff-only', '--no-overwrite-ignore', '--no-verify-signatures'];
        return execIn(owner).run(['git', '-c', 'core.hooksPath=/dev/null', 'merge', ...flags, commit]);
      });
      await settledTip(owner);
    },
  };
}
