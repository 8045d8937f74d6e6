import { AGENT_PROJECT_PATHS } from '../../agent-clients/registry.ts';
import { branchRef } from '../../git/checkout.ts';
import { gitAt } from '../../git/command.ts';
import { isAncestor } from '../../git/review/history.ts';
import { userGit } from '../../git/review/land.ts';
import { hasLanded } from '../../git/review/landed.ts';
import { commitPlan, planMerge, type MergePlan, type Strategy } from '../../git/review/merge-plan.ts';
import { findRisks, type Risk } from '../../git/review/risks.ts';
import { SandboxError } from '../../host/errors.ts';
import { withLock } from '../../host/lock.ts';
import { listed, plural, shellWord } from '../../host/text.ts';
import type { Sandbox } from '../sandbox.ts';
import { verifySandbox } from '../verify.ts';
import { findDestination, type Destination } from './destination.ts';
import { describeRisks } from './diff.ts';
import { requireCommitted, settledTip } from './ready.ts';

export interface MergeOptions {
  into: string | undefined;
  strategy: Strategy;
  verify: boolean;
  /** Whether the sandbox goes afterwards, which the question must say. */
  remove: boolean;
  /** Makes every check but the project's own, and lands nothing. */
  dryRun: boolean;
}

export interface MergeResult {
  into: string;
  status: MergePlan['how'];
  /** The branch's commit that was landed, and the target's tip now. */
  tip: string;
  commit: string;
  verified: boolean;
  risks: Risk[];
}

const VERBS = { merge: 'Merge', squash: 'Squash', rebase: 'Rebase' };

/** `siblings` are the repository's sandboxes, one of which may have the target. */
export async function mergeSandbox(
  sandbox: Sandbox,
  siblings: readonly Sandbox[],
  options: MergeOptions,
): Promise<MergeResult> {
  const { checkout, context } = sandbox;
  const tip = await settledTip(sandbox);
  await requireCommitted(sandbox);
  const destination = await findDestination(sandbox, siblings, options.into);
  const { branch: into, onto } = destination;
  const plan = await planMerge(checkout, { strategy: options.strategy, tip, into, onto });
  if ('conflicts' in plan && !(await hasLanded(checkout, tip, onto))) throw conflict(sandbox, into, plan.conflicts);
  if ('conflicts' in plan || plan.how === 'already-merged')
    return { into, status: 'already-merged', tip, commit: onto, verified: false, risks: [] };

  await destination.check(plan.result);
  const risks = await findRisks(gitAt(checkout.commonDir), checkout, onto, plan.result, AGENT_PROJECT_PATHS);
  if (options.dryRun) return { into, status: plan.how, tip, commit: onto, verified: false, risks };
  await ask(sandbox, destination, tip, risks, options);
  if (options.verify) await verify(sandbox, destination, tip);
  const commit = await commitPlan(userGit(destination.folder), plan, onto);
  context.signal.throwIfAborted();
  await withLock(`${checkout.repositoryLock}-merge`, () => destination.land(commit), { signal: context.signal });
  return { into, status: plan.how, tip, commit, verified: options.verify, risks };
}

async function ask(
  { checkout, context: { reporter } }: Sandbox,
  { branch, onto }: Destination,
  tip: string,
  risks: readonly Risk[],
  { strategy, remove }: MergeOptions,
): Promise<void> {
  if (risks.length > 0) reporter.info(describeRisks(risks));
  if (risks.length > 0 && !reporter.canConfirm) {
    throw new SandboxError(
      'NOT_CONFIRMED',
      `Nothing was merged: ${checkout.branch} changes files that the host would run or trust.`,
      {
        next: `Read them (ai sandbox diff ${shellWord(checkout.branch)}), then add --yes.`,
      },
    );
  }
  if (!reporter.interactive) return;
  const count = Number(await gitAt(checkout.commonDir).run(['rev-list', '--count', `${onto}..${tip}`]));
  const question = `${VERBS[strategy]} ${checkout.branch} (${plural(count, 'commit')}) into ${branch}${remove ? ', and remove its sandbox' : ''}?`;
  if (!(await reporter.confirm(question, risks.length === 0)))
    throw new SandboxError('CANCELLED', 'Nothing was merged.');
}

async function verify(sandbox: Sandbox, { branch: into, onto }: Destination, tip: string): Promise<void> {
  const { record, ref, checkout, context } = sandbox;
  const requireUnmoved = async () => {
    if ((await settledTip(sandbox)) === tip) return;
    throw new SandboxError('BRANCH_MOVED', `${record.branch} has moved in the meantime. Nothing was merged.`, {
      next: `Look at it (ai sandbox diff ${ref}), then merge again.`,
    });
  };
  // The question may have been open for long, and the checks run on the files.
  await requireUnmoved();
  await requireCommitted(sandbox);
  const { exitCode } = await verifySandbox(sandbox, { stdoutToStderr: true });
  if (exitCode !== 0) {
    throw new SandboxError(
      'VERIFY_FAILED',
      `The checks of ${record.branch} failed with exit code ${exitCode}. Nothing was merged.`,
      {
        next: `Mend it inside (ai sandbox enter ${ref}), then merge again.`,
      },
    );
  }
  await requireUnmoved();
  if (!(await isAncestor(gitAt(checkout.commonDir), onto, tip)))
    context.reporter.info(`The checks ran on ${record.branch} alone, without the newer commits of ${into}.`);
}

function conflict({ record, ref }: Sandbox, into: string, paths: readonly string[]): SandboxError {
  const command =
    record.base.ref === branchRef({ branch: into })
      ? `ai sandbox update ${ref}`
      : `ai sandbox exec ${ref} git rebase ${shellWord(into)}`;
  return new SandboxError('CONFLICT', `${record.branch} conflicts with ${into} in:\n${listed(paths)}`, {
    next: `Nothing was changed. Resolve it inside the sandbox, then merge again: ${command}`,
  });
}
