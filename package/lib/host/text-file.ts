import { readFileSync, statSync } from 'node:fs';
import { hasCode, SandboxError } from './errors.ts';
import { unlessMissing } from './files.ts';

const MAX_MIB = 1;
/** Claude Code's state, and bundles of certificates, outgrow a config. */
const MAX_FOREIGN_MIB = 16;

/** `place` is a file, with its line and column where they are known. */
export const invalidConfig = (place: string, problem: string, next = 'Correct that file, then try again.') =>
  new SandboxError('CONFIG_INVALID', `${place}: ${problem}`, { next });

/** Undefined if there is no such file. A cloned repository can link the name to a device or a pipe. */
export function readSmallFile(path: string, maxMib = MAX_MIB): Buffer | undefined {
  try {
    const stats = unlessMissing(() => statSync(path));
    if (!stats) return undefined;
    if (!stats.isFile()) throw invalidConfig(path, 'this is not a regular file.', 'Replace it with one, or remove it.');
    if (stats.size > maxMib * 2 ** 20) throw invalidConfig(path, `the file is larger than the limit of ${maxMib} MiB.`);
    return readFileSync(path);
  } catch (cause) {
    if (!hasCode(cause, 'EACCES', 'EPERM', 'ELOOP')) throw cause;
    const reason = hasCode(cause, 'ELOOP') ? 'its links form a loop' : 'permission denied';
    throw new SandboxError('CONFIG_UNREADABLE', `Cannot read ${path}: ${reason}.`, {
      next: 'Make it a file that you can read, then try again.',
      cause,
    });
  }
}

/** The text of a UTF-8 or UTF-16 file, without its byte order mark. */
export function decodeText(bytes: Buffer, path: string): string {
  try {
    return new TextDecoder(encodingOf(bytes), { fatal: true }).decode(bytes);
  } catch {
    throw invalidConfig(path, 'the file is not UTF-8 or UTF-16 text.', 'Save it as UTF-8, then try again.');
  }
}

/** For a file that is another program's to judge: a name in a legacy encoding is no reason to stop. */
export const decodeLoosely = (bytes: Buffer): string => new TextDecoder(encodingOf(bytes)).decode(bytes);

export const withLineFeeds = (text: string): string => text.replace(/\r\n?/g, '\n');

/** As a Dockerfile is checked and built: a shell would take the carriage returns of a here-document for text. */
export const plainRecipe = (recipe: string): string => withLineFeeds(recipe.replace(/^\ufeff/, ''));

/** A settings file of another program's. Like that program, we carry on without one that cannot be read. */
export function readIfPossible(path: string): string {
  try {
    const bytes = readSmallFile(path, MAX_FOREIGN_MIB);
    return bytes ? withLineFeeds(decodeLoosely(bytes)) : '';
  } catch (error) {
    if (error instanceof SandboxError) return '';
    throw error;
  }
}

/** A file of settings starts with an ASCII character, so UTF-16 shows by its zero byte even with no byte order mark. */
export function encodingOf([first, second]: Buffer): string {
  if ((first === 0xff && second === 0xfe) || second === 0) return 'utf-16le';
  if ((first === 0xfe && second === 0xff) || first === 0) return 'utf-16be';
  return 'utf-8';
}
