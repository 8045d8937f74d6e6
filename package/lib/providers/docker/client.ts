import { hasCode } from '../../host/errors.ts';
import type { Host } from '../../host/paths.ts';
import { attempt, programFailed, type RunOptions, type RunResult } from '../../host/process.ts';
import { connectionError, engineHung, engineMissing } from './errors.ts';

/** For calls that only read the engine's state. */
const QUICK_MS = 20_000;
/** For calls that start, stop or delete something, which a busy disk can hold up. */
export const SLOW_MS = 180_000;
export const NO_TIME_LIMIT = 0;

/** An engine's command line. Both calls throw an ENGINE_ error when the engine itself cannot be used. */
export interface EngineClient {
  readonly program: string;
  /** Any other failure is a result. */
  attempt(args: readonly string[], options?: RunOptions): Promise<RunResult>;
  /** Returns stdout, and throws on any failure. */
  run(args: readonly string[], options?: RunOptions): Promise<string>;
}

export function dockerClient(host: Host, quickMs = QUICK_MS): EngineClient {
  const client: EngineClient = {
    program: 'docker',
    async attempt(args, { env, timeoutMs = quickMs, ...options } = {}) {
      const settings = { ...options, timeoutMs, env: { ...host.env, ...env } };
      const result = await attempt([client.program, ...args], settings).catch((error: unknown) => {
        throw hasCode(error, 'PROGRAM_MISSING') ? engineMissing(host, error) : error;
      });
      if (result.timedOut) throw engineHung(timeoutMs);
      const unreachable = result.exitCode !== 0 && connectionError(host, result.stderr);
      if (unreachable) throw unreachable;
      return result;
    },
    async run(args, options) {
      const result = await client.attempt(args, options);
      if (result.exitCode !== 0) throw programFailed(`${client.program} ${args[0]}`, result);
      return result.stdout;
    },
  };
  return client;
}

/** `--flag name=value` for each entry. */
export const pairFlags = (flag: string, pairs: Record<string, string>): string[] =>
  Object.entries(pairs).flatMap(([name, value]) => [flag, `${name}=${value}`]);

/** `--flag name` for each name. The client takes the value from its own environment. */
export const nameFlags = (flag: string, names: readonly string[]): string[] => names.flatMap((name) => [flag, name]);
