import { SandboxError } from '../host/errors.ts';
import { withTilde } from '../host/paths.ts';
import { listed, printable, shellWord } from '../host/text.ts';
import type { Context } from '../sandbox/context.ts';
import { checkRemovable, remove, type Removal } from '../sandbox/remove.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';
import { hasStack } from '../sandbox/services/store.ts';
import type { Input, Outcome } from './command.ts';
import { forEach, type Report } from './each.ts';

export interface Selection {
  sandboxes: readonly Sandbox[];
  /** Whether the user named each one. What we chose for them is never removed unasked. */
  named: boolean;
  /** What goes besides. */
  alsoGoes?: string;
}

/** What `rm` and `prune` share: the dry run, the question, the checks and the report. */
export async function removeSelection(
  input: Input,
  context: Context,
  { sandboxes, named, alsoGoes }: Selection,
): Promise<Outcome> {
  const { reporter } = context;
  const options = { force: input.has('force'), deleteBranch: input.has('delete-branch') };
  const what = options.deleteBranch ? 'the sandbox and the branch' : 'the sandbox for';
  if (input.has('dry-run')) {
    return forEach(context, sandboxes, async (sandbox) => {
      await checkRemovable(sandbox, options);
      const { branch, id } = sandbox.record;
      return { data: { branch, id, removed: false, dryRun: true }, text: `Would remove ${what} ${printable(branch)}.` };
    });
  }

  const names = sandboxes.map(({ record }) => record.branch).join(', ');
  const subject = [names && `${what} ${names}`, alsoGoes].filter(Boolean).join(', and ');
  if (subject && !named && !reporter.canConfirm) {
    throw new SandboxError('NOT_CONFIRMED', `This would remove ${subject}.`, {
      next: 'To go ahead with no terminal, add --yes.',
    });
  }
  const question = `Remove ${subject}? ${options.force ? 'Uncommitted work' : 'Ignored files'}${sandboxes.some(hasStack) ? ", the services' data" : ''} and conversations go too.`;
  if (subject && reporter.interactive && !(await reporter.confirm(question, named && !options.force))) {
    throw new SandboxError('CANCELLED', 'Nothing was removed.');
  }
  return forEach(context, sandboxes, async (sandbox) => removalReport(sandbox, await remove(sandbox, options)));
}

export function removalReport({ record, context }: Sandbox, { kept, branchDeleted }: Removal): Report {
  const { branch, id, repository } = record;
  const place = (gitDir: string) =>
    gitDir === repository.commonDir ? '' : ` (in ${withTilde(context.host.home, gitDir)})`;
  const lines = [`Removed the sandbox for ${printable(branch)}. The branch ${branchDeleted ? 'is deleted' : 'stays'}.`];
  const example = kept.find(({ gitDir }) => gitDir === repository.commonDir);
  const refs = kept.map(({ ref, gitDir }) => ref + place(gitDir));
  if (kept.length > 0) lines.push('This work was on no branch of yours, and is kept:', listed(refs, 20));
  if (example) lines.push(`To get one back: git branch <name> ${printable(shellWord(example.ref))}`);
  return {
    data: { branch, id, removed: true, branchDeleted, kept: kept.map(({ ref }) => ref) },
    text: lines.join('\n'),
  };
}
