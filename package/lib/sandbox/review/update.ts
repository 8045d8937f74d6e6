import { gitAt, readSettings, splitZ } from '../../git/command.ts';
import { shortRef } from '../../git/ref-names.ts';
import { baseTip, isAncestor, remoteOf, upstreamOf } from '../../git/review/history.ts';
import { userGit } from '../../git/review/land.ts';
import { sandboxHold } from '../../git/sync-in.ts';
import { SandboxError } from '../../host/errors.ts';
import { programFailed } from '../../host/process.ts';
import { lastLines, listed } from '../../host/text.ts';
import { inSandbox } from '../entry.ts';
import { execIn } from '../exec.ts';
import type { Sandbox } from '../sandbox.ts';
import { requireIdle, settledTip, uncommitted } from './ready.ts';

type Method = 'rebase' | 'merge';

export interface UpdateResult {
  base: string;
  status: 'up-to-date' | 'rebased' | 'merged';
  before: string;
  after: string;
}

const FETCH_MS = 300_000;

export async function updateSandbox(sandbox: Sandbox, method: Method): Promise<UpdateResult> {
  const { checkout, record } = sandbox;
  const git = gitAt(checkout.commonDir);
  const base = shortRef(record.base.ref);
  await requireIdle(sandbox);
  await fetchBase(sandbox);
  const before = await settledTip(sandbox);
  const onto = await baseTip(git, record.base);
  if (await isAncestor(git, onto, before)) return { base, status: 'up-to-date', before, after: before };
  await inSandbox(sandbox, { recreate: false, occasion: 'command' }, () => catchUp(sandbox, method, base, onto));
  return { base, status: method === 'merge' ? 'merged' : 'rebased', before, after: await settledTip(sandbox) };
}

/** Fetches the remote that the base comes from, if any. A local base is the user's to move. */
async function fetchBase({ checkout, record, context: { reporter, signal } }: Sandbox): Promise<void> {
  const git = gitAt(checkout.commonDir);
  const { ref } = record.base;
  const upstream = ref.startsWith('refs/heads/') ? await upstreamOf(git, shortRef(ref)) : undefined;
  const remote = remoteOf(upstream ?? ref, await readSettings(checkout.commonDir));
  if (!remote) return;
  const env = reporter.interactive ? {} : { GIT_TERMINAL_PROMPT: '0' };
  // No spinner: git or ssh may ask for a password.
  reporter.info(`Fetching ${remote}.`);
  const args = ['fetch', '--quiet', '--no-recurse-submodules', '--', remote];
  const { exitCode, stderr } = await userGit(checkout.root).attempt(args, { env, signal, timeoutMs: FETCH_MS });
  if (exitCode !== 0) reporter.warn(`Cannot fetch ${remote}, so the base may be out of date.\n${lastLines(stderr, 5)}`);
  if (upstream && !(await isAncestor(git, upstream, ref)))
    reporter.warn(
      `${shortRef(upstream)} has commits that ${shortRef(ref)} lacks. To get them too, pull there and update again.`,
    );
}

async function catchUp(sandbox: Sandbox, method: Method, base: string, onto: string): Promise<void> {
  const { record, ref, checkout, context } = sandbox;
  const exec = execIn(sandbox);
  const edited = splitZ(await exec.run(['git', 'diff', '--name-only', '-z', '--ignore-submodules', 'HEAD', '--']));
  if (edited.length > 0) throw uncommitted(sandbox, edited);
  const flags =
    method === 'merge' ? ['--ff', '--no-edit', '-m', `Merge ${base} into ${record.branch}`] : ['--no-autosquash'];
  const result = await exec.attempt(['git', method, '--quiet', ...flags, onto], { signal: context.signal });
  if (result.exitCode === 0) return;
  if (!sandboxHold(checkout)) throw programFailed(`git ${method} in the sandbox`, result);
  const conflicts = splitZ(await exec.run(['git', 'diff', '--name-only', '-z', '--diff-filter=U']));
  const why =
    conflicts.length > 0 ? `conflicts with ${base} in:\n${listed(conflicts)}` : `could not be brought up to ${base}.`;
  throw new SandboxError('CONFLICT', `${record.branch} ${why}`, {
    detail: conflicts.length > 0 ? undefined : lastLines(result.stderr, 10),
    next: [
      `The ${method} is waiting inside: ai sandbox enter ${ref}`,
      `There, mend the files, \`git add\` them and run: git ${method} --continue`,
      `To go back instead: ai sandbox exec ${ref} git ${method} --abort`,
    ].join('\n'),
  });
}
