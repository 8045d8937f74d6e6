import { TIMED_OUT } from '../host/duration.ts';
import { SandboxError } from '../host/errors.ts';
import type { Exec, ExecOptions } from '../host/exec.ts';
import { randomToken } from '../host/files.ts';
import { Interruption } from '../host/interruption.ts';
import { INSIDE } from '../host/paths.ts';
import { attempt, programFailed, start, type Argv, type Child } from '../host/process.ts';
import { keepingTerminalSane } from '../host/terminal.ts';
import { lastLines } from '../host/text.ts';
import type { Sandbox } from './sandbox.ts';

/** The entry script prints this on stderr before it starts a command. */
export const MARK = 'ai-sandbox:started';
export const MARK_LINE = `${MARK}\n`;
const ROOT = { uid: 0, gid: 0 };
/** An engine refuses at once. A later failure may have come in mid-command, which must then not run again. */
const REFUSAL_MS = 3000;
const END_COMMAND_MS = 15_000;
const CLIENT_FAILURE = 255;
const READER_GONE = 141;
/** These describe the user's terminal, and hold no secret. */
const TERMINAL_VARIABLES = [
  'TERM',
  'COLORTERM',
  'TERM_PROGRAM',
  'TERM_PROGRAM_VERSION',
  'LC_TERMINAL',
  'LC_TERMINAL_VERSION',
];

interface Request {
  root?: boolean | undefined;
  stdin: boolean;
  tty?: boolean;
  env?: Record<string, string>;
}

export function hostCommand(
  { provider, record }: Sandbox,
  argv: Argv,
  { root, stdin, tty = false, env }: Request,
): Argv {
  const { id, name, user } = record.container;
  // Root keeps out of the user's home, where its files would be in the way.
  const asRoot = root && user.uid !== 0 ? { HOME: '/root', GIT_CONFIG_GLOBAL: `${INSIDE.host}/gitconfig` } : {};
  return provider.execCommand(id ?? name, {
    argv: ['/bin/sh', `${INSIDE.host}/entry`, ...argv],
    user: root ? ROOT : user,
    env: { ...asRoot, ...env },
    stdin,
    tty,
  });
}

export const notRunning = ({ record }: Sandbox, said: string) =>
  new SandboxError('NOT_RUNNING', `Cannot run a command in the sandbox for ${record.branch}.`, {
    detail: lastLines(said, 5),
    next: 'See how it stands with: ai sandbox ls',
  });

export const connectionLost = (said: string) =>
  new SandboxError('CONNECTION_LOST', 'The connection to the sandbox was lost.', {
    detail: lastLines(said, 5),
    next: 'See how it stands with: ai sandbox ls',
  });

/** A remote sandbox was seen running just before, so there the user's command is never tried twice. */
const refused = (sandbox: Sandbox, said: string) =>
  sandbox.isRemote ? connectionLost(said) : notRunning(sandbox, said);

const vouching = ({ isRemote }: Sandbox) => isRemote && { AI_SANDBOX_VOUCH: '1' };

/** Throws if an exit code came from a remote provider's client, and not from the command, which is then ended. */
async function checkOwnEnding(
  sandbox: Sandbox,
  token: string,
  exitCode: number,
  said: string,
  root?: boolean,
): Promise<void> {
  if (!sandbox.isRemote || exitCode !== CLIENT_FAILURE) return;
  const script = `rm "${INSIDE.run}/ended-$0" || { sh ${INSIDE.host}/end-command "$0" TERM; exit 1; }`;
  const command = hostCommand(sandbox, ['sh', '-c', script, token], { root, stdin: false });
  if ((await attempt(command, { timeoutMs: END_COMMAND_MS })).exitCode !== 0) throw connectionLost(said);
}

/** For our own commands inside, whose output we read. */
export function execIn(sandbox: Sandbox): Exec {
  const exec: Exec = {
    hostCommand: (argv) => hostCommand(sandbox, argv, { stdin: true }),
    async attempt(argv, { root, onLine, ...options }: ExecOptions = {}) {
      const token = randomToken();
      const env = { AI_SANDBOX_MARK: MARK, AI_SANDBOX_COMMAND: token, ...vouching(sandbox) };
      let started = false;
      const withoutMark = onLine && ((line: string) => (line === MARK ? (started = true) : onLine(line)));
      const command = hostCommand(sandbox, argv, { root, stdin: options.input !== undefined, env });
      const result = await attempt(command, { ...options, onLine: withoutMark }).catch(async (error: unknown) => {
        if (options.signal?.aborted) await endCommand(sandbox, token, 'SIGTERM', root);
        throw error;
      });
      if (result.timedOut) await endCommand(sandbox, token, 'SIGTERM', root);
      if (!started && !result.stderr.includes(MARK_LINE)) throw notRunning(sandbox, result.stderr || result.stdout);
      const stderr = result.stderr.replace(new RegExp(`^${MARK}\n?`, 'm'), '');
      if (!result.timedOut) await checkOwnEnding(sandbox, token, result.exitCode, stderr, root);
      return { ...result, stderr };
    },
    async run(argv, options) {
      const result = await exec.attempt(argv, options);
      if (result.exitCode !== 0) throw programFailed(`${argv[0]} in the sandbox`, result);
      return result.stdout;
    },
  };
  return exec;
}

