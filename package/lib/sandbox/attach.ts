import { Writable } from 'node:stream';
import { TIMED_OUT } from '../host/duration.ts';
import { hasCode } from '../host/errors.ts';
import { READER_GONE } from '../host/exec.ts';
import { Interruption } from '../host/interruption.ts';
import { start, type Argv } from '../host/process.ts';
import { keepingTerminalSane } from '../host/terminal.ts';
import type { HeldExec } from '../providers/provider.ts';
import { noteUnderWay, unlessEngineHangs } from './engine-watch.ts';
import {
  checkOwnEnding,
  CLIENT_FAILURE,
  connectionLost,
  endCommand,
  execIn,
  execRequest,
  hostCommand,
  MARK,
  MARK_LINE,
  notRunning,
  vouching,
  type Request,
} from './exec.ts';
import type { Sandbox } from './sandbox.ts';
import { startWithClipboard } from './terminal/bridge.ts';

/** An engine refuses at once. A later failure may have come in mid-command, which must then not run again. */
const REFUSAL_MS = 3000;
/** These describe the user's terminal, and hold no secret. */
const TERMINAL_VARIABLES = [
  'TERM',
  'COLORTERM',
  'TERM_PROGRAM',
  'TERM_PROGRAM_VERSION',
  'LC_TERMINAL',
  'LC_TERMINAL_VERSION',
];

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

/** A command that is ready to run on our own stdin and stdout. */
export interface Attachment {
  /**
   * Returns its exit code. Throws NOT_RUNNING, with no input consumed and no text printed, if it could not be started:
   * it may then be run again.
   */
  run: () => Promise<number>;
  /** Call it in the end, in case it was never run. */
  drop: () => void;
}

interface Launch {
  argv: Argv;
  request: Request;
  token: string;
  held: HeldExec | undefined;
}

/** Where it can, this has the engine do its slow part at once, so that the caller's own work costs no time. */
export async function prepareAttachment(sandbox: Sandbox, argv: Argv, options: AttachOptions): Promise<Attachment> {
  // It need only be unique, and loading node:crypto would hold the engine up.
  const { root, tty, session, withoutInput, token = Math.random().toString(36).slice(2) } = options;
  const { host, signal } = sandbox.context;
  const terminal = TERMINAL_VARIABLES.flatMap((name) => (host.env[name] ? [[name, host.env[name]] as const] : []));
  const env = {
    AI_SANDBOX_COMMAND: token,
    ...vouching(sandbox),
    ...(session && { AI_SANDBOX_SESSION: '1' }),
    ...(tty ? Object.fromEntries(terminal) : { AI_SANDBOX_MARK: MARK }),
  };
  const request = { root, stdin: !withoutInput, tty, env };
  const { id } = sandbox.record.container;
  let held =
    id && !tty ? await sandbox.provider.holdExec?.(id, execRequest(sandbox, argv, request), signal) : undefined;
  return {
    run() {
      const launch = { argv, request, token, held };
      held = undefined;
      const work = () => unlessEngineHangs(sandbox, (hung) => runAttached(sandbox.abortedBy(hung), launch, options));
      return tty ? keepingTerminalSane(work) : work();
    },
    drop: () => held?.drop(),
  };
}

export const attach = async (sandbox: Sandbox, argv: Argv, options: AttachOptions): Promise<number> =>
  (await prepareAttachment(sandbox, argv, options)).run();

async function runAttached(sandbox: Sandbox, launch: Launch, options: AttachOptions): Promise<number> {
  const { argv, request, token, held } = launch;
  const { root, tty, session, timeoutMs, stdoutToStderr, withoutInput } = options;
  const { reporter } = sandbox.context;
  const timeout = timeoutMs === undefined ? undefined : AbortSignal.timeout(timeoutMs);
  const signal = timeout ? AbortSignal.any([sandbox.context.signal, timeout]) : sandbox.context.signal;
  const stderr = new HeldBack().once('mark', () => noteUnderWay(sandbox));
  // In a terminal no mark comes, and unlike a session a command cannot be entered again.
  if (tty && !session) noteUnderWay(sandbox);
  const directly = () =>
    held?.run({
      stdin: withoutInput ? undefined : new Promise((resolve) => stderr.once('mark', () => resolve(process.stdin))),
      stdout: stdoutToStderr ? process.stderr : process.stdout,
      stderr,
      signal,
    });
  let began = Date.now();
  const throughClient = async () => {
    const client = hostCommand(sandbox, argv, request);
    const bridged = tty && session && !timeout;
    const child =
      (bridged ? await startWithClipboard(sandbox, client, () => execIn(sandbox).run(['true'])) : undefined) ??
      start(client, [withoutInput ? 'ignore' : 'inherit', stdoutToStderr ? 2 : 'inherit', 'pipe'], { signal });
    began = Date.now();
    child.stderr?.pipe(stderr).on('error', () => child.stderr?.destroy());
    return (await child.ended).exitCode;
  };
  try {
    const exitCode = (await directly()) ?? (await throughClient());
    const said = stderr.insteadOfMark;
    // Output can overtake the mark: a client whose reader has gone, or whose connection has, may have started it.
    if (exitCode !== 0 && exitCode !== READER_GONE && said !== undefined && !tty) {
      await checkOwnEnding(sandbox, token, exitCode, said, root);
      throw refused(sandbox, said);
    }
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
    if (hasCode(error, 'OUTPUT_FAILED')) await endCommand(sandbox, token, 'SIGTERM', root);
    if (!(error instanceof Interruption)) throw error;
    await endCommand(sandbox, token, error.signal, root);
    return error.exitCode;
  }
}

/** A remote sandbox was seen running just before, so there the user's command is never tried twice. */
const refused = (sandbox: Sandbox, said: string) =>
  sandbox.isRemote ? connectionLost(said) : notRunning(sandbox, said);

/** Passes a command's stderr on from the mark onwards, and emits `mark` there. */
class HeldBack extends Writable {
  #held: Buffer | undefined = Buffer.alloc(0);

  constructor() {
    super();
    // Whoever writes is told that our own reader has gone.
    this.on('error', () => {});
  }

  /** Undefined once the mark has come. */
  get insteadOfMark(): string | undefined {
    return this.#held?.toString();
  }

  override _write(chunk: Buffer, _: BufferEncoding, done: (error?: Error | null) => void): void {
    if (!this.#held) return void process.stderr.write(chunk, done);
    const held = (this.#held = Buffer.concat([this.#held, chunk]));
    const at = held.indexOf(MARK_LINE);
    if (at < 0) return done();
    this.#held = undefined;
    this.emit('mark');
    const rest = Buffer.concat([held.subarray(0, at), held.subarray(at + MARK_LINE.length)]);
    if (rest.length > 0) process.stderr.write(rest, done);
    else done();
  }
}
