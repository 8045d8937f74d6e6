import { SandboxError } from '../host/errors.ts';

/** `place` is a file, with its line and column where they are known. */
export const invalidConfig = (place: string, problem: string, next = 'Correct that file, then try again.') =>
  new SandboxError('CONFIG_INVALID', `${place}: ${problem}`, { next });

/** A key path as people write it: `sandbox.env[2]`. */
export const keyPath = (keys: readonly unknown[]): string =>
  keys.map((key, index) => (typeof key === 'number' ? `[${key}]` : `${index ? '.' : ''}${String(key)}`)).join('');