export interface AttachOptions {
  root?: boolean | undefined;
  /** Whether the command gets a terminal. */
  tty: boolean;
  /** A shell or an agent: it gets the dotfiles linked afresh, and images from the clipboard. */
  session?: boolean;
  /** After this long the command is ended, and the result is 124. */
  timeoutMs?: number | undefined;
  /** Sends its stdout to our stderr, when ours is kept for a result. */
  stdoutToStderr?: boolean;
  /** Leaves our stdin alone, and gives the command an empty one. */
  withoutInput?: boolean;
  /** Commands that share a token are ended together, with whatever they left in the background. */
  token?: string;
}

/**
 * Runs the user's command on our own stdin and stdout, in one engine call, and returns its exit code.
 * Throws NOT_RUNNING, with no input consumed and no text printed, if it could not be started.
 */
export function attach(sandbox: Sandbox, argv: Argv, options: AttachOptions): Promise<number> {
  const work = () => runAttached(sandbox, argv, options);
  return options.tty ? keepingTerminalSane(work) : work();
}

async function runAttached(sandbox: Sandbox, argv: Argv, options: AttachOptions): Promise<number> {
  const { root, tty, session, timeoutMs, stdoutToStderr, withoutInput, token = randomToken() } = options;
  const { host, reporter } = sandbox.context;
  const timeout = timeoutMs === undefined ? undefined : AbortSignal.timeout(timeoutMs);
  const signal = timeout ? AbortSignal.any([sandbox.context.signal, timeout]) : sandbox.context.signal;
  const terminal = TERMINAL_VARIABLES.flatMap((name) => (host.env[name] ? [[name, host.env[name]] as const] : []));
  const env = {
    AI_SANDBOX_COMMAND: token,
    ...vouching(sandbox),
    ...(session && { AI_SANDBOX_SESSION: '1' }),
    ...(tty ? Object.fromEntries(terminal) : { AI_SANDBOX_MARK: MARK }),
  };
  const client = hostCommand(sandbox, argv, { root, stdin: !withoutInput, tty, env });
  const bridge = tty && session && !timeout ? await import('./terminal/bridge.ts') : undefined;
  const child =
    (await bridge?.startWithClipboard(sandbox, client, () => execIn(sandbox).run(['true']))) ??
    start(client, [withoutInput ? 'ignore' : 'inherit', stdoutToStderr ? 2 : 'inherit', 'pipe'], { signal });
  const began = Date.now();
  const unstarted = holdBackUntilMark(child);
  try {
    const { exitCode } = await child.ended;
    const said = unstarted();
    // Output can overtake the mark: a client whose reader has gone, or whose connection has, may have started it.
    if (exitCode !== 0 && exitCode !== READER_GONE && said !== undefined && !tty) throw refused(sandbox, said);
    // In a terminal the command's stderr comes on stdout, so whatever is here came from the engine's client.
    if (exitCode !== 0 && said) throw Date.now() - began < REFUSAL_MS ? refused(sandbox, said) : connectionLost(said);
    await checkOwnEnding(sandbox, token, exitCode, '', root);
    // The client died of a signal, or our reader went away: the command must not run on unseen.
    if (exitCode > 128 && !tty && !(sandbox.isRemote && exitCode === CLIENT_FAILURE))
      await endCommand(sandbox, token, 'SIGTERM', root);
    return exitCode;
  } catch (error) {
    if (timeout?.aborted && error === timeout.reason) {
      await endCommand(sandbox, token, 'SIGTERM', root);
      reporter.info('The time is up, so the command was ended.');
      return TIMED_OUT;
    }
    if (!(error instanceof Interruption)) throw error;
    await endCommand(sandbox, token, error.signal, root);
    return error.exitCode;
  }
}

/** Passes stderr on from the mark onwards. The result gives what came instead of the mark, if it never did. */
function holdBackUntilMark({ stderr }: Pick<Child, 'stderr'>): () => string | undefined {
  let held: Buffer | undefined = Buffer.alloc(0);
  stderr?.on('data', function look(chunk: Buffer) {
    held = Buffer.concat([held ?? Buffer.alloc(0), chunk]);
    const at = held.indexOf(MARK_LINE);
    if (at < 0) return;
    const rest = Buffer.concat([held.subarray(0, at), held.subarray(at + MARK_LINE.length)]);
    held = undefined;
    if (rest.length > 0) process.stderr.write(rest);
    stderr.off('data', look).pipe(process.stderr, { end: false });
  });
  return () => held?.toString();
}

/** Ends every process inside that carries `token`. */
export async function endCommand(
  sandbox: Sandbox,
  token: string,
  signal: NodeJS.Signals,
  root?: boolean,
): Promise<void> {
  const argv = ['sh', `${INSIDE.host}/end-command`, token, signal.slice('SIG'.length)] as const;
  await attempt(hostCommand(sandbox, argv, { root, stdin: false }), { timeoutMs: END_COMMAND_MS });
}
