import { SandboxError, usageError } from '../host/errors.ts';
import { withTilde } from '../host/paths.ts';
import { listed, printable, shellWord } from '../host/text.ts';
import type { Context } from '../sandbox/context.ts';
import { findSandbox, lookAround } from '../sandbox/lookup.ts';
import { checkRemovable, remove, type Removal } from '../sandbox/remove.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';
import type { Command } from './command.ts';
import { forEach } from './each.ts';

export const run: Command = async (input, context) => {
  const { reporter } = context;
  if (input.args.length === 0 && !reporter.interactive)
    throw usageError('Name the sandboxes to remove.', 'See them with: ai sandbox ls');
  const around = await lookAround(context);
  const sandboxes = new Set<Sandbox>();
  for (const ref of input.args.length > 0 ? input.args : [undefined])
    sandboxes.add(await findSandbox(context, ref, around));
  const options = { force: input.has('force'), deleteBranch: input.has('delete-branch') };
  const what = options.deleteBranch ? 'the sandbox and the branch' : 'the sandbox for';

  if (input.has('dry-run')) {
    return forEach(context, [...sandboxes], async (sandbox) => {
      await checkRemovable(sandbox, options);
      const { branch, id } = sandbox.record;
      return { data: { branch, id, removed: false, dryRun: true }, text: `Would remove ${what} ${printable(branch)}.` };
    });
  }
  const names = [...sandboxes].map(({ record }) => record.branch).join(', ');
  const question = `Remove ${what} ${names}? ${options.force ? 'Uncommitted work' : 'Ignored files'} and conversations go with it.`;
  if (reporter.interactive && !(await reporter.confirm(question, !options.force)))
    throw new SandboxError('CANCELLED', 'Nothing was removed.');
  return forEach(context, [...sandboxes], async (sandbox) => report(context, sandbox, await remove(sandbox, options)));
};

function report({ host }: Context, { record }: Sandbox, { kept, branchDeleted }: Removal) {
  const { branch, id, repository } = record;
  const place = (gitDir: string) => (gitDir === repository.commonDir ? '' : ` (in ${withTilde(host.home, gitDir)})`);
  const lines = [`Removed the sandbox for ${printable(branch)}. The branch ${branchDeleted ? 'is deleted' : 'stays'}.`];
  const example = kept.find(({ gitDir }) => gitDir === repository.commonDir);
  if (kept.length > 0)
    lines.push(
      'This work was on no branch of yours, and is kept:',
      listed(
        kept.map(({ ref, gitDir }) => ref + place(gitDir)),
        20,
      ),
    );
  if (example) lines.push(`To get one back: git branch <name> ${printable(shellWord(example.ref))}`);
  return {
    data: { branch, id, removed: true, branchDeleted, kept: kept.map(({ ref }) => ref) },
    text: lines.join('\n'),
  };
}
